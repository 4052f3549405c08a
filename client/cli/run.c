#include "client/cli/run.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "client/cli/details.h"
#include "client/cli/long_record.h"
#include "client/cli/numbers.h"
#include "client/cli/progress.h"
#include "client/cli/shards.h"
#include "client/cli/table/writer.h"

// For the explanations of skipped records. Like other notes, they fail no job.
static struct sink notes;

struct run {
  const struct command *command;
  struct results *results;
  struct sink *sink;  // the output
  struct cleave_job *job;
  const struct cleave_report *report;
  struct record_writer records, rejects;
  struct detail_writer details;
  struct table_writer table;
  struct progress progress;
  size_t warned;      // how much of the report's warning has been printed
  size_t file;        // that is being written
  char encoding[64];  // of that one of many, or empty
  bool explains, has_begun;
};

static void run_write_values(struct run *run, const struct cleave_batch *batch) {
  if (run->command->binary) {
    sink_write(run->sink, batch->values, batch->value_count * batch->value_width);
  } else {
    numbers_write(run->sink, batch, run->command->spans);
  }
}

static void run_write_details(struct run *run, const struct cleave_batch *batch) {
  bool are_notes = run->details.sink == &notes;
  if (are_notes) progress_erase(&run->progress);
  detail_writer_add(&run->details, batch);
  if (are_notes) sink_flush(&notes, NULL);
}

// NULL unless there are many.
static const char *run_path(const struct run *run) {
  return command_has_many_files(run->command) ? command_input_path(run->command, run->file) : NULL;
}

// `label` may be NULL.
static void run_write_count(struct run *run, uint64_t count, const char *label) {
  if (!label || run->command->binary) {
    run_write_values(run,
                     &(struct cleave_batch){.values = &count, .value_count = 1, .value_width = 8});
    return;
  }
  char text[32];
  sink_write(run->sink, text, (size_t)snprintf(text, sizeof text, "%" PRIu64 " ", count));
  sink_write_escaped(run->sink, label, '\n');
}

static void run_end_file(struct run *run) {
  record_writer_end_file(&run->records);
  record_writer_end_file(&run->rejects);
  if (run->command->count) run_write_count(run, cleave_file_report(run->job)->count, run_path(run));
}

static bool run_write(struct run *run, const struct cleave_batch *batch,
                      struct cleave_error *error) {
  if (batch->ends_file) {
    run_end_file(run);
    return true;
  }
  if (batch->stream == CLEAVE_STREAM_REJECTS) {
    struct sink *rejects = &run->results->rejects;
    return record_writer_add(&run->rejects, batch, error) &&
           (!rejects->cause || sink_flush(rejects, error));
  }
  if (batch->stream == CLEAVE_STREAM_DETAILS) run_write_details(run, batch);
  if (batch->stream != CLEAVE_STREAM_RESULT) return true;
  if (run->command->verb == VERB_TABLE) return table_writer_add(&run->table, batch, error);
  if (run->command->records) return record_writer_add(&run->records, batch, error);
  if (run->command->verb == VERB_CHECK) {
    if (!run->explains) faults_write(run->sink, batch, run->job, run_path(run));
  } else {
    sink_write(run->sink, batch->data, batch->data_size);
    run_write_values(run, batch);
  }
  return true;
}

// A table's job adds lines to its warning as it goes.
static void run_tell_warnings(struct run *run) {
  const char *warning = run->report->warning;
  while (warning && warning[run->warned]) {
    const char *start = warning + run->warned;
    size_t size = strcspn(start, "\n");
    run->warned += size + (start[size] == '\n');
    if (size == 0) continue;
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%.*s", (int)size, start);
    progress_erase(&run->progress);
    stderr_say("warning", line);
  }
}

