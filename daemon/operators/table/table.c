// A task's way through its rounds.
#include <inttypes.h>
#include <stdio.h>

#include "daemon/operators/table/internal.h"

// Each chunk makes a batch at least, and a batch costs the same for each column whatever its rows.
enum { CHUNK_FACTOR = 2, COLUMNS_PER_CHUNK = 512, MOST_CHUNK_FACTOR = 16 };

static struct table_operator *table_of(struct chunk_operator *op) {
  return CONTAINER_OF(op, struct table_operator, base.op);
}

static bool table_list(struct table_operator *table, struct task *task, struct round *round) {
  for (;;) {
    enum fit fit = round_list(round, &table->records, task);
    if (fit == FITS) round_settle(round, &table->records);
    if (fit != OVERFLOWS) return fit == FITS;
    round_shrink(round, &table->records);
  }
}

// The input may change under the engine, so that its marks are not in order. Those of a record that
// came in open lie in front of the round. Signs tell the order, since vectors can gather those.
static bool round_is_sound(const struct round *round) {
  const uint64_t *marks = round->spans.marks;
  size_t count = round->spans.count, first = round->first.is_open || count == 1;
  if (first >= count) return true;
  uint64_t signs = 0;
  for (size_t i = first + 1; i < count; i++) signs |= marks[i] | (marks[i] - marks[i - 1]);
  return signs >> 63 == 0 && marks[first] >= round->begin && marks[first] <= marks[count - 1] &&
         marks[count - 1] <= round->end;
}

// The first row that is too long, even if it is still open, or else the number of whole rows.
static size_t round_find_limit(const struct round *round, const struct records *records,
                               bool *stops) {
  const struct list *spans = &round->spans;
  *stops = spans->count > 0 && record_is_too_long(records, spans->marks[0], round->end);
  for (size_t i = 0; *stops && i < spans->count; i += 2) {
    uint64_t end = i + 1 < spans->count ? spans->marks[i + 1] : round->end;
    if (record_is_too_long(records, spans->marks[i], end)) return i / 2;
  }
  *stops = false;
  return spans->count / 2;
}

static void table_explain_row(struct job_operator *op, struct task *task, size_t index,
                              char explanation[EXPLANATION_SIZE]) {
  const struct table_state *state = task->state;
  const struct round *round = &state->round;
  const uint64_t *span = round->spans.marks + 2 * index;
  size_t size = span[1] - span[0];
  *explanation = '\0';
  uint8_t *shadow = allocate(size + 1, &task->failure), *copy = NULL;
  const uint8_t *row = round_bytes(round, task, span[0], span[1]);
  if (!row && (copy = allocate(size, &task->failure)) && task_read(task, span[0], size, copy))
    row = copy;
  enum fault reason = index == round->verdict.count ? state->reason : round->tags[index];
  if (shadow && row) {
    const struct table_reader *reader = op->setup->table;
    snprintf(explanation, EXPLANATION_SIZE, "the row has changed since");
    reader->format->explain(reader, (struct slice){row, row + size}, shadow, reason, explanation);
  }
  free(shadow);
  free(copy);
}

static void table_stop(struct table_operator *table, struct task *task, struct table_state *state) {
  struct round *round = &state->round;
  uint64_t start = round->spans.marks[2 * round->verdict.count];
  round->tally.failed = false;
  round->tally.last_start = start;
  task->blames_record = true;
  if (state->is_too_dense) {
    fail(&task->failure, FAILURE_LIMIT,
         "the record that starts at byte %" PRIu64
         " has over %d values and nulls in its lists; leave some out with --columns, or give "
         "--type NAME=json",
         start, TABLE_MOST_LIST_CELLS);
    return;
  }
  if (!state->reason) {
    record_refuse(&table->records, start, &task->failure);
    return;
  }
  char explanation[EXPLANATION_SIZE];
  table_explain_row(&table->base, task, round->verdict.count, explanation);
  if (!task->failure.kind) record_blame(start, state->reason, explanation, &task->failure);
}

// The tally's marks count the rows.
static void table_end_round(struct table_operator *table, struct task *task,
                            struct table_state *state) {
  struct round *round = &state->round;
  round->tally.marks = state->row_count;
  if (round->verdict.stops) table_stop(table, task, state);
  task_note_run(task, &round->tally);
  state->row_count = 0;
  state->bad_count += round->verdict.bad_count;
  task->opens_range = false;
  held_release(&state->heap);
  round_clear(round);
}

