// The records of a batch are the runs of its data between each value and the next.
#include "client/cli/records.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { DEFAULT_MAX_RECORD_SIZE = 64 << 20 };

static bool format_is(const char *format, const char *name) {
  return format && strcmp(format, name) == 0;
}

// Such records have no terminator to part them in the output.
static bool format_has_bare_records(const char *format) {
  return format_is(format, "json") || format_is(format, "json-array");
}

static bool can_fail_at_end(const struct command *command, const char *format) {
  return command->options.lines_per_record > 1 || format_has_bare_records(format) ||
         format_is(format, "csv");
}

struct record_writer record_writer_for(const struct command *command, const char *format,
                                       struct sink *sink, enum cleave_stream stream) {
  const struct cleave_options *options = &command->options;
  bool stripped = options->strip && stream == CLEAVE_STREAM_RESULT;
  struct record_writer writer = {
      .sink = sink,
      .next_start = -1,
      .adds_ending = stripped || format_has_bare_records(format),
      .ending = command->nul ? '\0' : '\n',
  };
  // The daemon holds back the records that it checks, and a file appears only on success.
  bool is_checked = options->invalid != CLEAVE_INVALID_KEEP || options->result == CLEAVE_CHECK;
  if (can_fail_at_end(command, format) && !is_checked && !sink_is_atomic(sink)) {
    writer.limit = options->max_record_size ? options->max_record_size : DEFAULT_MAX_RECORD_SIZE;
  }
  return writer;
}

static size_t batch_offset(const struct cleave_batch *batch, size_t i) {
  return (size_t)cleave_value(batch, i);
}

// Writes the batch's first `count` records, all of which end in it.
static void writer_put(struct record_writer *writer, const struct cleave_batch *batch,
                       size_t count) {
  if (count == 0) return;
  sink_write(writer->sink, writer->held, writer->held_size);
  writer->held_size = 0;
  writer->count += count;
  writer->next_start = -1;
  if (!writer->adds_ending) {
    sink_write(writer->sink, batch->data, batch_offset(batch, count));
    return;
  }
  for (size_t i = 0; i < count; i++) {
    size_t start = batch_offset(batch, i);
    sink_write(writer->sink, batch->data + start, batch_offset(batch, i + 1) - start);
    *sink_reserve(writer->sink, 1) = writer->ending;
    writer->sink->used++;
  }
}

static bool writer_hold(struct record_writer *writer, const uint8_t *bytes, size_t size,
                        struct cleave_error *error) {
  if (size == 0) return true;
  if (writer->held_size + size > writer->held_room) {
    size_t room = MIN(2 * (writer->held_size + size), writer->limit);
    uint8_t *held = realloc(writer->held, room);
    if (!held) return error_no_memory(error);
    writer->held = held;
    writer->held_room = room;
  }
  memcpy(writer->held + writer->held_size, bytes, size);
  writer->held_size += size;
  return true;
}

// Counts the records in front of the first that is too long. Whole ones are measured too, so that
// the outcome does not depend on where batches end.
static size_t writer_count_fitting(const struct record_writer *writer,
                                   const struct cleave_batch *batch, size_t count) {
  if (writer->limit == 0 || writer->held_size + batch->data_size <= writer->limit) return count;
  for (size_t i = 0; i < count; i++) {
    size_t size = batch_offset(batch, i + 1) - batch_offset(batch, i);
    if (size + (i == 0 ? writer->held_size : 0) > writer->limit) return i;
  }
  return count;
}

bool record_writer_add(struct record_writer *writer, const struct cleave_batch *batch,
                       struct cleave_error *error) {
  if (batch->value_count < 2) return true;
  size_t count = batch->value_count - 1;
  size_t whole = count - batch->unfinished;
  size_t fitting = writer_count_fitting(writer, batch, count);
  writer_put(writer, batch, MIN(whole, fitting));
  if (batch->unfinished && fitting >= whole) writer->next_start = batch->unfinished_start;
  writer->too_long = fitting < count;
  if (writer->too_long) return false;

  size_t start = batch_offset(batch, whole);
  size_t size = batch_offset(batch, count) - start;
  if (writer->limit > 0) return writer_hold(writer, batch->data + start, size, error);
  sink_write(writer->sink, batch->data + start, size);
  return true;
}

void record_writer_destroy(struct record_writer *writer) {
  free(writer->held);
}
