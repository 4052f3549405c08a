// The sift: writes a round's good or bad records to each stream that the job asked for.
#include <string.h>

#include "daemon/jobs/place.h"
#include "daemon/jobs/state.h"
#include "daemon/jobs/stream.h"

struct outlet {
  enum stream stream;
  enum result form;
  bool takes_bad;
  const struct list *spans;
};

enum { MAX_OUTLETS = 3 };

static size_t outlets_list(const struct job *job, const struct round *round,
                           struct outlet outlets[MAX_OUTLETS]) {
  const struct order *order = &job->order;
  const struct list *whole = &round->spans;
  size_t count = 0;
  if (result_has_output(order->result)) {
    outlets[count++] = (struct outlet){STREAM_RESULT, order->result, order->result == RESULT_CHECK,
                                       job->contents.program ? &round->contents : whole};
  }
  if (order->rejects && order->result != RESULT_CHECK) {
    outlets[count++] = (struct outlet){STREAM_FAULTS, RESULT_CHECK, true, whole};
  }
  if (order->rejects)
    outlets[count++] = (struct outlet){STREAM_REJECTS, RESULT_RECORDS, true, whole};
  return count;
}

// Among offsets, the start of a record that fails the job still ends the one before it.
static size_t outlet_limit(const struct outlet *outlet, const struct round *round) {
  if (outlet->takes_bad && round->bad_count == 0) return 0;
  if (!result_has_closing_offset(outlet->form))
    return smaller(round->count, outlet->spans->count / 2);
  bool is_last = round->stops || round->tally.failed || round->is_final;
  return round->count + (is_last && 2 * round->count < round->spans.count);
}

// Moves on to the next record that the outlet takes, and returns false if there is none.
static bool round_seek(struct round *round, const struct outlet *outlet, size_t limit) {
  while (round->next < limit && round->bad_count > 0 &&
         (round->reasons[round->next] != 0) != outlet->takes_bad) {
    round->next++;
  }
  return round->next < limit;
}

static struct wish outlet_wish(const struct outlet *outlet, const struct round *round,
                               uint32_t width) {
  size_t count = outlet->takes_bad ? round->bad_count : round->count + 1;
  struct wish wish = {.values = count * width * (outlet->form == RESULT_SPANS ? 2 : 1)};
  if (outlet->form == RESULT_CHECK) wish.data = count;
  for (size_t i = round->next; outlet->form == RESULT_RECORDS && i < round->count; i++) {
    if (round->bad_count > 0 && (round->reasons[i] != 0) != outlet->takes_bad) continue;
    wish.data += round->spans.marks[2 * i + 1] - round->spans.marks[2 * i];
  }
  if (wish.data > 0) wish.data = smaller(wish.data, SLOT_MAX_SIZE) + OUTPUT_MIN_ROOM;
  wish.values += (uint64_t)OUTPUT_MIN_ROOM * width;
  return wish;
}

static bool sift_positions(struct task *task, const struct outlet *outlet, size_t limit,
                           const struct output *output, struct tally *tally) {
  struct round *round = &task->round;
  size_t each = outlet->form == RESULT_SPANS ? 2 : 1;
  size_t room = outlet->form == RESULT_CHECK ? smaller(output->mark_room, output->byte_room)
                                             : output->mark_room;
  for (; tally->marks + each <= room && round_seek(round, outlet, limit); round->next++) {
    const uint64_t *span = outlet->spans->marks + 2 * round->next;
    if (!value_fits(span[each - 1], output->mark_width, &task->failure)) return false;
    for (size_t i = 0; i < each; i++) {
      value_set(output->marks, output->mark_width, tally->marks++, span[i]);
    }
    if (outlet->form == RESULT_CHECK) output->bytes[tally->bytes++] = round->reasons[round->next];
  }
  return true;
}

// Copies from what is held and then from the chunk. False means that the marks fit neither.
static bool round_copy(const struct round *round, uint64_t from, uint64_t to, uint8_t *target) {
  if (from > to || to > round->end || from + round->held.size < round->begin) return false;
  if (from < round->begin) {
    size_t size = smaller(to, round->begin) - from;
    memcpy(target, round->held.bytes + round->held.size - (round->begin - from), size);
    target += size;
    from += size;
  }
  if (from < to) memcpy(target, round->bytes + (from - round->begin), to - from);
  return true;
}

static bool sift_bytes(struct task *task, const struct outlet *outlet, size_t limit,
                       const struct output *output, struct tally *tally) {
  struct round *round = &task->round;
  for (; tally->marks < output->mark_room && round_seek(round, outlet, limit); round->next++) {
    const uint64_t *span = outlet->spans->marks + 2 * round->next;
    uint64_t from = span[0] + round->written;
    uint64_t to = smaller(span[1], from + (output->byte_room - tally->bytes));
    if (!round_copy(round, from, to, output->bytes + tally->bytes)) {
      return fail_input_changed(&task->failure);
    }
    tally->bytes += to - from;
    round->written = to < span[1] ? to - span[0] : 0;
    if (to < span[1]) {
      tally->last_start = span[0];
      break;
    }
    value_set(output->marks, output->mark_width, tally->marks++, tally->bytes);
  }
  return true;
}

static bool outlet_fill_slot(struct stint *stint, const struct outlet *outlet, size_t limit) {
  struct task *task = stint->task;
  struct batcher batcher = {outlet->form, stint->job->order.width,
                            .part_size = stint->job->batcher.part_size};
  struct output output;
  if (!stream_open_batch(stint, outlet_wish(outlet, &task->round, batcher.width), &output)) {
    return false;
  }
  struct tally tally = {.carry.position = task->round.end, .last_start = NO_POSITION};
  bool is_sound = outlet->form == RESULT_RECORDS
                      ? sift_bytes(task, outlet, limit, &output, &tally)
                      : sift_positions(task, outlet, limit, &output, &tally);
  slot_set_batch(stint->filled, &batcher, output.marks, &tally);
  stint->filled->batch.stream = outlet->stream;
  return is_sound;
}

bool round_sift(struct stint *stint) {
  struct round *round = &stint->task->round;
  struct outlet outlets[MAX_OUTLETS];
  size_t count = outlets_list(stint->job, round, outlets);
  for (; round->outlet < count; round->outlet++, round->next = 0) {
    const struct outlet *outlet = &outlets[round->outlet];
    size_t limit = outlet_limit(outlet, round);
    while (round_seek(round, outlet, limit)) {
      if (!outlet_fill_slot(stint, outlet, limit)) return false;
    }
  }
  return true;
}
