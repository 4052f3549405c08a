// Runs a workload. Any call to the daemon may fail here, so none of them is asserted.
#include "tests/service/workload.h"

#include <string.h>
#include <unistd.h>

struct attempt {
  const struct workload *workload;
  struct cleave_client *client;
  enum cleave_place place;
  struct cleave_buffer *input;
  struct cleave_output output;
  struct outcome outcome;
  struct cleave_error supply_error;
};

static bool attempt_supply(void *context, uint64_t data_size, uint64_t values_size,
                           struct cleave_output *output) {
  struct attempt *attempt = context;
  struct cleave_error *error = &attempt->supply_error;
  if (data_size)
    output->data = cleave_buffer_create(attempt->client, data_size, attempt->place, error);
  if (values_size) {
    output->values = cleave_buffer_create(attempt->client, values_size, attempt->place, error);
  }
  attempt->output = *output;
  return error->code == CLEAVE_OK;
}

static struct cleave_job *attempt_submit(struct attempt *attempt, struct cleave_options *options) {
  const struct workload *workload = attempt->workload;
  struct cleave_client *client = attempt->client;
  struct cleave_error *error = &attempt->outcome.error;
  struct blob input = workload->input;
  const struct cleave_input *memory = CLEAVE_MEMORY(input.data, input.size);
  if (workload->route == FROM_MEMORY) return cleave_submit(client, memory, options, error);
  if (workload->route == FROM_FILE) {
    return cleave_submit(client, CLEAVE_FD(workload->file), options, error);
  }
  if (workload->route == FROM_PIPE) {
    int fd = pipe_holding(input);
    struct cleave_job *job = cleave_submit(client, CLEAVE_FD(fd), options, error);
    close(fd);
    return job;
  }
  enum cleave_place place = workload->route == FROM_GPU_BUFFER ? attempt->place : CLEAVE_ON_HOST;
  attempt->input = cleave_buffer_create(client, input.size, place, error);
  uint64_t size;
  if (!attempt->input || !cleave_buffer_load(attempt->input, memory, NULL, &size, error))
    return NULL;
  return cleave_submit(client, CLEAVE_BUFFER(attempt->input, size), options, error);
}

static bool attempt_fetch(struct attempt *attempt, struct cleave_buffer *buffer, struct blob *to) {
  if (!buffer) return true;
  struct cleave_error *error = &attempt->outcome.error;
  uint64_t size = cleave_buffer_size(buffer);
  struct cleave_buffer *copy = cleave_buffer_create(attempt->client, size, CLEAVE_ON_HOST, error);
  bool copied = copy && cleave_buffer_copy(copy, 0, buffer, 0, size, error);
  if (copied) blob_add(to, cleave_buffer_data(copy), size);
  cleave_buffer_close(copy);
  return copied;
}

static bool attempt_read(struct attempt *attempt, struct cleave_job *job) {
  struct outcome *outcome = &attempt->outcome;
  const struct cleave_batch *batch;
  enum cleave_step step;
  while ((step = cleave_next(job, CLEAVE_FOREVER, &batch, &outcome->error)) == CLEAVE_BATCH) {
    if (batch->stream == CLEAVE_STREAM_RESULT) {
      outcome_add_batch(outcome, batch, attempt->workload->options.result);
    }
    cleave_release(batch);
  }
  outcome->report = *cleave_job_report(job);
  return step == CLEAVE_DONE && attempt_fetch(attempt, attempt->output.data, &outcome->data) &&
         attempt_fetch(attempt, attempt->output.values, &outcome->values);
}

static void blob_assert_part(struct blob actual, struct blob expected, bool is_whole,
                             const char *name) {
  if (!is_whole && actual.size < expected.size) expected.size = actual.size;
  blob_assert_equal(actual, expected, name);
}

static void workload_check(const struct workload *workload, const struct outcome *outcome,
                           bool done) {
  const struct outcome *expected = &workload->expected;
  const char *message = outcome->error.message;
  if (!done && (outcome->error.code == CLEAVE_OK || !message[0] || strchr(message, '\n'))) {
    ck_abort_msg("%s failed without a clear error: %s", workload->name, message);
  }
  blob_assert_part(outcome->data, expected->data, done, workload->name);
  if (workload->ignores_values) return;
  blob_assert_part(outcome->values, expected->values, done, workload->name);
  if (done && outcome->report.count != expected->report.count) {
    ck_abort_msg("%s has a wrong count", workload->name);
  }
}

bool workload_try(const struct workload *workload, struct cleave_client *client,
                  enum cleave_engine engine, struct cleave_error *error) {
  const void *mark = blobs_mark();
  struct attempt attempt = {.workload = workload,
                            .client = client,
                            .place = engine == CLEAVE_ENGINE_CUDA ? CLEAVE_ON_GPU : CLEAVE_ON_HOST};
  struct cleave_options options = workload->options;
  options.engine = engine;
  options.supply = workload->counts_first ? attempt_supply : NULL;
  options.context = &attempt;

  struct cleave_job *job = attempt_submit(&attempt, &options);
  bool done = job && attempt_read(&attempt, job);
  cleave_job_close(job);
  cleave_buffer_close(attempt.input);
  cleave_buffer_close(attempt.output.data);
  cleave_buffer_close(attempt.output.values);

  workload_check(workload, &attempt.outcome, done);
  if (done && engine != CLEAVE_ENGINE_AUTO && attempt.outcome.report.engine != engine) {
    ck_abort_msg("%s ran on another engine", workload->name);
  }
  *error = attempt.supply_error.code ? attempt.supply_error : attempt.outcome.error;
  blobs_free_since(mark);
  return done;
}
