// The survey: the engine's part of a round, which needs nothing of the rounds before it.
#include "daemon/jobs/state.h"
#include "daemon/jobs/task.h"
#include "kernels/scalar.h"

#define NOTES_MIN_SIZE MIB

// So little input fits in any round's lists.
#define LEAST_REACH KIB

// The join adds marks in front of a list, and the end of the input adds some behind it.
enum { SPARE_MARKS = 2 * RULE_MAX_OUTPUT };

enum fit { FITS, OVERFLOWS, FIT_FAILED };

size_t check_notes_size(size_t chunk_size) {
  return larger(chunk_size, NOTES_MIN_SIZE);
}

// Cuts the task's notes into equal lists and the verdicts, and returns the room in each, in marks.
static size_t round_lay_out(const struct job *job, struct task *task) {
  struct round *round = &task->round;
  struct list *lists[2 + MAX_CHECKS] = {&round->spans};
  size_t count = 1;
  if (job->contents.program) lists[count++] = &round->contents;
  for (size_t i = 0; i < job->check_count; i++) lists[count++] = &round->faults[i];

  size_t each = job->sweep.notes_size / (count * (sizeof(uint64_t) + 1) + 1);
  uint64_t *marks = (uint64_t *)(task->pages->memory + job->sweep.piece_size);
  uint8_t *codes = (uint8_t *)(marks + count * each);
  for (size_t i = 0; i < count; i++) {
    size_t first = i * each + SPARE_MARKS;
    *lists[i] = (struct list){.marks = marks + first, .codes = codes + first};
  }
  round->reasons = codes + count * each;
  return each - 2 * (size_t)SPARE_MARKS;
}

static struct output list_output(const struct list *list, size_t room, uint32_t width) {
  return (struct output){
      .bytes = list->codes + list->count,
      .byte_room = room,
      .marks = list->marks + list->count,
      .mark_room = room,
      .mark_width = width,
  };
}

// A build without 64-bit kernels writes narrow marks.
static void list_take(struct list *list, size_t count, uint32_t width) {
  uint64_t *marks = list->marks + list->count;
  for (size_t i = count; width != sizeof *marks && i-- > 0;) {
    uint32_t narrow;
    __builtin_memcpy(&narrow, (const uint8_t *)marks + i * width, sizeof narrow);
    marks[i] = narrow;
  }
  list->count += count;
}

// Runs a program from `from` to `end` or its failure.
static enum fit list_fill(struct stint *stint, const struct runnable *runnable, struct carry from,
                          uint64_t end, size_t room, struct list *list, struct tally *total) {
  struct yield run = {.tally = {.carry = from, .last_start = NO_POSITION}};
  while (run.tally.carry.position < end && !run.tally.failed) {
    if (room - list->count < OUTPUT_MIN_ROOM) return OVERFLOWS;
    struct output output = list_output(list, room - list->count, widest_mark());
    struct tally tally;
    if (!stint_emit(stint, runnable, run.tally.carry, end, &output, &tally)) return FIT_FAILED;
    list_take(list, tally.marks, output.mark_width);
    yield_add(&run, &tally);
  }
  *total = run.tally;
  return FITS;
}

static void list_drop_first(struct list *list) {
  if (list->count == 0) return;
  list->marks++;
  list->count--;
}

// Starts and ends look alike among spans, but one of the first two marks is a start.
static bool round_find_first_start(struct stint *stint, struct round *round) {
  round->first_start = NO_POSITION;
  if (round->spans.count == 0) return true;
  uint64_t end = smaller(round->spans.marks[round->spans.count > 1] + 1, round->end);
  struct output output = scratch_output(&stint->worker->scratch);
  struct tally tally = {.carry = stint->task->window.from};
  while (tally.carry.position < end && tally.marks == 0 && !tally.failed) {
    if (!stint_emit(stint, &stint->job->starts, tally.carry, end, &output, &tally)) return false;
  }
  if (tally.marks == 0) return true;
  round->first_start = clamp(value_get(output.marks, output.mark_width, 0), round->begin, end);
  return true;
}