static enum progress table_join(struct table_operator *table, struct task *task,
                                struct table_state *state) {
  struct round *round = &state->round;
  enum progress progress = round_await(round, &table->records, task);
  if (progress != PROGRESS_DONE) return progress;
  if (!round_join(round, &table->records, task)) return PROGRESS_FAILED;
  round_pass_on(round, task);
  if (!round_is_sound(round) ||
      (round->spans.count > 0 && table->reader->schema.field_count == 0)) {
    fail_input_changed(&task->failure);
    return PROGRESS_FAILED;
  }
  state->limit = round_find_limit(round, &table->records, &state->stops_at_limit);
  state->step = TABLE_CONVERT;
  return PROGRESS_AGAIN;
}

static enum progress table_take_step(struct table_operator *table, struct task *task,
                                     struct table_state *state) {
  struct round *round = &state->round;
  enum progress progress = PROGRESS_DONE;
  switch (state->step) {
    case TABLE_FIND:
      progress = task_find_span(task, NULL);
      if (progress != PROGRESS_DONE) return progress;
      state->step = TABLE_LIST;
      return PROGRESS_AGAIN;
    case TABLE_LIST:
      state->step = TABLE_JOIN;
      return table_list(table, task, round) ? PROGRESS_AGAIN : PROGRESS_FAILED;
    case TABLE_JOIN:
      return table_join(table, task, state);
    case TABLE_CONVERT:
      if (!round->verdict.stops && round->verdict.count < state->limit) {
        progress = run_take(table->reader, task);
        return progress == PROGRESS_DONE ? PROGRESS_AGAIN : progress;
      }
      round->verdict.stops |= state->stops_at_limit;
      state->step = TABLE_REPORT;
      return PROGRESS_AGAIN;
    case TABLE_REPORT:
      progress = round_write(round, &table->records, task);
      if (progress != PROGRESS_DONE) return progress;
      table_end_round(table, task, state);
      state->step = TABLE_LIST;
      return task_has_more_to_run(task) ? PROGRESS_AGAIN : PROGRESS_DONE;
  }
  return PROGRESS_FAILED;
}

// The first task writes the schema. What is pending goes out before any step.
static enum progress table_run(struct chunk_operator *op, struct task *task) {
  struct table_operator *table = table_of(op);
  const struct table_reader *reader = table->reader;
  struct table_state *state = task->state;
  if (task->number == 0 && !state->has_begun && reader->run.pass != TABLE_SURVEY)
    state->pending = (struct pending){reader->message, reader->message_size};
  state->has_begun = true;
  enum progress progress = PROGRESS_AGAIN;
  while (progress == PROGRESS_AGAIN) {
    progress = pending_write(table->base.setup->sink, task);
    if (progress == PROGRESS_DONE) progress = table_take_step(table, task, state);
  }
  return progress;
}

static void table_release(struct chunk_operator *op, struct task *task) {
  (void)op;
  struct table_state *state = task->state;
  round_clear(&state->round);
  held_release(&state->heap);
}

static void table_retire(struct chunk_operator *op, const struct task *task) {
  const struct table_state *state = task->state;
  struct findings *findings = job_operator_of(op)->findings;
  findings->bad_count += state->bad_count;
  findings->dropped_count += state->dropped_count;
  findings->nulled_count += state->nulled_count;
  findings->replaced_count += state->replaced_count;
  findings->reason = state->reason;
}

// The CPU converts in the notes, and a GPU in its own memory. A long row needs a shadow on the CPU,
// and a message if its text goes to the host.
static void table_open(struct job_operator *op) {
  struct table_operator *table = table_of(&op->op);
  const struct operator_setup *setup = op->setup;
  struct table_reader *reader = table->reader = setup->table;
  bool is_on_gpu = reader->run.is_on_gpu, writes = reader->run.pass != TABLE_SURVEY;
  table->records = (struct records){
      .op = op,
      .spans = setup->programs,
      .keep = setup->max_record_size,
      .copies = !is_on_gpu + (writes && reader->schema.has_text && !reader->options->on_gpu),
      .list_quarters = is_on_gpu ? 3 : 1,
      .needs_lane = true,
      .explain = table_explain_row,
  };
  uint32_t for_width = reader->schema.column_count / COLUMNS_PER_CHUNK;
  op->op.chunk_factor =
      is_on_gpu ? CHUNK_FACTOR : clamp(for_width, CHUNK_FACTOR, MOST_CHUNK_FACTOR);
  op->op.notes_quarters = !is_on_gpu ? 16 : setup->head->in_place ? 4 : 2;
  op->op.reads_on_host = writes && setup->check.rejects;
  op->op.counts_lines = writes && setup->check.explain;
}

static void table_close(struct job_operator *op) {
  held_release(&table_of(&op->op)->records.open.held);
}

const struct operator_kind operator_table = {
    .type = {sizeof(struct table_state), table_run, table_release, table_retire, .has_notes = true},
    .size = sizeof(struct table_operator),
    .open = table_open,
    .close = table_close,
};
