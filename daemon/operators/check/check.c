// A task's way through its rounds, and the faults that the engine finds in each.
#include "daemon/operators/check/check.h"

#include <string.h>

#include "daemon/operators/edge.h"
#include "kernels/scalar.h"

static struct check *check_of(struct chunk_operator *op) {
  return CONTAINER_OF(op, struct check, base.op);
}

static enum fit round_list_faults(const struct check *check, struct task *task) {
  struct check_state *state = task->state;
  struct round *round = &state->round;
  struct span span = {{.position = round->first_start}, round->end};
  enum fit fit = FITS;
  for (size_t i = 0;
       fit == FITS && span.from.position != NO_POSITION && i < check->records.extra_lists; i++) {
    struct tally tally;
    fit = list_fill(&round->extra[i], round, task, &check->checks[i], span, &tally);
    state->carries[i] = tally.carry;
  }
  return fit;
}

static bool check_list(const struct check *check, struct task *task, struct round *round) {
  for (;;) {
    enum fit fit = round_list(round, &check->records, task);
    if (fit == FITS) fit = round_list_faults(check, task);
    if (fit == FITS) round_settle(round, &check->records);
    if (fit != OVERFLOWS) return fit == FITS;
    round_shrink(round, &check->records);
  }
}

static struct found_fault first_fault(const struct output *output, const struct tally *tally) {
  if (tally->marks == 0) return (struct found_fault){0};
  uint64_t mark = value_get(output->marks, output->mark_width, 0);
  return list_fault(&(struct list){&mark, output->bytes, 1}, 0);
}

static struct found_fault fault_at_end(struct task *task, const struct program *program,
                                       struct carry carry) {
  struct output output = scratch_output(task->scratch);
  output.mark_width = sizeof(uint64_t);
  struct tally tally = scalar_finish(program, carry, &output);
  return first_fault(&output, &tally);
}

// Goes on with one check of the open record, until it finds a fault.
static bool check_seam(struct check *check, size_t index, struct task *task, struct round *round) {
  struct open_check *open = &check->open[index];
  struct output output = scratch_output(task->scratch);
  uint64_t end = round_seam_end(round);
  while (!open->fault.reason && open->carry.position < end) {
    struct tally tally;
    if (!task_emit_nearby(task, &check->checks[index], (struct span){open->carry, end}, &output,
                          &tally))
      return false;
    *open = (struct open_check){first_fault(&output, &tally), tally.carry};
  }
  if (!open->fault.reason && (round->first_start != NO_POSITION || task->is_end)) {
    open->fault = fault_at_end(task, check->checks[index].program, open->carry);
  }
  if (open->fault.reason)
    list_prepend(&round->extra[index], open->fault.position, open->fault.reason);
  return true;
}

static struct found_fault first_fault_from(const struct list *faults, uint64_t start) {
  struct found_fault fault = {0};
  for (size_t i = faults->count; i > 0 && list_fault(faults, i - 1).position >= start; i--) {
    fault = list_fault(faults, i - 1);
  }
  return fault;
}

static bool check_join(struct check *check, struct task *task, struct check_state *state) {
  struct records *records = &check->records;
  struct round *round = &state->round;
  for (size_t i = 0; records->open.is_open && i < records->extra_lists; i++) {
    if (!check_seam(check, i, task, round)) return false;
  }
  if (!round_join(round, records, task)) return false;
  for (size_t i = 0; records->open.is_open && i < records->extra_lists; i++) {
    struct open_check *open = &check->open[i];
    open->fault = first_fault_from(&round->extra[i], records->open.start);
    if (round->first_start != NO_POSITION) open->carry = state->carries[i];
    open->carry.position = round->end;
  }
  round_pass_on(round, task);
  return true;
}

// A header is framing, but one that is not UTF-8 makes a round of one bad record.
static bool check_list_header(const struct check *check, struct task *task, struct round *round) {
  const struct operator_setup *setup = check->base.setup;
  const struct head *head = setup->head;
  uint64_t start = head->begin - head->header.size;
  if (task->number > 0 || !head->header.data || start < setup->range_begin ||
      start >= setup->range_end || check->records.extra_lists == 0)
    return false;

  struct chunk chunk = {head->header.data, head->header.size, start, .ends = true};
  struct output output = scratch_output(task->scratch);
  output.mark_width = sizeof(uint64_t);
  const struct program *utf8 = check->checks[0].program;
  struct tally tally =
      scalar_run(utf8, &chunk, (struct carry){.position = start}, head->begin, &output);
  struct found_fault fault =
      tally.marks > 0 ? first_fault(&output, &tally) : fault_at_end(task, utf8, tally.carry);
  if (!fault.reason) return false;

  round_lay_out(round, &check->records, task, head->begin);
  list_prepend(&round->spans, head->begin, 0);
  list_prepend(&round->spans, start, 0);
  list_prepend(&round->extra[0], fault.position, fault.reason);
  round->first = (struct open_record){true, start, .line = head->header_line,
                                      .held = {(uint8_t *)head->header.data, head->header.size}};
  return true;
}

static void check_stop(const struct check *check, struct task *task, struct check_state *state) {
  const struct verdict *verdict = &state->round.verdict;
  struct round *round = &state->round;
  uint64_t start = round->spans.marks[2 * verdict->count];
  round->tally.failed = false;
  round->tally.last_start = start;
  task->blames_record = true;
  state->reason = state->stop_fault.reason;
  if (!state->reason) {
    record_refuse(&check->records, start, &task->failure);
    return;
  }
  char explanation[EXPLANATION_SIZE];
  round_explain(check, task, verdict->count, state->stop_fault, explanation);
  if (!task->failure.kind) record_blame(start, state->reason, explanation, &task->failure);
}

