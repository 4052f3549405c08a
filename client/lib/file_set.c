#include "client/lib/file_set.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "client/lib/batch.h"
#include "client/lib/deadline.h"
#include "client/lib/file_queue.h"
#include "client/lib/file_spool.h"
#include "client/lib/options.h"
#include "client/lib/set_report.h"
#include "client/lib/set_types.h"
#include "proto/table_stream.h"

struct file_set {
  struct cleave_job *job;
  Cleave__Wire__Options *given;  // unpacked from a copy
  Cleave__Wire__Options options;
  struct file_queue queue;
  struct set_types types;
  int64_t started_ns;
  uint64_t head_output;  // in bytes, so far
  bool is_head_starved;
  bool is_head_done;  // it stays only for its report
};

static bool refuse(struct cleave_error *error, const char *why) {
  return error_set(error, CLEAVE_ERROR_USAGE, "%s", why);
}

static bool set_vet(const struct cleave_job *job, const struct cleave_input *input,
                    const Cleave__Wire__Submit *wire, struct cleave_error *error) {
  const Cleave__Wire__Options *options = wire->options;
  if (!input->paths || input->size == 0) return refuse(error, "the input has no paths");
  if (!job->table && job->result != CLEAVE_COUNT && job->result != CLEAVE_RECORDS &&
      job->result != CLEAVE_CHECK && job->result != CLEAVE_SHARDS) {
    return refuse(
        error, "this result needs one file: many give counts, records, checks, shards or a table");
  }
  if (options->has_range_offset || options->has_virtual_begin || options->has_carry)
    return refuse(error, "a range needs one file");
  if (wire->count_first || wire->output) return refuse(error, "output into buffers needs one file");
  return true;
}

static bool set_copy_options(struct file_set *set, const Cleave__Wire__Options *options,
                             struct cleave_error *error) {
  set->given = wire_options_copy(options);
  if (!set->given) return error_no_memory(error);
  set->options = *set->given;
  return true;
}

static bool set_can_read_twice(const struct file_set *set, struct cleave_error *error) {
  for (size_t i = 0; i < set->queue.count; i++) {
    if (set->queue.files[i].is_regular) continue;
    return error_set(error, CLEAVE_ERROR_USAGE,
                     "%s is no regular file, and a table of many files reads each twice",
                     set->queue.files[i].name);
  }
  return true;
}

static bool set_fill(struct file_set *set, struct cleave_error *error) {
  set_types_to_wire(&set->types, &set->options);
  return file_queue_fill(&set->queue, error);
}

bool file_set_open(struct cleave_job *job, const struct cleave_input *input,
                   const Cleave__Wire__Submit *wire, struct cleave_error *error) {
  if (!set_vet(job, input, wire, error)) return false;
  struct file_set *set = job->files = calloc(1, sizeof *set);
  if (!set) return error_no_memory(error);
  set->job = job;
  set->started_ns = clock_now_ns();
  set->queue =
      (struct file_queue){job, &set->options, wire->progress, .deadline_ns = job->deadline_ns};
  deadline_clear(job);  // each file's job keeps it
  if (!set_copy_options(set, wire->options, error) || !file_queue_open(&set->queue, input, error) ||
      (job->table && !set_can_read_twice(set, error))) {
    return false;
  }
  file_spool_init(&set->queue);
  file_queue_reset(&set->queue, 0, set_types_begin(&set->types, set->given, input->size));
  return set_fill(set, error);
}

void file_set_destroy(struct file_set *set) {
  if (!set) return;
  file_queue_destroy(&set->queue);
  if (set->given) cleave__wire__options__free_unpacked(set->given, NULL);
  set_types_destroy(&set->types);
  free(set);
}

// `failure` is NULL after a success.
static void set_end(struct file_set *set, const struct cleave_error *failure) {
  if (!set->job->ended) set->job->report.nanoseconds = (uint64_t)(clock_now_ns() - set->started_ns);
  job_end(set->job, failure);
  file_queue_reset(&set->queue, 0, 0);
}

void file_set_cancel(struct file_set *set) {
  struct cleave_error cancelled;
  error_set(&cancelled, CLEAVE_ERROR_CANCELLED, "the job was cancelled");
  set_end(set, &cancelled);
}

void file_set_note_starved(struct file_set *set, const struct cleave_job *job) {
  set->is_head_starved |= job == file_queue_head(&set->queue);
  job_update_news(set->job);
}

bool file_set_count_part(struct file_set *set, const struct cleave_job *job, uint64_t size,
                         uint64_t quota, struct cleave_error *error) {
  if (set->queue.gpu_size + size > quota) {
    return error_set(error, CLEAVE_ERROR_LIMIT,
                     TABLE_TOO_LARGE_MESSAGE ": its files put this user over the limit of %" PRIu64
                                             " (cleaved --user-gpu-buffers)",
                     quota);
  }
  file_queue_add_gpu_size(&set->queue, job, size);
  return true;
}

