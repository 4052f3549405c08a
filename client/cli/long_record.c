// Batches of records carry neither positions nor lines, so further jobs find those.
#include "client/cli/long_record.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

// Files in /proc and the like have no blocks, and the first job has moved their offset.
static bool input_can_be_read_again(int fd, const struct cleave_report *report) {
  struct stat status;
  if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) return false;
  return status.st_blocks > 0 || report->input_size >= 0;
}

// Returns -1 where that fails.
static int64_t record_find_start(struct cleave_client *client, int fd,
                                 struct cleave_options options, uint64_t index) {
  options.result = CLEAVE_OFFSETS;
  options.strip = false;
  struct cleave_job *job = cleave_submit(client, CLEAVE_FD(fd), &options, NULL);
  int64_t start = -1;
  const struct cleave_batch *batch;
  while (start < 0 && cleave_next(job, CLEAVE_FOREVER, &batch, NULL) == CLEAVE_BATCH) {
    if (index < batch->value_count) start = cleave_value(batch, index);
    index -= batch->value_count;
    cleave_release(batch);
  }
  cleave_job_close(job);
  return start;
}

// A byte's line is the count of lines that start at it or before. Returns 0 where that fails.
static uint64_t position_find_line(struct cleave_client *client, int fd,
                                   const struct cleave_options *reading, int64_t position) {
  const struct cleave_options *options =
      CLEAVE_OPTIONS(.result = CLEAVE_COUNT, .format = "lines", .empty = CLEAVE_EMPTY_KEEP,
                     .range = &(struct cleave_range){0, (uint64_t)position + 1},
                     .engine = reading->engine, .compression = reading->compression,
                     .encoding = reading->encoding, .virtual_range = reading->virtual_range,
                     .deadline_ms = reading->deadline_ms);
  struct cleave_job *job = cleave_submit(client, CLEAVE_FD(fd), options, NULL);
  uint64_t line = job && cleave_finish(job, NULL) ? cleave_job_report(job)->count : 0;
  cleave_job_close(job);
  return line;
}

void long_record_blame(const struct record_writer *writer, const struct cleave_options *options,
                       const struct cleave_report *report, struct cleave_client *client, int fd,
                       struct cleave_error *error) {
  int64_t start = error->position;
  uint64_t line = 0;
  if (input_can_be_read_again(fd, report)) {
    struct cleave_options again = *options;
    again.encoding = report->encoding;  // positions need it named, even after a byte-order mark
    if (start < 0) start = record_find_start(client, fd, again, writer->count);
    if (start >= 0) line = position_find_line(client, fd, &again, start);
  }
  char byte[64] = "";
  if (start >= 0) snprintf(byte, sizeof byte, " that starts at byte %" PRId64, start);
  error_set(error, CLEAVE_ERROR_INPUT,
            "%s %" PRIu64 ": the record%s is longer than --max-record-size (%" PRIu64 " bytes)",
            line ? "line" : "record", line ? line : writer->count + 1, byte, writer->limit);
}
