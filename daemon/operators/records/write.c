// Writes a round's good or bad records to each stream that the job asked for.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "daemon/operators/records/ending.h"
#include "daemon/operators/records/records.h"

enum { MOST_OUTLETS = 4, DETAIL_SIZE = EXPLANATION_SIZE + 48 };

// One stream's part of a round.
struct outlet {
  enum stream stream;
  enum layout layout;
  bool takes_bad;
  const struct list *spans;
  size_t limit;  // it takes no record from this one on
};

struct writer {
  const struct records *records;
  struct task *task;
  struct round *round;
  struct outlet outlet;
  struct output room;
  struct tally tally;
  bool makes_lines;  // JSON loses its white space; rejects stay as they are
};

// Among offsets, the start of a record that fails the job still ends the one before it.
static size_t outlet_limit(const struct outlet *outlet, const struct round *round) {
  const struct verdict *verdict = &round->verdict;
  if (outlet->takes_bad && verdict->bad_count == 0) return 0;
  if (!layout_has_closing_offset(outlet->layout))
    return smaller(verdict->count, outlet->spans->count / 2);
  bool is_last = verdict->stops || round->tally.failed;
  return verdict->count + (is_last && 2 * verdict->count < round->spans.count);
}

static size_t outlets_list(const struct records *records, const struct round *round,
                           struct outlet outlets[MOST_OUTLETS]) {
  const struct operator_setup *setup = records->op->setup;
  const bool wanted[MOST_OUTLETS] = {
      [STREAM_RESULT] = records->are_the_result,
      [STREAM_FAULTS] = setup->check.rejects && !setup->check.lists,
      [STREAM_REJECTS] = setup->check.rejects,
      [STREAM_DETAILS] = setup->check.explain,
  };
  size_t count = 0;
  for (enum stream stream = 0; stream < (enum stream)MOST_OUTLETS; stream++) {
    if (!wanted[stream]) continue;
    bool is_result = stream == STREAM_RESULT;
    struct outlet *outlet = &outlets[count++];
    *outlet =
        (struct outlet){stream, sink_layout(setup->sink, stream), !is_result || setup->check.lists,
                        .spans = is_result && records->contents ? &round->contents : &round->spans};
    outlet->limit = outlet_limit(outlet, round);
  }
  return count;
}

static bool writer_takes(const struct writer *writer, size_t index) {
  const struct round *round = writer->round;
  return round->verdict.bad_count == 0 || (round->tags[index] != 0) == writer->outlet.takes_bad;
}

// Moves on to the next record that the outlet takes, and returns false if there is none.
static bool writer_seek(const struct writer *writer) {
  size_t *next = &writer->round->written.next;
  while (*next < writer->outlet.limit && !writer_takes(writer, *next)) ++*next;
  return *next < writer->outlet.limit;
}

static struct wish writer_wish(const struct writer *writer) {
  const struct round *round = writer->round;
  const struct outlet *outlet = &writer->outlet;
  size_t count = outlet->takes_bad ? round->verdict.bad_count : round->verdict.count + 1;
  bool has_pairs = outlet->layout == LAYOUT_SPANS || outlet->layout == LAYOUT_PLACED;
  struct amount amount = {count, has_pairs ? 2 * count : count};
  if (outlet->stream == STREAM_DETAILS) {
    amount.data_size = count * DETAIL_SIZE / 2;
  } else if (layout_has_records(outlet->layout)) {
    const uint64_t *marks = round->spans.marks;
    for (size_t i = round->written.next; i < round->verdict.count; i++) {
      if (writer_takes(writer, i)) amount.data_size += marks[2 * i + 1] - marks[2 * i];
    }
  }
  return (struct wish){{amount.data_size + OUTPUT_MIN_ROOM, amount.value_count + OUTPUT_MIN_ROOM},
                       .stream = outlet->stream};
}

static bool write_positions(struct writer *writer) {
  const struct output *room = &writer->room;
  struct tally *tally = &writer->tally;
  size_t *next = &writer->round->written.next;
  bool has_reasons = writer->outlet.layout == LAYOUT_BOTH;
  size_t each = writer->outlet.layout == LAYOUT_SPANS ? 2 : 1;
  size_t most = has_reasons ? smaller(room->mark_room, room->byte_room) : room->mark_room;
  for (; tally->marks + each <= most && writer_seek(writer); ++*next) {
    const uint64_t *span = writer->outlet.spans->marks + 2 * *next;
    if (!value_fits(span[each - 1], room->mark_width, &writer->task->failure)) return false;
    for (size_t i = 0; i < each; i++)
      value_set(room->marks, room->mark_width, tally->marks++, span[i]);
    if (has_reasons) room->bytes[tally->bytes++] = writer->round->tags[*next];
  }
  return true;
}

// Writes as much of a record's rest as fits, and returns how much of it that was.
static size_t writer_copy(struct writer *writer, struct text rest) {
  uint8_t *to = writer->room.bytes + writer->tally.bytes;
  size_t room = writer->room.byte_room - writer->tally.bytes, taken = smaller(rest.size, room);
  if (writer->makes_lines) {
    writer->tally.bytes += one_line_copy(&writer->round->written.one_line, rest, to, room, &taken);
  } else {
    memcpy(to, rest.data, taken);
    writer->tally.bytes += taken;
  }
  return taken;
}