const char *file_set_name(const struct file_set *set) {
  return set->queue.files[set->queue.head].name;
}

// Options that the first file refuses are most likely wrong for any.
static void set_fail_at_head(struct file_set *set, const struct cleave_error *cause) {
  bool names_file = cause->code == CLEAVE_ERROR_INPUT || cause->code == CLEAVE_ERROR_IO ||
                    cause->code == CLEAVE_ERROR_LIMIT ||
                    (cause->code == CLEAVE_ERROR_USAGE && set->queue.head > 0);
  struct cleave_error named = *cause;
  if (names_file) error_set(&named, cause->code, "%s: %s", file_set_name(set), cause->message);
  named.reason = cause->reason;
  named.position = cause->position;
  set_end(set, &named);
}

static void set_pass_batches(struct file_set *set, struct cleave_job *head) {
  while (head->queued_count > 0) {
    const struct cleave_batch *batch = &TAILQ_FIRST(&head->queued)->view;
    size_t size = batch->data_size + batch->value_count * batch->value_width;
    set->head_output += size;
    set->queue.most_output = MAX(set->queue.most_output, set->head_output);
    if (size > 0 && (!set_types_deliver(&set->types) || set_types_repeats(&set->types, batch))) {
      cleave_release(batch_take(head));
    } else {
      batch_move(head, set->job)->file = set->queue.head;
    }
  }
}

static bool set_mark_file_end(struct file_set *set, struct cleave_error *error) {
  if (!set_types_deliver(&set->types) || (set->job->table && !set->given->rejects)) return true;
  struct cleave_batch *batch = batch_add_empty(set->job);
  if (!batch) return error_no_memory(error);
  batch->file = set->queue.head;
  batch->position = file_set_report(set)->input_bytes;
  batch->ends_file = true;
  return true;
}

static void set_end_head(struct file_set *set, struct cleave_job *head) {
  struct cleave_error error = head->error;
  report_add_totals(&set->job->report, &head->report);
  report_add_warnings(set->job, file_set_name(set), head->report.warning);
  set->is_head_done = true;
  if (error.code != CLEAVE_OK || !set_types_learn(&set->types, head, &error) ||
      !set_mark_file_end(set, &error)) {
    set_fail_at_head(set, &error);
  }
}

static void set_leave_head(struct file_set *set) {
  struct file_queue *queue = &set->queue;
  bool has_all = set->job->result == CLEAVE_SCHEMA && set->types.has_schema;
  file_queue_pop(queue);
  set->is_head_done = false;
  set->head_output = 0;
  if (queue->head < queue->end && !has_all) return;
  file_queue_reset(queue, 0, set_types_next_round(&set->types, queue->count));
  if (queue->end == 0) {
    job_add_warning(set->job, set->types.warning);
    set_end(set, NULL);
  } else if (set->job->result != CLEAVE_SCHEMA) {
    report_clear_totals(&set->job->report);
  }
}

static bool head_is_awaited(const struct cleave_job *head) {
  return head && head->queued_count == 0 && !head->ended;
}

bool file_set_has_news(const struct file_set *set) {
  return !head_is_awaited(file_queue_head(&set->queue)) || set->is_head_starved ||
         file_spool_has_work(&set->queue);
}

// A file is left only once its batches have been taken, so that they can have its report.
static void set_take_step(struct file_set *set) {
  struct cleave_job *head = file_queue_head(&set->queue);
  struct cleave_error error;
  if (set->is_head_starved) {
    file_queue_narrow(&set->queue);
    set->is_head_starved = false;
  } else if (!head) {
    if (!set_fill(set, &error)) set_end(set, &error);
  } else if (head_is_awaited(head)) {
    if (!file_spool_take(&set->queue, &error)) set_end(set, &error);
  } else if (set->is_head_done) {
    set_leave_head(set);
    if (!set->job->ended && !set_fill(set, &error)) set_end(set, &error);
  } else if (set->head_output > 0 || !file_queue_retry(&set->queue)) {
    report_take_head(set->job, head);
    set_pass_batches(set, head);
    if (head->ended && set->job->queued_count == 0) set_end_head(set, head);
  }
}

void file_set_advance(struct file_set *set) {
  while (!set->job->ended && set->job->queued_count == 0 && file_set_has_news(set))
    set_take_step(set);
  job_update_news(set->job);
}

const struct cleave_report *file_set_report(const struct file_set *set) {
  const struct cleave_job *head = file_queue_head(&set->queue);
  return head ? &head->report : NULL;
}
