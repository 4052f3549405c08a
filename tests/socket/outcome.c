// Inputs of each kind, and the reading of a job, which checks each batch's form on the way.
#include "tests/socket/outcome.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool write_whole(int fd, struct blob content) {
  return content.size == 0 || write(fd, content.data, content.size) == (ssize_t)content.size;
}

int file_holding(struct blob content) {
  int fd = memfd_create("input", MFD_CLOEXEC);
  if (!write_whole(fd, content) || lseek(fd, 0, SEEK_SET) != 0) ck_abort_msg("cannot make a file");
  return fd;
}

int file_of_zeros(uint64_t size) {
  int fd = file_holding((struct blob){0});
  if (ftruncate(fd, (off_t)size) != 0) ck_abort_msg("cannot grow a file");
  return fd;
}

int pipe_holding(struct blob content) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) ck_abort_msg("cannot make a pipe");
  if (content.size <= PIPE_BUF) {
    write_whole(ends[1], content);
  } else if (fork() == 0) {
    close(ends[0]);
    _exit(!write_whole(ends[1], content));
  }
  close(ends[1]);
  return ends[0];
}

struct cleave_buffer *buffer_create(uint64_t size, enum cleave_place place) {
  struct cleave_error error;
  struct cleave_buffer *buffer = cleave_buffer_create(test_client, size, place, &error);
  if (!buffer) assert_done(&error);
  return buffer;
}

struct cleave_buffer *buffer_holding(struct blob content, enum cleave_place place) {
  struct cleave_buffer *on_host = buffer_create(content.size, CLEAVE_ON_HOST);
  if (content.size > 0) memcpy(cleave_buffer_data(on_host), content.data, content.size);
  if (place == CLEAVE_ON_HOST) return on_host;

  struct cleave_error error;
  struct cleave_buffer *on_gpu = buffer_create(content.size, CLEAVE_ON_GPU);
  if (!cleave_buffer_copy(on_gpu, 0, on_host, 0, content.size, &error)) assert_done(&error);
  cleave_buffer_close(on_host);
  return on_gpu;
}

struct cleave_job *job_start(struct cleave_client *client, const struct cleave_input *input,
                             const struct cleave_options *options) {
  struct cleave_options on_engine = *options;
  if (on_engine.engine == CLEAVE_ENGINE_AUTO) on_engine.engine = test_engine;
  struct cleave_error error;
  struct cleave_job *job = cleave_submit(client, input, &on_engine, &error);
  if (!job) assert_done(&error);
  return job;
}

struct cleave_job *job_start_endless(struct cleave_client *client, uint64_t deadline_ms) {
  int fd = file_of_zeros((uint64_t)1 << 40);
  struct cleave_job *job = job_start(
      client, CLEAVE_FD(fd), CLEAVE_OPTIONS(.delimiter = {"", 1}, .deadline_ms = deadline_ms));
  close(fd);
  return job;
}

static void outcome_add_record_ends(struct outcome *outcome, const struct cleave_batch *batch) {
  size_t count = batch->value_count;
  if (count == 0 && batch->data_size == 0) return;
  if (count == 0 || cleave_value(batch, 0) != 0 ||
      cleave_value(batch, count - 1) != (int64_t)batch->data_size) {
    ck_abort_msg("a batch of records is not in Arrow's layout");
  }
  for (size_t i = 1; i + batch->unfinished < count; i++) {
    blob_add_value(&outcome->values, (int64_t)outcome->data.size + cleave_value(batch, i));
  }
}

static void blob_add_cell(struct blob *text, const struct ArrowArray *column, int64_t row);

// A struct's fields, or a list's elements.
static void blob_add_members(struct blob *text, const struct ArrowArray *column, int64_t row) {
  bool is_list = column->n_buffers == 2;
  const int32_t *offsets = is_list ? column->buffers[1] : NULL;
  int64_t count = is_list ? offsets[row + 1] - offsets[row] : column->n_children;
  blob_add_text(text, is_list ? "[" : "{");
  for (int64_t i = 0; i < count; i++) {
    if (i > 0) blob_add_text(text, ",");
    blob_add_cell(text, column->children[is_list ? 0 : i], is_list ? offsets[row] + i : row);
  }
  blob_add_text(text, is_list ? "]" : "}");
}

static void blob_add_cell(struct blob *text, const struct ArrowArray *column, int64_t row) {
  const uint8_t *validity = column->buffers[0];
  if (validity && !(validity[row / 8] >> row % 8 & 1)) {
    blob_add_text(text, "null");
  } else if (column->n_children > 0) {
    blob_add_members(text, column, row);
  } else if (column->n_buffers == 3) {
    const int32_t *offsets = column->buffers[1];
    blob_add(text, (const char *)column->buffers[2] + offsets[row],
             offsets[row + 1] - offsets[row]);
  } else {
    char number[24];
    snprintf(number, sizeof number, "#%" PRId64, ((const int64_t *)column->buffers[1])[row]);
    blob_add_text(text, number);
  }
}

