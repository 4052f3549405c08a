// The one-call way to a job's values.
#include <stdlib.h>
#include <string.h>

#include "client/lib/options.h"

struct values {
  int64_t *items;
  size_t count, room;
};

// Afterwards there is an array, even for no values.
static bool values_reserve(struct values *values, size_t more, struct cleave_error *error) {
  if (values->count + more < values->room) return true;
  size_t room = 2 * values->count + more + 1;
  int64_t *items = reallocarray(values->items, room, sizeof *items);
  if (!items) {
    error_no_memory(error);
    return false;
  }
  values->items = items;
  values->room = room;
  return true;
}

static bool values_add(struct values *values, const struct cleave_batch *batch,
                       struct cleave_error *error) {
  if (!values_reserve(values, batch->value_count, error)) return false;
  int64_t *end = values->items + values->count;
  if (batch->value_width == sizeof *end) {
    memcpy(end, batch->values, batch->value_count * sizeof *end);
  } else {
    for (size_t i = 0; i < batch->value_count; i++) end[i] = cleave_value(batch, i);
  }
  values->count += batch->value_count;
  return true;
}

static bool values_collect(struct values *values, struct cleave_job *job,
                           struct cleave_error *error) {
  for (;;) {
    const struct cleave_batch *batch;
    enum cleave_step step = cleave_next(job, CLEAVE_FOREVER, &batch, error);
    if (step != CLEAVE_BATCH) return step == CLEAVE_DONE && values_reserve(values, 0, error);
    if (!values_add(values, batch, error)) return false;
    cleave_release(batch);
  }
}

static bool options_give_values(const struct cleave_options *options, struct cleave_error *error) {
  enum cleave_result result = options->result;
  bool has_values = result == CLEAVE_OFFSETS || result == CLEAVE_SPANS || result == CLEAVE_PARTS ||
                    result == CLEAVE_OUTPUT_INDEXES;
  if (has_values && options_give_one_stream(options)) return true;
  return error_set(error, CLEAVE_ERROR_USAGE,
                   "this job gives more than one array of values: use cleave_submit");
}

int64_t *cleave_offsets(struct cleave_client *client, const struct cleave_input *input,
                        const struct cleave_options *options, size_t *count,
                        struct cleave_error *error) {
  if (!count) {
    error_set(error, CLEAVE_ERROR_USAGE, "the place for the count is NULL");
    return NULL;
  }
  *count = 0;
  struct cleave_options known;
  if (!options_import(options, &known, error) || !options_give_values(&known, error)) return NULL;
  struct cleave_job *job = cleave_submit(client, input, &known, error);
  if (!job) return NULL;

  struct values values = {0};
  bool collected = values_collect(&values, job, error);
  cleave_job_close(job);
  if (!collected) {
    free(values.items);
    return NULL;
  }
  *count = values.count;
  return values.items;
}
