// The records of a batch are the runs of its data between each value and the next.
#include "client/cli/records.h"

#include <string.h>
#include <sys/param.h>

#include "client/lib/connect.h"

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
      .adds_ending = stripped || format_has_bare_records(format),
      .ending = command->nul ? '\0' : '\n',
  };
  if (command_has_many_files(command) && !writer.adds_ending && format) {
    writer.terminator = options->delimiter.data ? options->delimiter : CLEAVE_LITERAL("\n");
    writer.takes_cr = format_is(format, "csv");
  }
  // The daemon holds back the records that it checks, and a file appears only on success.
  bool is_checked = options->invalid != CLEAVE_INVALID_KEEP || options->result == CLEAVE_CHECK;
  if (can_fail_at_end(command, format) && !is_checked && !sink_is_atomic(sink)) {
    writer.limit = options->max_record_size ? options->max_record_size : DEFAULT_MAX_RECORD_SIZE;
  }
  return writer;
}

static void writer_end_record(struct record_writer *writer) {
  if (!writer->adds_ending) return;
  *sink_reserve(writer->sink, 1) = writer->ending;
  writer->sink->used++;
}

static void writer_write(struct record_writer *writer, const uint8_t *bytes, size_t size) {
  sink_write(writer->sink, bytes, size);
  if (writer->terminator.size == 0 || size == 0) return;
  size_t taken = MIN(size, sizeof writer->tail), kept = sizeof writer->tail - taken;
  memmove(writer->tail, writer->tail + taken, kept);
  memcpy(writer->tail + kept, bytes + size - taken, taken);
  writer->tail_size = MIN(writer->tail_size + taken, sizeof writer->tail);
}

static bool writer_ends_with(const struct record_writer *writer, struct cleave_bytes bytes) {
  return bytes.size <= writer->tail_size &&
         memcmp(writer->tail + sizeof writer->tail - bytes.size, bytes.data, bytes.size) == 0;
}

void record_writer_end_file(struct record_writer *writer) {
  if (writer->tail_size == 0 || writer_ends_with(writer, writer->terminator)) return;
  if (writer->takes_cr && writer_ends_with(writer, CLEAVE_LITERAL("\r"))) return;
  sink_write(writer->sink, writer->terminator.data, writer->terminator.size);
}

// Writes the batch's records from `first` up to `end`, as they lie in it.
static void writer_put(struct record_writer *writer, const struct cleave_batch *batch, size_t first,
                       size_t end) {
  int64_t start = cleave_value(batch, first);
  writer_write(writer, batch->data + start, (size_t)(cleave_value(batch, end) - start));
}

bool record_writer_add(struct record_writer *writer, const struct cleave_batch *batch,
                       struct cleave_error *error) {
  if (batch->value_count < 2) return true;
  bool fits = writer->limit == 0 || cleave_join(batch, writer->limit, error);
  writer->too_long = !fits && !error_is_no_memory(error);
  if (batch->joined.data) {
    writer_write(writer, batch->joined.data, batch->joined.size);
    writer_end_record(writer);
    writer->count++;
  }
  size_t count = batch->value_count - 1, whole = count - batch->unfinished;
  size_t one_by_one = writer->adds_ending ? whole : 0;
  for (size_t i = 0; i < one_by_one; i++) {
    writer_put(writer, batch, i, i + 1);
    writer_end_record(writer);
  }
  writer_put(writer, batch, one_by_one, count);
  writer->count += whole;
  return fits;
}
