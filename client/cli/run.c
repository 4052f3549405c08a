// Runs one job, and writes its batches as they come.
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/numbers.h"
#include "client/cli/progress.h"
#include "client/cli/records.h"

struct run {
  const struct command *command;
  struct results *results;
  struct sink *sink;  // the output
  struct cleave_job *job;
  const struct cleave_report *report;
  struct record_writer records, rejects;
  struct progress progress;
  bool warned;
};

static void run_write_values(struct run *run, const struct cleave_batch *batch) {
  if (run->command->binary) {
    sink_write(run->sink, batch->values, batch->value_count * batch->value_width);
  } else {
    numbers_write(run->sink, batch, run->command->spans);
  }
}

static bool run_write(struct run *run, const struct cleave_batch *batch,
                      struct cleave_error *error) {
  if (batch->stream == CLEAVE_STREAM_REJECTS) {
    struct sink *rejects = run->rejects.sink;
    return record_writer_add(&run->rejects, batch, error) &&
           (!rejects->cause || sink_flush(rejects, error));
  }
  if (batch->stream != CLEAVE_STREAM_RESULT) return true;
  if (run->command->records) return record_writer_add(&run->records, batch, error);
  if (run->command->verb == VERB_CHECK) {
    faults_write(run->sink, batch, run->job);
  } else {
    sink_write(run->sink, batch->data, batch->data_size);
    run_write_values(run, batch);
  }
  return true;
}

static void run_warn(struct run *run) {
  if (run->warned || !run->report->warning) return;
  run->warned = true;
  progress_erase(&run->progress);
  char text[512];
  snprintf(text, sizeof text, "warning: %s", run->report->warning);
  stderr_say(text);
}

static enum cleave_step run_next(struct run *run, const struct cleave_batch **batch,
                                 struct cleave_error *error) {
  enum cleave_step step = cleave_next(run->job, 0, batch, error);
  if (step != CLEAVE_AGAIN && !run->sink->cause) return step;
  // Output leaves before each wait, so that the results of a slow pipe are not kept back.
  if (!sink_flush(run->sink, error)) return CLEAVE_FAILED;
  int timeout_ms = run->progress.enabled ? PROGRESS_INTERVAL_MS : CLEAVE_FOREVER;
  return cleave_next(run->job, timeout_ms, batch, error);
}

static bool run_to_end(struct run *run, struct cleave_error *error) {
  for (;;) {
    const struct cleave_batch *batch;
    enum cleave_step step = run_next(run, &batch, error);
    run_warn(run);
    if (step == CLEAVE_DONE || step == CLEAVE_FAILED) return step == CLEAVE_DONE;
    if (step == CLEAVE_BATCH) {
      if (!run_write(run, batch, error)) return false;
      run->progress.position = batch->position;
      cleave_release(batch);
    }
    progress_draw(&run->progress, run->report);
  }
}

static const char *command_unit(const struct command *command) {
  if (command->verb == VERB_TRANSDUCE) return "output bytes";
  return command->options.result == CLEAVE_PARTS ? "parts" : "records";
}

static void run_tell_bad_records(const struct run *run) {
  uint64_t bad = run->report->bad_count;
  char text[96];
  if (run->command->options.invalid == CLEAVE_INVALID_SKIP) {
    snprintf(text, sizeof text, "skipped %" PRIu64 " bad record%s", bad, bad == 1 ? "" : "s");
    stderr_say(text);
  } else if (bad > 0) {
    snprintf(text, sizeof text, "%" PRIu64 " of %" PRIu64 " records %s bad", bad,
             run->report->count, bad == 1 ? "is" : "are");
    stderr_say(text);
    run->results->has_bad_records = true;
  }
}

static bool run_conclude(struct run *run, struct cleave_error *error) {
  const struct command *command = run->command;
  const struct cleave_report *report = run->report;
  if (command->count) {
    struct cleave_batch count = {.values = &report->count, .value_count = 1, .value_width = 8};
    run_write_values(run, &count);
  }
  if (!sink_flush(run->sink, error)) return false;
  bool wrote_positions = report->value_count > 0 && !command->records && !command->count;
  if (wrote_positions && !report->file_positions) {
    stderr_say("note: these positions count decompressed or decoded bytes, not the file's");
  }
  run_tell_bad_records(run);
  if (command->stats) stats_print(report, command_unit(command));
  return true;
}

// A record inside one batch comes without its position, so a second job finds that. Returns -1
// for an input that cannot be read twice.
static int64_t record_find_start(const struct command *command, struct cleave_client *client,
                                 int fd, uint64_t index) {
  struct stat status;
  if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) return -1;
  struct cleave_options options = command->options;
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

static void run_blame_long_record(const struct run *run, struct cleave_client *client, int fd,
                                  struct cleave_error *error) {
  char place[64] = "";
  int64_t start = run->records.next_start;
  if (start < 0) start = record_find_start(run->command, client, fd, run->records.count);
  if (start >= 0) snprintf(place, sizeof place, ", which starts at byte %" PRId64 ",", start);
  error_set(error, CLEAVE_ERROR_INPUT,
            "record %" PRIu64 "%s is longer than --max-record-size (%" PRIu64 " bytes)",
            run->records.count + 1, place, run->records.limit);
}

bool command_run_job(const struct command *command, struct cleave_client *client, int fd,
                     struct results *results, struct cleave_error *error) {
  struct sink *sink = &results->output;
  struct cleave_options options = command->options;
  // Results that scroll by on the terminal show progress enough, and would break its line.
  options.progress = isatty(STDERR_FILENO) && (command->count || !isatty(sink->fd)) && !isatty(fd);
  struct cleave_job *job = cleave_submit(client, CLEAVE_FD(fd), &options, error);
  if (!job) return false;

  struct run run = {
      .command = command,
      .results = results,
      .sink = sink,
      .job = job,
      .report = cleave_job_report(job),
      .records = record_writer_for(command, sink, CLEAVE_STREAM_RESULT),
      .rejects = record_writer_for(command, &results->rejects, CLEAVE_STREAM_REJECTS),
      .progress = progress_start(options.progress),
  };
  bool done = run_to_end(&run, error);
  progress_erase(&run.progress);
  done = done && run_conclude(&run, error);
  cleave_job_close(job);
  if (run.records.too_long) run_blame_long_record(&run, client, fd, error);
  record_writer_destroy(&run.records);
  record_writer_destroy(&run.rejects);
  return done;
}