static enum fit round_list_spans(struct stint *stint, uint64_t end, size_t room) {
  const struct job *job = stint->job;
  struct task *task = stint->task;
  struct round *round = &task->round;
  struct carry from = task->window.from;
  enum fit fit = list_fill(stint, &job->wanted, from, end, room, &round->spans, &round->tally);
  if (fit != FITS) return fit;
  // The byte that fails the job can still end the record before it.
  round->begin = from.position;
  round->end = round->tally.failed ? smaller(round->tally.carry.position + 1, end) : end;
  round->is_final = round->end == task->window.end && !round->tally.failed &&
                    (task->ends_range || (task->is_last && !task->is_cut_short));

  struct tally same;
  if (job->contents.program) {
    fit = list_fill(stint, &job->contents, from, end, room, &round->contents, &same);
  }
  if (round->drops_end) list_drop_first(&round->spans);
  if (round->drops_content_end) list_drop_first(&round->contents);
  return fit;
}

static enum fit round_list_faults(struct stint *stint, size_t index, size_t room) {
  const struct runnable *check = &stint->job->checks[index];
  struct round *round = &stint->task->round;
  struct list *list = &round->faults[index];
  struct tally tally;
  enum fit fit = list_fill(stint, check, (struct carry){.position = round->first_start}, round->end,
                           room, list, &tally);
  if (fit != FITS) return fit;
  round->carries[index] = tally.carry;
  if (round->is_final) {
    struct output output = list_output(list, RULE_MAX_OUTPUT, sizeof(uint64_t));
    list->count += scalar_finish(check->program, tally.carry, &output).marks;
  }
  return FITS;
}

static enum fit round_list_all(struct stint *stint, uint64_t end, size_t room) {
  struct round *round = &stint->task->round;
  enum fit fit = round_list_spans(stint, end, room);
  if (fit != FITS) return fit;
  if (!round_find_first_start(stint, round)) return FIT_FAILED;
  if (round->first_start == NO_POSITION) return FITS;
  for (size_t i = 0; fit == FITS && i < stint->job->check_count; i++) {
    fit = round_list_faults(stint, i, room);
  }
  return fit;
}

static bool round_find_bytes(struct stint *stint, struct round *round) {
  struct task *task = stint->task;
  if (!order_holds_records(&stint->job->order) || round->begin == round->end) return true;
  const uint8_t *bytes = task->chunk.data + (round->begin - task->chunk.position);
  round->bytes = task->chunk.on_device ? task->pages->memory : bytes;
  return !task->chunk.on_device ||
         (stint_load(stint) && lane_copy(stint->lane, task->pages->memory, bytes,
                                         round->end - round->begin, &task->failure));
}

static size_t round_longest_list(const struct round *round) {
  size_t longest = round->spans.count;
  for (size_t i = 0; i < MAX_CHECKS; i++) longest = larger(longest, round->faults[i].count);
  return longest;
}

// A task of several rounds holds up those behind it. So where records are tiny, chunks shrink until
// each takes one round, and they grow again when their lists are mostly empty.
bool round_survey(struct stint *stint) {
  struct job *job = stint->job;
  struct task *task = stint->task;
  _Atomic uint64_t *reach = &job->checking.reach;
  uint64_t begin = task->window.from.position;
  uint64_t size = smaller(task->window.end - begin, *reach);
  for (;; size = (size + 1) / 2) {
    size_t room = round_lay_out(job, task);
    enum fit fit = round_list_all(stint, begin + size, room);
    if (fit == FIT_FAILED) return false;
    if (fit == OVERFLOWS) {
      *reach = larger((size + 1) / 2, LEAST_REACH);
      continue;
    }
    if (size == *reach && size < job->sweep.chunk_size &&
        round_longest_list(&task->round) < room / 4) {
      *reach = 2 * size;
    }
    return round_find_bytes(stint, &task->round);
  }
}
