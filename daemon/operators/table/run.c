// A run: as many of a round's rows as make one batch. It is sized, converted, judged and packed
// with no wait in between, since a task that waits gives up its lane.
#include <assert.h>
#include <string.h>

#include "daemon/operators/table/internal.h"
#include "kernels/columns/tree.h"
#include "proto/table_stream.h"

_Static_assert(sizeof(struct array_layout) == sizeof(struct table_array) &&
                   offsetof(struct array_layout, buffers) == offsetof(struct table_array, buffers),
               "the engine's layout goes to the client as it is");

// 16 suits every type. cuDF reads bitmaps in words of 64 bytes.
enum { HOST_ALIGNMENT = 16, GPU_ALIGNMENT = 64, LINE = 64 };

struct run {
  struct table_reader *reader;
  struct task *task;
  struct table_state *state;
  bool writes;
  struct rows rows;
  uint64_t list_density;
  struct output slot;  // has no bytes if the message goes out in pieces
  uint8_t *message;
  struct array_layout *own_arrays;  // or NULL
  struct conversion conversion;
};

static size_t directory_size(const struct table_reader *reader) {
  return sizeof(struct table_header) + lineup_field_count(reader) * sizeof(struct table_array);
}

// The engine's own directory, where that is not the start of the message's.
static size_t own_arrays_size(const struct table_reader *reader) {
  return reader->lineup ? reader->schema.column_count * sizeof(struct array_layout) : 0;
}

// With those arrays in front of them.
static size_t tallies_size(const struct table_reader *reader) {
  return round_up(
      own_arrays_size(reader) + reader->schema.column_count * sizeof(struct column_tally), LINE);
}

static struct rows run_first_rows(const struct run *run, size_t count) {
  struct rows rows = {run->rows.spans, count, .first = run->rows.first};
  uint64_t cells = round_up(rows_size(rows) * run->list_density / DENSITY_UNIT, BAND);
  if (run->reader->schema.tree.inner_width > 0)
    rows.list_cells = smaller(cells, TABLE_MOST_LIST_CELLS);
  return rows;
}

static size_t run_message_bound(const struct run *run, struct rows rows) {
  const struct schema *schema = &run->reader->schema;
  if (!run->writes) return 0;
  if (run->reader->options->on_gpu) return directory_size(run->reader);
  return directory_size(run->reader) + schema_body_bound(schema, rows, HOST_ALIGNMENT) +
         lineup_body_size(run->reader, rows.count);
}

// Of the tallies, the engine's scratch, and a message that has no slot.
static size_t run_memory_size(const struct run *run, struct rows rows) {
  return tallies_size(run->reader) +
         round_up(prepared_schema_scratch(run->reader->prepared, &rows), LINE) +
         (run->slot.bytes ? 0 : run_message_bound(run, rows));
}

static bool run_fits(const struct run *run, size_t count, size_t memory) {
  struct rows rows = run_first_rows(run, count);
  return schema_cell_count(&run->reader->schema, rows) <= TABLE_MOST_CELLS &&
         lineup_body_size(run->reader, count) <= TABLE_MOST_BYTES &&
         rows_size(rows) <= TABLE_MOST_BYTES && run_memory_size(run, rows) <= memory &&
         (!run->slot.bytes || run_message_bound(run, rows) <= run->slot.byte_room);
}

// The most rows that fit, or 0.
static size_t run_most_rows(const struct run *run, size_t memory) {
  size_t low = 0, high = run->rows.count;
  if (run_fits(run, high, memory)) return high;
  while (high - low > 1) {
    size_t middle = low + (high - low) / 2;
    *(run_fits(run, middle, memory) ? &low : &high) = middle;
  }
  return low;
}

static enum progress slot_reserve(struct sink *sink, struct task *task, size_t size,
                                  struct output *slot) {
  return sink->type->reserve(sink, task, task->state, (struct wish){.amount.data_size = size},
                             slot);
}