// Acts on how the daemon reads a file, once it has said so. That is before the file's first batch.
// `batch` may be NULL.
static bool run_begin(struct run *run, const struct cleave_batch *batch,
                      struct cleave_error *error) {
  const struct command *command = run->command;
  const struct cleave_report *report =
      command_has_many_files(command) ? cleave_file_report(run->job) : run->report;
  size_t file = batch ? batch->file : run->file;
  if ((run->has_begun && file == run->file) || !report || !report->compression) return true;
  run->has_begun = true;
  run->file = file;
  const char *path = command_input_path(command, file);
  run->details.input_name = path ? path : "<stdin>";
  snprintf(run->encoding, sizeof run->encoding, "%s", report->encoding ? report->encoding : "");
  run->records = record_writer_for(command, report->format, run->sink, CLEAVE_STREAM_RESULT);
  run->rejects =
      record_writer_for(command, report->format, &run->results->rejects, CLEAVE_STREAM_REJECTS);
  if (!command->nul || run->records.adds_ending) return true;
  return error_set(error, CLEAVE_ERROR_USAGE, NUL_RULE);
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

// A preview stops the job once it has its rows, unless a flag asks about all of them.
static bool run_has_enough(const struct run *run) {
  const struct command *command = run->command;
  return table_writer_is_full(&run->table) && !command->rejects && !run->explains &&
         !command->stats;
}

static bool run_to_end(struct run *run, struct cleave_error *error) {
  for (;;) {
    const struct cleave_batch *batch = NULL;
    enum cleave_step step = run_next(run, &batch, error);
    run_tell_warnings(run);
    if (!run_begin(run, batch, error)) return false;
    if (step == CLEAVE_DONE || step == CLEAVE_FAILED) return step == CLEAVE_DONE;
    if (step == CLEAVE_BATCH) {
      bool written = run_write(run, batch, error);
      uint64_t earlier = run_path(run) ? run->report->input_bytes : 0;
      if (!batch->ends_file) run->progress.position = earlier + batch->position;
      cleave_release(batch);
      if (!written || run_has_enough(run)) return written;
    }
    progress_draw(&run->progress, run->report);
  }
}

static const char *command_unit(const struct command *command) {
  if (command->verb == VERB_TRANSDUCE) return "output bytes";
  if (command->verb == VERB_TABLE) return "rows";
  return command->options.result == CLEAVE_PARTS ? "parts" : "records";
}

static void stderr_say_count(const char *deed, uint64_t count, const char *thing) {
  if (count == 0) return;
  char text[96];
  snprintf(text, sizeof text, "%s %" PRIu64 " bad %s%s", deed, count, thing, count == 1 ? "" : "s");
  stderr_say(NULL, text);
}

static void run_tell_bad_records(const struct run *run) {
  uint64_t bad = run->report->bad_count;
  if (run->command->verb != VERB_CHECK) {
    stderr_say_count("skipped", bad, run->command->verb == VERB_TABLE ? "row" : "record");
    stderr_say_count("nulled", run->report->nulled_count, "value");
  } else if (bad > 0) {
    char text[96];
    snprintf(text, sizeof text, "%" PRIu64 " of %" PRIu64 " records %s bad", bad,
             run->report->count, bad == 1 ? "is" : "are");
    stderr_say(NULL, text);
    run->results->has_bad_records = true;
  }
}

static bool run_conclude(struct run *run, struct cleave_error *error) {
  const struct command *command = run->command;
  const struct cleave_report *report = run->report;
  bool has_many = command_has_many_files(command);
  if (command->count && !(has_many && command->binary))
    run_write_count(run, report->count, has_many ? "total" : NULL);
  if (command->verb == VERB_TABLE && !table_writer_end(&run->table, error)) return false;
  if (command->verb == VERB_SHARD && !shards_publish(run->job, command, run->results, error))
    return false;
  if (!sink_flush(run->sink, error)) return false;
  bool wrote_positions = report->value_count > 0 && !command->records && !command->count &&
                         !(command->verb & (VERB_TABLE | VERB_SHARD));
  if (wrote_positions && !report->file_positions) {
    stderr_say("note", "these positions count decompressed or decoded bytes, not the file's");
  }
  run_tell_bad_records(run);
  if (command->stats) stats_print(report, command_unit(command));
  return true;
}

static bool command_explains(const struct command *command, const struct sink *output) {
  bool by_default = command->verb == VERB_CHECK && !command->no_explain && isatty(output->fd);
  return command->options.explain || by_default;
}

// A check's explanations take the place of its list.
static struct detail_writer details_for(const struct command *command, struct sink *output) {
  notes.fd = STDERR_FILENO;
  return (struct detail_writer){.sink = command->verb == VERB_CHECK ? output : &notes};
}

static void run_blame_long_record(struct run *run, struct cleave_client *client, int fd,
                                  struct cleave_error *error) {
  cleave_finish(run->job, NULL);  // it is cancelled; wait, so that the next jobs can have its room
  struct cleave_options options = run->command->options;
  const char *path = run_path(run);
  if (!path) {
    long_record_blame(&run->records, &options, run->report, client, fd, error);
    return;
  }
  struct cleave_report report = {.input_size = -1,
                                 .encoding = *run->encoding ? run->encoding : NULL};
  options.name = run->results->blamed_input = path;
  fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  long_record_blame(&run->records, &options, &report, client, fd, error);
  if (fd >= 0) close(fd);
}

bool command_run_job(const struct command *command, struct cleave_client *client,
                     const struct cleave_input *input, struct results *results,
                     struct cleave_error *error) {
  struct sink *sink = &results->output;
  struct cleave_options options = command->options;
  options.explain = command_explains(command, sink);
  // Results that scroll by on the terminal show progress enough, and would break its line.
  bool scrolls =
      isatty(sink->fd) && !command->count && !(command->verb & (VERB_TABLE | VERB_SHARD));
  options.progress = isatty(STDERR_FILENO) && !scrolls && (input->paths || !isatty(input->fd));
  struct cleave_job *job = cleave_submit(client, input, &options, error);
  if (!job) return false;

  struct run run = {
      .command = command,
      .results = results,
      .sink = sink,
      .job = job,
      .report = cleave_job_report(job),
      .details = details_for(command, sink),
      .table = table_writer_for(job, sink, command->schema),
      .explains = options.explain,
      .progress = progress_start(options.progress),
  };
  bool done = (command->verb != VERB_SHARD || shards_begin(job, command, results, error)) &&
              run_to_end(&run, error);
  progress_erase(&run.progress);
  if (!done) table_writer_abandon(&run.table);
  done = done && run_conclude(&run, error);
  if (run.records.too_long) run_blame_long_record(&run, client, input->fd, error);
  if (command->verb == VERB_SHARD) shards_end();
  cleave_job_close(job);
  return done;
}
