// Lists a round's records: the engine's part, which needs nothing of the rounds before it.
#include <string.h>

#include "daemon/operators/records/records.h"
#include "kernels/scalar.h"

// So little input fits in any round's lists.
#define LEAST_ROUND KIB
#define LEAST_LISTS (128 * KIB)

#define END_SIZE (16 * KIB)

// The join adds marks in front of a list, and the end of the input adds some behind it.
enum { SPARE_MARKS = 2 * RULE_MAX_OUTPUT };

// Cuts the task's notes into equal lists and the operator's bytes.
void round_lay_out(struct round *round, const struct records *records, struct task *task,
                   uint64_t position) {
  struct list *lists[2 + MOST_EXTRA_LISTS] = {&round->spans};
  size_t count = 1;
  if (records->contents) lists[count++] = &round->contents;
  for (size_t i = 0; i < records->extra_lists; i++) lists[count++] = &round->extra[i];

  size_t quarters = records->list_quarters ? records->list_quarters : 4;
  round->lists_size = larger(task->notes_size / 4 * quarters, LEAST_LISTS);
  size_t ends_size = task->chunk.on_device ? 2 * END_SIZE : 0;
  size_t each = (round->lists_size - ends_size) / (count * (sizeof(uint64_t) + 1) + 1);
  uint64_t *marks = (uint64_t *)(task->notes + ends_size);
  uint8_t *codes = (uint8_t *)(marks + count * each);
  for (size_t i = 0; i < count; i++) {
    size_t first = i * each + SPARE_MARKS;
    *lists[i] = (struct list){.marks = marks + first, .codes = codes + first};
  }
  round->tags = codes + count * each;
  round->room = each - 2 * (size_t)SPARE_MARKS;
  round->begin = round->end = position;
  round->first_start = NO_POSITION;
  round->tally = (struct tally){.carry = task->span.from, .last_start = NO_POSITION};
}

void list_prepend(struct list *list, uint64_t mark, uint8_t code) {
  *--list->marks = mark;
  *--list->codes = code;
  list->count++;
}

void marks_widen(uint64_t *marks, size_t count, uint32_t width) {
  for (size_t i = count; width != sizeof *marks && i-- > 0;) {
    uint32_t narrow;
    memcpy(&narrow, (const uint8_t *)marks + i * width, sizeof narrow);
    marks[i] = narrow;
  }
}

enum fit list_fill(struct list *list, const struct round *round, struct task *task,
                   const struct runnable *runnable, struct span span, struct tally *total) {
  *total = (struct tally){.carry = span.from, .last_start = NO_POSITION};
  for (; span.from.position < span.end && !total->failed; span.from = total->carry) {
    size_t room = round->room - list->count;
    if (room < OUTPUT_MIN_ROOM) return OVERFLOWS;
    struct output output = {.bytes = list->codes + list->count,
                            .byte_room = room,
                            .marks = list->marks + list->count,
                            .mark_room = room,
                            .mark_width = widest_mark()};
    struct tally tally;
    if (!task_emit_nearby(task, runnable, span, &output, &tally)) return FIT_FAILED;
    marks_widen(list->marks + list->count, tally.marks, output.mark_width);
    list->count += tally.marks;
    tally_add(total, &tally);
  }
  return FITS;
}

// At a range's first edge, the first mark may end the record before the range.
static enum fit round_fill(struct round *round, struct list *list, struct task *task,
                           const struct runnable *runnable, uint64_t end, struct tally *tally) {
  bool closes;
  if (!task_edge_closes(task, runnable->program, &closes)) return FIT_FAILED;
  enum fit fit = list_fill(list, round, task, runnable, (struct span){task->span.from, end}, tally);
  if (closes && list->count > 0)
    *list = (struct list){list->marks + 1, list->codes + 1, list->count - 1};
  return fit;
}

// Starts and ends look alike among spans, but one of the first two marks is a start.
static bool round_find_first_start(struct round *round, const struct records *records,
                                   struct task *task) {
  if (round->spans.count == 0 || records->needs_lane) return true;
  uint64_t end = smaller(round->spans.marks[round->spans.count > 1] + 1, round->end);
  struct output output = scratch_output(task->scratch);
  struct tally tally = {.carry = task->span.from};
  while (tally.carry.position < end && tally.marks == 0 && !tally.failed) {
    struct span rest = {tally.carry, end};
    if (!task_emit_nearby(task, records->op->setup->starts, rest, &output, &tally)) return false;
  }
  if (tally.marks > 0)
    round->first_start = clamp(value_get(output.marks, output.mark_width, 0), round->begin, end);
  return true;
}

// The end of the input ends the open record, unless that is cut off. A range's edge always does.
static void round_list_end(struct round *round, const struct records *records,
                           const struct task *task) {
  if (task->closing == CLOSING_INPUT_END) {
    round->tally = scalar_finish(records->spans->program, task->span.from, NULL);
    if (round->tally.marks == 0) return;
  }
  if (!records->open.is_open) return;
  round->spans.marks[round->spans.count++] = round->end;
  if (records->contents) round->contents.marks[round->contents.count++] = round->end;
}

// Each read of a GPU waits behind other tasks' lists. In the join those waits would add up.
static bool round_fetch_ends(struct round *round, struct task *task) {
  size_t size = smaller(round->end - round->begin, END_SIZE);
  round->ends[0] = (struct excerpt){round->begin, task->notes, size};
  round->ends[1] = (struct excerpt){round->end - size, task->notes + END_SIZE, size};
  return task_read(task, round->ends[0].position, size, round->ends[0].bytes) &&
         task_read(task, round->ends[1].position, size, round->ends[1].bytes);
}

enum fit round_list(struct round *round, const struct records *records, struct task *task) {
  round_lay_out(round, records, task, task->span.from.position);
  if (task->is_end) round_list_end(round, records, task);
  if (!task_has_more_to_run(task)) return FITS;

  uint64_t most = records->op->op.most_input;
  uint64_t end = round->end = smaller(task->span.end, most ? round->begin + most : UINT64_MAX);
  if (!task->host_data && records->keep > 0 && !round_fetch_ends(round, task)) return FIT_FAILED;
  struct tally same;
  enum fit fit = round_fill(round, &round->spans, task, records->spans, end, &round->tally);
  if (fit == FITS && records->contents)
    fit = round_fill(round, &round->contents, task, records->contents, end, &same);
  if (fit != FITS) return fit;
  // The byte that fails the job can still end the record before it.
  if (round->tally.failed) round->end = smaller(round->tally.carry.position + 1, end);
  return round_find_first_start(round, records, task) ? FITS : FIT_FAILED;
}

// A task of several rounds holds up those behind it. So where records are tiny, chunks shrink until
// each takes one round, and they grow again when their lists are mostly empty.
void round_shrink(const struct round *round, const struct records *records) {
  uint64_t half = (round->end - round->begin + 1) / 2;
  records->op->op.most_input = larger(half - half % DEVICE_ALIGNMENT, LEAST_ROUND);
}

void round_settle(const struct round *round, const struct records *records) {
  size_t longest = round->spans.count;
  for (size_t i = 0; i < records->extra_lists; i++)
    longest = larger(longest, round->extra[i].count);
  uint64_t size = round->end - round->begin;
  if (size > 0 && size == records->op->op.most_input && longest < round->room / 4)
    records->op->op.most_input = 2 * size;
}
