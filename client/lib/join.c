// Joins the records that cross batches, for every reader that wants whole ones.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "client/lib/batch.h"

static size_t record_size(const struct cleave_batch *view, size_t i) {
  return (size_t)(cleave_value(view, i + 1) - cleave_value(view, i));
}

// Counts the records in front of the first that is too long. Whole ones are measured too, so that
// the outcome does not depend on where batches end.
static size_t joiner_count_fitting(const struct joiner *joiner, const struct cleave_batch *view,
                                   uint64_t limit) {
  size_t count = view->value_count - 1;
  if (joiner->size + view->data_size <= limit) return count;
  for (size_t i = 0; i < count; i++) {
    if (record_size(view, i) + (i == 0 ? joiner->size : 0) > limit) return i;
  }
  return count;
}

static bool joiner_hold(struct joiner *joiner, const struct cleave_batch *view, size_t i,
                        uint64_t limit, struct cleave_error *error) {
  size_t size = record_size(view, i);
  if (!joiner->bytes || joiner->size + size > joiner->room) {
    size_t room = MIN(2 * (joiner->size + size) + 1, limit);
    uint8_t *bytes = realloc(joiner->bytes, room);
    if (!bytes) return error_no_memory(error);
    joiner->bytes = bytes;
    joiner->room = room;
  }
  memcpy(joiner->bytes + joiner->size, view->data + cleave_value(view, i), size);
  joiner->size += size;
  return true;
}

// Returns how many of the batch's records end in it, in front of any fault.
static size_t joiner_add(struct joiner *joiner, struct cleave_batch *view, uint64_t limit,
                         struct cleave_error *fault) {
  size_t count = view->value_count - 1, ended = count - view->unfinished;
  size_t fitting = joiner_count_fitting(joiner, view, limit), whole = MIN(ended, fitting);
  if (joiner->bytes && whole > 0) {
    if (!joiner_hold(joiner, view, 0, limit, fault)) return 0;
    view->joined = (struct cleave_bytes){joiner->bytes, joiner->size};
    *joiner = (struct joiner){.count = joiner->count};
  }
  joiner->count += whole;
  if (!joiner->bytes) joiner->start = -1;
  if (view->unfinished && whole == ended) joiner->start = view->unfinished_start;

  if (fitting < count) {
    error_set(fault, CLEAVE_ERROR_LIMIT,
              "record %" PRIu64 " (from 0) is longer than max_record_size, %" PRIu64 " bytes",
              joiner->count, limit);
    fault->position = joiner->start;
  } else if (view->unfinished) {
    joiner_hold(joiner, view, ended, limit, fault);
  }
  return whole;
}

// Keeps the first `whole` records, less one that is now `joined`.
static void view_narrow(struct cleave_batch *view, size_t whole) {
  size_t first = view->joined.data != NULL;
  view->data_size = (size_t)cleave_value(view, whole);
  view->values = (const uint8_t *)view->values + first * view->value_width;
  view->value_count = whole + 1 - first;
  view->unfinished = false;
  view->unfinished_start = -1;
}

static bool batch_has_records(const struct batch *batch) {
  enum cleave_stream stream = batch->view.stream;
  if (stream == CLEAVE_STREAM_RESULT) return batch->job->result == CLEAVE_RECORDS;
  return stream == CLEAVE_STREAM_REJECTS || stream == CLEAVE_STREAM_DETAILS;
}

static bool batch_join(struct batch *batch, uint64_t limit, struct cleave_error *error) {
  struct cleave_job *job = batch->job;
  struct cleave_batch *view = &batch->view;
  struct joiner *joiner = &job->joiners[view->stream];
  if (view->value_count > 1 && !batch->is_joined) {
    struct cleave_error fault = {0};
    if (limit == 0) limit = job->max_record_size;
    view_narrow(view, joiner->has_failed ? 0 : joiner_add(joiner, view, limit, &fault));
    batch->is_joined = true;
    if (fault.code != CLEAVE_OK) {
      joiner->has_failed = true;
      job->error = fault;  // any that the daemon has sent lies further on
      cleave_cancel(job);
    }
  }
  return !joiner->has_failed || error_copy(error, &job->error);
}

bool cleave_join(const struct cleave_batch *batch, uint64_t limit, struct cleave_error *error) {
  if (!batch || !batch_has_records((const struct batch *)batch)) {
    return error_set(error, CLEAVE_ERROR_USAGE, "only a batch of records can be joined");
  }
  return batch_join((struct batch *)batch, limit, error);
}