static void slot_commit(struct sink *sink, struct task *task, const struct output *slot,
                        size_t size) {
  const struct round *round = &((struct table_state *)task->state)->round;
  struct tally tally = {.carry.position = round->end, .bytes = size, .last_start = NO_POSITION};
  sink->type->commit(sink, task, task->state, slot, &tally);
}

// A slot is of no use if it is too small for a row, or if the columns' own overhead would fill it.
static enum progress run_take_slot(struct run *run) {
  if (!run->writes) return PROGRESS_DONE;
  size_t wish = run_message_bound(run, run_first_rows(run, run->rows.count));
  size_t least = run_message_bound(run, run_first_rows(run, 1));
  if (least > SLOT_MAX_SIZE) return PROGRESS_DONE;
  enum progress progress = slot_reserve(run->reader->setup->sink, run->task, wish, &run->slot);
  if (run->slot.byte_room < smaller(wish, 2 * least)) run->slot.bytes = NULL;
  return progress;
}

// Memory comes from the notes. Where they are too small for a row, or a wide table's batches would
// be mostly overhead, it comes from the heap. A long first row has brought a charge for that.
static enum progress run_take_memory(struct run *run, uint8_t **memory) {
  struct task *task = run->task;
  size_t lists = run->state->round.lists_size, size = task->notes_size - lists;
  size_t least = run_memory_size(run, run_first_rows(run, 1));
  size_t overhead = run_memory_size(run, run_first_rows(run, 0));
  *memory = task->notes + lists;
  size_t most = run_most_rows(run, larger(size, least + 2 * overhead));
  size_t runs = larger((run->rows.count + larger(most, 1) - 1) / larger(most, 1), 1);
  // They are of one size, so that the last is not a stub.
  run->rows = run_first_rows(run, (run->rows.count + runs - 1) / runs);
  size_t needed = run_memory_size(run, run->rows);
  if (needed <= size) return PROGRESS_DONE;

  struct held *heap = &run->state->heap;
  const struct held *first = &run->state->round.first.held;
  uint64_t unpaid = excess(needed, excess(first->charge.amount, first->capacity));
  if (unpaid > heap->charge.amount && !task_charge(task, &heap->charge, unpaid))
    return PROGRESS_BLOCKED;
  if (!held_make_room(heap, needed, &task->failure)) return PROGRESS_FAILED;
  *memory = heap->bytes;
  return PROGRESS_DONE;
}

static enum progress run_prepare(struct run *run) {
  uint8_t *memory;
  enum progress progress = run_take_slot(run);
  if (progress == PROGRESS_DONE) progress = run_take_memory(run, &memory);
  if (progress != PROGRESS_DONE) return progress;
  struct round *round = &run->state->round;
  uint8_t *scratch = memory + tallies_size(run->reader);
  struct column_tally *tallies = (struct column_tally *)(memory + own_arrays_size(run->reader));
  run->own_arrays = run->reader->lineup ? (struct array_layout *)memory : NULL;
  run->conversion = (struct conversion){run->rows, scratch, round->tags + round->verdict.count,
                                        .tallies = tallies};
  run->message = run->slot.bytes;
  if (!run->message)
    run->message =
        scratch + round_up(prepared_schema_scratch(run->reader->prepared, &run->rows), LINE);
  return PROGRESS_DONE;
}

static bool run_convert(struct run *run, uint8_t skips) {
  run->conversion.skips = skips;
  return task_convert(run->task, run->reader->prepared, &run->conversion);
}

// If the lists had no room, the rows are taken again at a higher density, and so perhaps fewer.
static bool run_had_list_room(struct run *run) {
  struct table_state *state = run->state;
  uint64_t cells = run->conversion.list_cells;
  uint64_t density = (cells + cells / 4) * DENSITY_UNIT / larger(rows_size(run->rows), 1) + 1;
  if (cells <= run->rows.list_cells) {
    atomic_store_explicit(&run->reader->list_density, density, memory_order_relaxed);
    state->list_density = 0;
    return true;
  }
  state->list_density = larger(density, run->list_density + run->list_density / 2);
  state->is_too_dense = run->rows.count == 1 && cells > TABLE_MOST_LIST_CELLS;
  state->round.verdict.stops = state->is_too_dense;
  return false;
}