// Returns whether the record is now whole.
static bool writer_add(struct writer *writer, struct text record) {
  uint64_t *done = &writer->round->written.bytes;
  size_t left = record.size - *done;
  size_t size = writer_copy(writer, (struct text){record.data + *done, left});
  *done = size < left ? *done + size : 0;
  return size == left;
}

static bool write_bytes(struct writer *writer) {
  const struct output *room = &writer->room;
  struct tally *tally = &writer->tally;
  struct written *written = &writer->round->written;
  for (; tally->marks < room->mark_room && writer_seek(writer); written->next++) {
    const uint64_t *span = writer->outlet.spans->marks + 2 * written->next;
    const uint8_t *bytes = round_bytes(writer->round, writer->task, span[0], span[1]);
    if (!bytes) return fail_input_changed(&writer->task->failure);
    if (!writer_add(writer, (struct text){bytes, span[1] - span[0]})) {
      tally->last_start = span[0];
      break;
    }
    value_set(room->marks, room->mark_width, tally->marks++, tally->bytes);
  }
  return true;
}

static bool write_placed(struct writer *writer) {
  struct output *room = &writer->room;
  struct tally *tally = &writer->tally;
  struct written *written = &writer->round->written;
  const struct recipe *recipe = &writer->records->op->setup->recipe;
  bool may_lack_ending = writer->makes_lines || writer->task->closing == CLOSING_INPUT_END;
  room->byte_room -= MOST_ENDING_SIZE;
  while (tally->marks + 2 <= room->mark_room && tally->bytes < room->byte_room &&
         writer_seek(writer)) {
    const uint64_t *span = writer->outlet.spans->marks + 2 * written->next;
    struct text record = {round_bytes(writer->round, writer->task, span[0], span[1]),
                          span[1] - span[0]};
    if (!record.data) return fail_input_changed(&writer->task->failure);
    if (!value_fits(span[0], room->mark_width, &writer->task->failure)) return false;
    bool is_whole = writer_add(writer, record);
    if (is_whole && may_lack_ending)
      tally->bytes += record_write_ending(recipe, record, room->bytes + tally->bytes);
    written->next += is_whole;
    value_set(room->marks, room->mark_width, tally->marks++, span[0]);
    value_set(room->marks, room->mark_width, tally->marks++, tally->bytes);
  }
  return true;
}

static bool write_details(struct writer *writer) {
  const struct output *room = &writer->room;
  const struct round *round = writer->round;
  struct tally *tally = &writer->tally;
  struct written *written = &writer->round->written;
  for (; tally->marks < room->mark_room && tally->bytes + DETAIL_SIZE <= room->byte_room &&
         writer_seek(writer);
       written->next++) {
    const uint64_t *span = round->spans.marks + 2 * written->next;
    char explanation[EXPLANATION_SIZE];
    writer->records->explain(writer->records->op, writer->task, written->next, explanation);
    tally->bytes += snprintf((char *)room->bytes + tally->bytes, DETAIL_SIZE, "%" PRIu64 ": %s: %s",
                             round_line(round, writer->task, span[0]),
                             fault_name(round->tags[written->next]), explanation);
    value_set(room->marks, room->mark_width, tally->marks++, tally->bytes);
  }
  return !writer->task->failure.kind;
}

static enum progress writer_fill_batch(struct writer *writer) {
  struct sink *sink = writer->records->op->setup->sink;
  struct placement *placement = writer->task->state;
  enum progress progress =
      sink->type->reserve(sink, writer->task, placement, writer_wish(writer), &writer->room);
  if (progress != PROGRESS_DONE) return progress;
  writer->tally = (struct tally){.carry.position = writer->round->end, .last_start = NO_POSITION};
  bool (*write)(struct writer *) =
      writer->outlet.layout == LAYOUT_RECORDS ? write_bytes : write_positions;
  if (writer->outlet.layout == LAYOUT_PLACED) write = write_placed;
  bool is_sound = (writer->outlet.stream == STREAM_DETAILS ? write_details : write)(writer);
  sink->type->commit(sink, writer->task, placement, &writer->room, &writer->tally);
  return is_sound ? PROGRESS_DONE : PROGRESS_FAILED;
}

static bool outlet_makes_lines(const struct outlet *outlet, const struct recipe *recipe) {
  if (outlet->layout == LAYOUT_PLACED && records_are_bare(recipe)) return true;
  return recipe->one_line && !outlet->takes_bad;
}

enum progress round_write(struct round *round, const struct records *records, struct task *task) {
  struct written *written = &round->written;
  struct outlet outlets[MOST_OUTLETS];
  size_t count = outlets_list(records, round, outlets);
  for (; written->outlet < count; written->outlet++, written->next = 0) {
    struct writer writer = {records, task, round, .outlet = outlets[written->outlet]};
    writer.makes_lines = outlet_makes_lines(&writer.outlet, &records->op->setup->recipe);
    while (writer_seek(&writer)) {
      enum progress progress = writer_fill_batch(&writer);
      if (progress != PROGRESS_DONE) return progress;
    }
  }
  return PROGRESS_DONE;
}