static void outcome_add_rows(struct outcome *outcome, const struct cleave_batch *batch) {
  struct ArrowDeviceArray rows;
  struct cleave_error error;
  enum cleave_table_step step = cleave_table_read(batch, CLEAVE_TABLE_BORROW, &rows, &error);
  if (step == CLEAVE_TABLE_FAILED) assert_done(&error);
  if (step == CLEAVE_TABLE_SCHEMA) outcome->data = (struct blob){0};
  if (step != CLEAVE_TABLE_ROWS) return;
  for (int64_t row = 0; row < rows.array.length; row++) {
    for (int64_t i = 0; i < rows.array.n_children; i++) {
      blob_add_cell(&outcome->data, rows.array.children[i], row);
      blob_add_text(&outcome->data, i + 1 < rows.array.n_children ? "|" : "\n");
    }
  }
  rows.array.release(&rows.array);
}

void outcome_add_batch(struct outcome *outcome, const struct cleave_batch *batch,
                       enum cleave_result result) {
  if (result == CLEAVE_TABLE) {
    outcome_add_rows(outcome, batch);
    return;
  }
  if (result == CLEAVE_SPANS && batch->value_count % 2) ck_abort_msg("a batch has half a span");
  if (result == CLEAVE_RECORDS) {
    outcome_add_record_ends(outcome, batch);
  } else if (batch->value_width == sizeof(int64_t)) {
    blob_add(&outcome->values, batch->values, batch->value_count * sizeof(int64_t));
  } else {
    for (size_t i = 0; i < batch->value_count; i++) {
      blob_add_value(&outcome->values, cleave_value(batch, i));
    }
  }
  blob_add(&outcome->data, batch->data, batch->data_size);
}

static void outcome_add_details(struct outcome *outcome, const struct cleave_batch *batch) {
  for (size_t i = 1; i < batch->value_count; i++) {
    int64_t begin = cleave_value(batch, i - 1);
    blob_add(&outcome->details, batch->data + begin, (size_t)(cleave_value(batch, i) - begin));
    if (i + batch->unfinished < batch->value_count) blob_add_text(&outcome->details, "\n");
  }
}

static void outcome_add_side_batch(struct outcome *outcome, const struct cleave_batch *batch) {
  if (batch->stream == CLEAVE_STREAM_DETAILS) {
    outcome_add_details(outcome, batch);
  } else {
    struct blob *side =
        batch->stream == CLEAVE_STREAM_FAULTS ? &outcome->faults : &outcome->rejects;
    blob_add(side, batch->data, batch->data_size);
  }
}

struct outcome outcome_of(struct cleave_job *job, enum cleave_result result) {
  struct outcome outcome = {0};
  const struct cleave_batch *batch;
  while (cleave_next(job, CLEAVE_FOREVER, &batch, &outcome.error) == CLEAVE_BATCH) {
    if (batch->stream == CLEAVE_STREAM_RESULT) {
      outcome_add_batch(&outcome, batch, result);
    } else {
      outcome_add_side_batch(&outcome, batch);
    }
    cleave_release(batch);
  }
  const struct cleave_report *report = cleave_job_report(job);
  outcome.report = *report;
  outcome.header = blob_of(report->header.data, report->header.size);
  outcome.summary = blob_of(report->summary.data, report->summary.size);
  outcome.carry = blob_of(report->carry.data, report->carry.size);
  outcome.warning = blob_of_text(report->warning ? report->warning : "");
  outcome.compression = blob_of_text(report->compression ? report->compression : "");
  outcome.format = blob_of_text(report->format ? report->format : "");
  cleave_job_close(job);
  return outcome;
}

// A descriptor or a buffer is closed at once, which the job must survive.
struct outcome job_try(struct blob input, enum route route, const struct cleave_options *options) {
  struct cleave_job *job;
  if (route == FROM_MEMORY) {
    job = job_start(test_client, CLEAVE_MEMORY(input.data, input.size), options);
  } else if (route == FROM_FILE || route == FROM_PIPE) {
    int fd = route == FROM_FILE ? file_holding(input) : pipe_holding(input);
    job = job_start(test_client, CLEAVE_FD(fd), options);
    close(fd);
  } else {
    struct cleave_buffer *buffer =
        buffer_holding(input, route == FROM_GPU_BUFFER ? CLEAVE_ON_GPU : CLEAVE_ON_HOST);
    job = job_start(test_client, CLEAVE_BUFFER(buffer, input.size), options);
    cleave_buffer_close(buffer);
  }
  return outcome_of(job, options->result);
}

struct outcome job_run(struct blob input, enum route route, const struct cleave_options *options) {
  struct outcome outcome = job_try(input, route, options);
  assert_done(&outcome.error);
  if (outcome.report.engine != test_engine) ck_abort_msg("the job ran on another engine");
  return outcome;
}

void assert_done(const struct cleave_error *error) {
  if (error->code != CLEAVE_OK) ck_abort_msg("error %d: %s", error->code, error->message);
}

void assert_error(const struct cleave_error *error, enum cleave_code code, const char *words) {
  ck_assert_msg(error->code == code && strstr(error->message, words),
                "expected error %d with '%s', got %d: %s", code, words, error->code,
                error->message);
}