static enum progress run_infer(struct run *run) {
  struct table_reader *reader = run->reader;
  if (reader->run.pass == TABLE_WRITE) return PROGRESS_DONE;
  enum progress progress = reader->format->infer(reader, run->task, &run->conversion);
  run->writes &= !reader->guess_is_wrong;
  return progress;
}

static uint8_t reason_of(uint8_t verdict) {
  if (verdict == ROW_MALFORMED) return FAULT_SYNTAX;
  if (verdict == ROW_CUT_SHORT) return FAULT_TRUNCATED;
  if (verdict & ROW_QUOTE) return FAULT_QUOTE;
  if (verdict & ROW_FIELDS) return FAULT_FIELDS;
  if (verdict & ROW_UTF8) return FAULT_UTF8;
  return verdict & (ROW_TYPE | ROW_SURPRISE) ? FAULT_TYPE : 0;
}

// Until the types are settled, a value that does not fit an inferred one is no fault.
static uint8_t run_faults(const struct run *run) {
  return run->writes ? ROW_ANY : ROW_ANY & ~ROW_SURPRISE;
}

// Ends the run in front of a row that fails the job. A schema of nothing would hide why it is so.
static void run_find_stop(struct run *run) {
  struct conversion *conversion = &run->conversion;
  const struct table_reader *reader = run->reader;
  bool spares_schema = reader->options->is_for_schema && reader->schema.column_count > 0;
  if (reader->setup->check.invalid != INVALID_FAIL || spares_schema) return;
  for (size_t row = 0; row < conversion->rows.count; row++) {
    run->state->reason = reason_of(conversion->verdicts[row] & run_faults(run));
    if (!run->state->reason) continue;
    run->state->round.verdict.stops = true;
    conversion->rows.count = row;
  }
}

// Turns the verdicts into the round's tags, and counts them.
static void run_tag(struct run *run, bool has_verdicts) {
  struct conversion *conversion = &run->conversion;
  struct table_state *state = run->state;
  state->round.verdict.count += conversion->rows.count;
  if (!has_verdicts) memset(conversion->verdicts, 0, conversion->rows.count);
  for (size_t row = 0; has_verdicts && row < conversion->rows.count; row++) {
    uint8_t *verdict = &conversion->verdicts[row];
    state->dropped_count += *verdict == ROW_DROPPED;
    *verdict = reason_of(*verdict);
    state->round.verdict.bad_count += *verdict != 0;
  }
}

static bool run_fill(struct run *run, struct table_header *header, const struct body *body) {
  return task_pack(run->task, run->reader->prepared, &run->conversion, body) &&
         lineup_fill(run->reader, run->task, header->rows, body,
                     (struct array_layout *)(header + 1));
}

// Of the whole table, or 0.
static uint64_t run_likely_input(const struct run *run) {
  uint64_t known = run->reader->run.input_size;
  return known ? known : excess(run->task->likely_size, run->reader->setup->range_begin);
}

static bool run_fill_on_gpu(struct run *run, struct table_header *header, struct body *body) {
  const struct table_run *setting = &run->reader->run;
  struct failure *failure = &run->task->failure;
  struct gpu_room room;
  bool is_whole = run->reader->options->is_whole;
  struct part_wish wish = {header->body_size, run->task->number, rows_size(run->rows),
                           run_likely_input(run)};
  if (is_whole ? !gpu_parts_take_shared(setting->parts, wish, &room, failure)
               : !gpu_parts_take_own(setting->parts, header->body_size, &room, failure)) {
    return false;
  }
  header->flags = is_whole ? 0 : TABLE_LAST_USE;
  header->gpu_memory = room.part;
  header->gpu_offset = room.offset;
  body->memory = room.memory;
  bool is_packed = run_fill(run, header, body);
  buffer_release(room.own);
  return is_packed;
}

