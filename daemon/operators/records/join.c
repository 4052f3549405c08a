// Puts the record that came in open at the front of a round's lists, and takes the one that goes
// out open from their end.
#include <inttypes.h>
#include <string.h>

#include "daemon/operators/records/records.h"
#include "daemon/pass/relay.h"

// A record that has grown past this may grow to the limit, and is charged as one that will. So are
// the operator's copies, or many jobs could each hold a record and wait for room to work on it.
#define LONG_RECORD (256 * KIB)

void held_release(struct held *held) {
  if (held->capacity > 0) free(held->bytes);
  charge_refund(&held->charge);
  *held = (struct held){0};
}

bool held_make_room(struct held *held, size_t size, struct failure *failure) {
  if (size <= held->capacity) return true;
  free(held->bytes);
  held->bytes = aligned_alloc(64, round_up(size, 64));
  held->capacity = held->bytes ? size : 0;
  return held->bytes || fail_memory(failure);
}

void round_clear(struct round *round) {
  held_release(&round->first.held);
  held_release(&round->last);
  *round = (struct round){0};
}

static enum progress held_reserve(struct held *held, const struct records *records, uint64_t size,
                                  struct failure *failure) {
  size = smaller(size, records->keep);
  if (size <= held->capacity) return PROGRESS_DONE;
  size_t capacity = clamp(held->capacity + held->capacity / 4, size, records->keep);
  if (!held->charge.account) held->charge = holder_charge(records->op->setup->holder);
  uint64_t times = 1 + records->copies;
  bool has_room = held->size > 0 && capacity > LONG_RECORD
                      ? charge_grow(&held->charge, times * capacity, times * records->keep)
                      : charge_try(&held->charge, capacity, PRIORITY_SLOT);
  if (!has_room) return PROGRESS_BLOCKED;
  uint8_t *bytes = realloc(held->bytes, capacity);
  if (!bytes) {
    fail_memory(failure);
    return PROGRESS_FAILED;
  }
  held->bytes = bytes;
  held->capacity = capacity;
  return PROGRESS_DONE;
}

static bool held_append(struct held *held, const struct round *round, struct task *task,
                        uint64_t from, uint64_t to) {
  size_t size = smaller(to - from, held->capacity - held->size);
  if (size == 0) return true;
  uint8_t *place = held->bytes + held->size;
  held->size += size;
  for (const struct excerpt *end = round->ends; end < round->ends + 2; end++) {
    if (from < end->position || from + size > end->position + end->size) continue;
    memcpy(place, end->bytes + (from - end->position), size);
    return true;
  }
  return task_read(task, from, size, place);
}

// The input may change under the engine, so nothing is taken on trust from a mark.
static uint64_t round_clamp(const struct round *round, uint64_t mark) {
  return clamp(mark, round->begin, round->end);
}

// Where the part of the round that belongs to the open record ends.
static uint64_t round_open_end(const struct round *round) {
  return round->spans.count > 0 ? round_clamp(round, round->spans.marks[0]) : round->end;
}

// The start of a record that begins in the round and does not end in it, or NO_POSITION.
static uint64_t round_last_start(const struct round *round, bool came_in_open) {
  size_t count = round->spans.count;
  return count > 0 && (count + came_in_open) % 2 ? round_clamp(round, round->spans.marks[count - 1])
                                                 : NO_POSITION;
}

// Only a long seam is worth keeping a lane and a worker for.
enum progress round_await(struct round *round, struct records *records, struct task *task) {
  bool is_short = !records->needs_lane && task_is_short(task, round_seam_end(round) - round->begin);
  if (is_short) task_unload(task);
  if (!(is_short ? relay_poll : relay_await)(task, RELAY_OPERATOR)) return PROGRESS_BLOCKED;

  struct open_record *open = &records->open;
  uint64_t last_start = round_last_start(round, open->is_open);
  enum progress progress = PROGRESS_DONE;
  if (open->is_open) {
    progress =
        held_reserve(&open->held, records, open->held.size + (round_open_end(round) - round->begin),
                     &task->failure);
  }
  if (progress != PROGRESS_DONE || last_start == NO_POSITION) return progress;
  return held_reserve(&round->last, records, round->end - last_start, &task->failure);
}

static bool round_take_open_record(struct round *round, struct records *records,
                                   struct task *task) {
  struct open_record *open = &records->open;
  bool ends = round->spans.count > 0;
  if (!held_append(&open->held, round, task, round->begin, round_open_end(round))) return false;
  list_prepend(&round->spans, open->start, 0);
  if (records->contents) {
    if (open->content_end != NO_POSITION) list_prepend(&round->contents, open->content_end, 0);
    list_prepend(&round->contents, open->start, 0);
  }
  if (!ends) return true;
  round->first = *open;
  *open = (struct open_record){0};
  struct held *held = &round->first.held;
  uint64_t needed = held->capacity + records->copies * held->size;
  if (held->charge.amount > needed) charge_set(&held->charge, needed);
  return true;
}

bool round_join(struct round *round, struct records *records, struct task *task) {
  struct open_record *open = &records->open;
  uint64_t last_start = round_last_start(round, open->is_open);
  if (open->is_open && !round_take_open_record(round, records, task)) return false;
  if (last_start != NO_POSITION) {
    *open = (struct open_record){.is_open = true, .start = last_start, .held = round->last};
    round->last = (struct held){0};
    if (records->op->op.counts_lines) open->line = task_line_at(task, last_start);
    if (!held_append(&open->held, round, task, last_start, round->end)) return false;
  }
  records->op->op.holds_long_record = open->held.capacity > LONG_RECORD;
  if (!open->is_open) return true;
  size_t next = round->spans.count;
  open->content_end = round->contents.count > next ? round->contents.marks[next] : NO_POSITION;
  round->tally.last_start = open->start;
  return true;
}

void round_pass_on(const struct round *round, struct task *task) {
  if (round->end >= task->span.end && !round->tally.failed)
    relay_pass(task, RELAY_OPERATOR, NULL, 0);
}

const uint8_t *round_bytes(const struct round *round, const struct task *task, uint64_t from,
                           uint64_t to) {
  const struct open_record *first = &round->first;
  if (from > to || to > round->end) return NULL;
  if (from == to) return (const uint8_t *)"";
  if (from >= round->begin)
    return task->host_data ? task->host_data + (from - task->chunk.position) : NULL;
  bool is_held = first->is_open && from >= first->start && to - first->start <= first->held.size;
  return is_held ? first->held.bytes + (from - first->start) : NULL;
}

uint64_t round_line(const struct round *round, struct task *task, uint64_t start) {
  return start < round->begin ? round->first.line : task_line_at(task, start);
}

void record_refuse(const struct records *records, uint64_t start, struct failure *failure) {
  fail(failure, FAILURE_LIMIT,
       "the record that starts at byte %" PRIu64 " is longer than --max-record-size (%" PRIu64
       " bytes)",
       start, records->op->setup->max_record_size);
}

void record_blame(uint64_t start, enum fault reason, const char *explanation,
                  struct failure *failure) {
  fail(failure, FAILURE_INPUT, "the record that starts at byte %" PRIu64 " is bad: %s: %s", start,
       fault_name(reason), explanation);
}