// The tally gets the marks that an unchecked job would have made for the records that are counted.
static void check_end_round(const struct check *check, struct task *task,
                            struct check_state *state) {
  const struct operator_setup *setup = check->base.setup;
  const struct verdict *verdict = &state->round.verdict;
  struct round *round = &state->round;
  uint64_t counted = setup->check.lists ? verdict->count : verdict->count - verdict->bad_count;
  round->tally.marks = setup->layout == LAYOUT_SPANS ? 2 * counted : counted;
  if (verdict->stops) check_stop(check, task, state);
  task_note_run(task, &round->tally);
  state->bad_count += verdict->bad_count;
  state->explained = (struct fault_cursor){0};
  if (!state->is_header) task->opens_range = false;
  round_clear(round);
}

static enum progress check_take_step(struct check *check, struct task *task,
                                     struct check_state *state) {
  struct round *round = &state->round;
  enum progress progress = PROGRESS_DONE;
  switch (state->step) {
    case CHECK_FIND:
      progress = task_find_span(task, NULL);
      if (progress != PROGRESS_DONE) return progress;
      state->is_header = check_list_header(check, task, round);
      if (state->is_header) round_judge(check, state);
      state->step = state->is_header ? CHECK_WRITE : CHECK_LIST;
      return PROGRESS_AGAIN;
    case CHECK_LIST:
      state->step = CHECK_JOIN;
      return check_list(check, task, round) ? PROGRESS_AGAIN : PROGRESS_FAILED;
    case CHECK_JOIN:
      progress = round_await(round, &check->records, task);
      if (progress != PROGRESS_DONE) return progress;
      if (!check_join(check, task, state)) return PROGRESS_FAILED;
      round_judge(check, state);
      state->step = CHECK_WRITE;
      return PROGRESS_AGAIN;
    case CHECK_WRITE:
      progress = round_write(round, &check->records, task);
      if (progress != PROGRESS_DONE) return progress;
      check_end_round(check, task, state);
      bool goes_on = state->is_header ? !task_has_failed(task) : task_has_more_to_run(task);
      state->is_header = false;
      state->step = CHECK_LIST;
      return goes_on ? PROGRESS_AGAIN : PROGRESS_DONE;
  }
  return PROGRESS_FAILED;
}

static enum progress check_run(struct chunk_operator *op, struct task *task) {
  struct check *check = check_of(op);
  enum progress progress = PROGRESS_AGAIN;
  while (progress == PROGRESS_AGAIN) progress = check_take_step(check, task, task->state);
  if (progress != PROGRESS_DONE) return progress;
  struct edge_output closing = edge_closing(task, check->base.setup->layout);
  return edge_put(&closing, check->base.setup->sink, task) ? PROGRESS_DONE : PROGRESS_FAILED;
}

static void check_release(struct chunk_operator *op, struct task *task) {
  (void)op;
  round_clear(&((struct check_state *)task->state)->round);
}

static void check_retire(struct chunk_operator *op, const struct task *task) {
  const struct check_state *state = task->state;
  struct findings *findings = job_operator_of(op)->findings;
  findings->bad_count += state->bad_count;
  findings->reason = state->reason;
}

// Shards need whole records even if nothing is to be checked.
static size_t check_count(const struct operator_setup *setup) {
  bool judges = setup->check.lists || setup->check.invalid != INVALID_KEEP;
  return judges ? checks_needed(&setup->recipe) : 0;
}

// The spans, the contents if they are stripped, and then the checks.
static size_t check_list_programs(const struct operator_setup *setup, struct blueprint *programs) {
  size_t count = 0;
  programs[count++] = blueprint_of(setup->recipe, SHAPE_SPANS, false);
  if (!setup->head) return count;
  if (setup->recipe.strip) programs[count++] = blueprint_of(setup->recipe, SHAPE_SPANS, true);
  struct blueprint check = blueprint_of(setup->recipe, SHAPE_STARTS, false);
  check.is_check = true;
  check.fields = larger(setup->head->fields, 1);
  for (; check.check_index < check_count(setup); check.check_index++) programs[count++] = check;
  return count;
}

static void check_explain_record(struct job_operator *op, struct task *task, size_t index,
                                 char explanation[EXPLANATION_SIZE]) {
  struct check_state *state = task->state;
  const uint64_t *span = state->round.spans.marks + 2 * index;
  struct found_fault fault = round_fault(&state->round, &state->explained, span[0], span[1]);
  round_explain(check_of(&op->op), task, index, fault, explanation);
}

static void check_open(struct job_operator *op) {
  struct check *check = check_of(&op->op);
  const struct operator_setup *setup = op->setup;
  bool explains = setup->check.explain || setup->check.invalid == INVALID_FAIL;
  check->checks = setup->programs + 1 + setup->recipe.strip;
  check->records = (struct records){
      .op = op,
      .spans = setup->programs,
      .contents = setup->recipe.strip ? setup->programs + 1 : NULL,
      .extra_lists = check_count(setup),
      .keep = check_holds_records(setup) ? setup->max_record_size : explains * MOST_EXPLAINED,
      .are_the_result = setup->layout != LAYOUT_NONE,
      .explain = check_explain_record,
  };
  op->op.reads_on_host = check_holds_records(setup);
  op->op.counts_lines = setup->check.explain;
}

static void check_close(struct job_operator *op) {
  held_release(&check_of(&op->op)->records.open.held);
}

const struct operator_kind operator_check = {
    .type = {sizeof(struct check_state), check_run, check_release, check_retire, .has_notes = true},
    .size = sizeof(struct check),
    .needs_starts = true,
    .list_programs = check_list_programs,
    .open = check_open,
    .close = check_close,
};