static bool run_pack(struct run *run) {
  const struct schema *schema = &run->reader->schema;
  const struct conversion *conversion = &run->conversion;
  bool on_gpu = run->reader->options->on_gpu;
  struct table_header *header = (struct table_header *)run->message;
  struct array_layout *arrays = (struct array_layout *)(header + 1);
  struct array_layout *own = run->own_arrays ? run->own_arrays : arrays;
  struct body body = {
      own, run->message + directory_size(run->reader),
      schema_lay_out(schema, conversion, on_gpu ? GPU_ALIGNMENT : HOST_ALIGNMENT, own), on_gpu};
  uint64_t body_size = body.size + lineup_body_size(run->reader, conversion->row_count);
  size_t size = directory_size(run->reader) + (on_gpu ? 0 : body_size);
  if (size > run_message_bound(run, run->rows)) return fail_input_changed(&run->task->failure);
  *header = (struct table_header){size, TABLE_BATCH, .field_count = lineup_field_count(run->reader),
                                  .rows = conversion->row_count, .body_size = body_size};
  if (on_gpu ? !run_fill_on_gpu(run, header, &body) : !run_fill(run, header, &body)) return false;
  if (run->slot.bytes) {
    slot_commit(run->reader->setup->sink, run->task, &run->slot, size);
  } else {
    run->state->pending = (struct pending){run->message, size};
  }
  return true;
}

// `found` has the bits of the first conversion's verdicts.
static bool run_write(struct run *run, uint8_t found) {
  struct conversion *conversion = &run->conversion;
  if (conversion->rows.count == 0) return true;
  bool is_stale = (found & ~conversion->skips) || conversion->rows.count < run->rows.count;
  if (is_stale && !run_convert(run, ROW_ANY)) return false;
  if ((conversion->found & ROW_ANY) || conversion->list_cells > run->rows.list_cells)
    return fail_input_changed(&run->task->failure);
  if (conversion->row_count == 0) return true;
  run->state->row_count += conversion->row_count;
  run->state->replaced_count += conversion->half_count;
  for (uint32_t place = 0; place < run->reader->schema.column_count; place++)
    run->state->nulled_count += conversion->tallies[place].unfit_count;
  return run_pack(run);
}

enum progress run_take(struct table_reader *reader, struct task *task) {
  struct table_state *state = task->state;
  const struct round *round = &state->round;
  size_t next = round->verdict.count;
  struct run run = {reader,
                    task,
                    state,
                    .writes = reader->run.pass != TABLE_SURVEY && !reader->guess_is_wrong,
                    .rows = {round->spans.marks + 2 * next, .count = state->limit - next},
                    .list_density = larger(state->list_density, reader->list_density)};
  if (run.rows.spans[0] < round->begin) {
    run.rows.first = round_bytes(round, task, run.rows.spans[0], run.rows.spans[1]);
    assert(run.rows.first);  // it is within the limit, and so was kept whole
  }
  enum progress progress = run_prepare(&run);
  if (progress != PROGRESS_DONE) return progress;
  if (!run_convert(&run, 0)) return PROGRESS_FAILED;
  if (!run_had_list_room(&run)) return PROGRESS_DONE;
  uint8_t found = run.conversion.found & ROW_ANY;
  if ((progress = run_infer(&run)) != PROGRESS_DONE) return progress;
  if (found) run_find_stop(&run);
  if (run.writes && !run_write(&run, found)) return PROGRESS_FAILED;
  run_tag(&run, found && run.writes);
  return PROGRESS_DONE;
}

enum progress pending_write(struct sink *sink, struct task *task) {
  struct pending *pending = &((struct table_state *)task->state)->pending;
  while (pending->size > 0) {
    struct output slot;
    enum progress progress = slot_reserve(sink, task, pending->size, &slot);
    if (progress != PROGRESS_DONE) return progress;
    size_t size = smaller(pending->size, slot.byte_room);
    memcpy(slot.bytes, pending->bytes, size);
    slot_commit(sink, task, &slot, size);
    *pending = (struct pending){pending->bytes + size, pending->size - size};
  }
  return PROGRESS_DONE;
}
