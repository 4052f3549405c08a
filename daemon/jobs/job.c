// A job's life: its submission, its steps on workers, its events on the loop thread, and its end.
#include <string.h>

#include "daemon/jobs/internal.h"

// The loop thread runs a job this small in less time than it takes to wake a worker.
#define LOOP_MAX_SIZE (8 * KIB)

// The source, the pass, the operator and the sink, less what they charge for themselves.
#define JOB_OVERHEAD (16 * KIB)

static enum progress job_run_stages(struct job *job) {
  enum progress progress = PROGRESS_DONE;
  while (progress == PROGRESS_DONE && job->stage) {
    if (pass_is_running(job->pipeline.pass)) return PROGRESS_BLOCKED;
    job->was_stopped = job->holder.is_stopped;
    if (job->was_stopped) return PROGRESS_FAILED;
    progress = job->holder.is_admitted ? job->stage(job) : PROGRESS_BLOCKED;
  }
  return progress;
}

static enum progress job_step(struct routine *routine) {
  struct job *job = CONTAINER_OF(routine, struct job, routine);
  enum progress progress = job_run_stages(job);
  if (progress == PROGRESS_AGAIN) holder_move(&job->holder);
  if (progress == PROGRESS_AGAIN || progress == PROGRESS_BLOCKED) return progress;
  pipeline_close(job);
  input_close(job);
  job->outcome.ending = progress == PROGRESS_DONE ? ENDED_WELL : ENDED_FAILED;
  job->outcome.nanoseconds = clock_now() - job->submitted_at;
  return progress;
}

static void job_wake(struct waker *waker) {
  struct job *job = CONTAINER_OF(waker, struct job, waker);
  if (!pass_wake_locked(job->pipeline.pass)) routine_wake_locked(&job->routine);
}

static void job_drop_header(struct job *job) {
  free((void *)job->start.head.header.data);
  job->start.head.header.data = NULL;
  charge_refund(&job->header_charge);
}

static void job_free(struct job *job) {
  share_close(&job->share);
  gpu_parts_close(&job->parts);
  shared_destroy(&job->input.feed_memory);
  charge_refund(&job->input.feed_charge);
  job_drop_header(job);
  buffer_release(job->submission.buffer);
  buffer_release(job->submission.output.data);
  buffer_release(job->submission.output.values);
  free(job->texts);
  free(job->data);
  charge_refund(&job->own_charge);
  charge_refund(&job->submitted_charge);
  holder_close(&job->holder);
  pass_destroy(job->pipeline.pass);  // a holder that still waits can be woken until it is closed
  free(job);
}

static void totals_add(struct totals *totals, const struct outcome *outcome) {
  totals->ended[outcome->ending]++;
  if (!outcome->started) return;
  struct engine_totals *engine = outcome->on_gpu ? &totals->gpu : &totals->cpu;
  engine->jobs++;
  engine->input_bytes += outcome->input_bytes;
  engine->nanoseconds += outcome->nanoseconds;
}

// The tenant may be gone when the listener returns, so the job goes first.
static void job_end(struct job *job) {
  struct job_front front = job->front;
  struct outcome outcome = job->outcome;
  struct summary summary;
  if (outcome.summary) outcome.summary = memcpy(&summary, outcome.summary, sizeof summary);
  if (job->was_stopped && !outcome.failure.kind) {
    outcome.failure = job->holder.why_stopped;
    if (front.stopped_as != ENDED_WELL) outcome.ending = front.stopped_as;
  }
  totals_add(&job_service(job)->totals, &outcome);
  job_free(job);
  front.listener(front.owner, &(struct job_events){.outcome = &outcome});
  free((void *)outcome.news.data);
}

static void job_handle_events(struct completion *completion, unsigned posted) {
  struct job *job = CONTAINER_OF(completion, struct job, routine.completion);
  uint64_t taken = job->credited, progress = job->progress;
  struct job_events events = {
      .feed = posted & EVENT_FEED ? &job->input.feed_memory : NULL,
      .start = posted & EVENT_START ? &job->start : NULL,
      .feed_taken = posted & EVENT_CREDIT ? &taken : NULL,
      .value_width = job->spec.width,
      .progress = posted & EVENT_PROGRESS ? &progress : NULL,
      .sized = posted & EVENT_SIZED ? &job->sized : NULL,
      .is_starved = (posted & EVENT_STARVED) && spec_is_in_set(&job->spec),
  };
  STAILQ_INIT(&events.slots);
  if (posted & EVENT_BATCHES) share_collect(&job->share, &events.slots);
  events.parts = gpu_parts_collect(&job->parts);  // after the batches, so none of theirs is missed
  if (events.feed) job->front.feed_size = job->input.feed.size;
  if (events.sized) job->front.awaits_supply = true;
  job->front.listener(job->front.owner, &events);
  share_note_sent(&job->share, &events.slots);
  part_notices_free(events.parts);
  if (events.start) job_drop_header(job);
  if (posted & EVENT_OVER) job_end(job);
}

static bool job_charge_submission(struct job *job, const struct submission *submission,
                                  struct failure *failure) {
  struct account *account = job->tenant->account;
  uint64_t size =
      sizeof *job + JOB_OVERHEAD + submission->data.size + options_text_size(&submission->options);
  job->own_charge.account = account;
  job->submitted_charge = (struct charge){account, .resource = RESOURCE_SUBMITTED};
  if (!charge_try_quota(&job->submitted_charge, size, account->ledger->limit / 2)) {
    return fail(failure, FAILURE_LIMIT,
                "this user's waiting jobs hold half of the daemon's memory (cleaved --memory)");
  }
  return charge_try_now(&job->own_charge, size) ||
         fail(failure, FAILURE_LIMIT,
              "there is no memory left for another job of this user (cleaved --memory)");
}

static bool job_copy_submission(struct job *job, const struct submission *submission,
                                struct failure *failure) {
  job->submission = *submission;
  buffer_hold(submission->buffer);
  buffer_hold(submission->output.data);
  buffer_hold(submission->output.values);
  job->texts = options_copy_texts(&job->submission.options);
  job->data = malloc(submission->data.size + 1);
  if (!job->texts || !job->data) return fail_memory(failure);
  if (submission->data.data) memcpy(job->data, submission->data.data, submission->data.size);
  job->submission.data.data = job->data;
  return true;
}

static void job_init(struct job *job, struct tenant *tenant) {
  job->tenant = tenant;
  job->submitted_at = job->progress_at = clock_now();
  job->stage = stage_open;
  job->outcome.error_position = NO_POSITION;
  job->waker.wake = job_wake;
  group_init(&job->group, &tenant->group);
  routine_init(&job->routine, &job->group, job_step, job_handle_events);
  holder_init(&job->holder, tenant->account, &job->waker);
  job->holder.completion = &job->routine.completion;
  job->holder.starved_event = EVENT_STARVED;
  job->holder.group = &job->group;
  job->header_charge = job->input.source_charge = job->input.feed_charge =
      holder_charge(&job->holder);
  job->share = (struct share){&tenant->ring, .holder = &job->holder};
  share_init(&job->share);
  gpu_parts_init(&job->parts, &tenant->buffers);
}

static bool job_suits_loop(const struct job *job) {
  const struct submission *submission = &job->submission;
  return submission->kind == INPUT_DATA && submission->data.size <= LOOP_MAX_SIZE &&
         job->spec.engine != ENGINE_CUDA && !job->spec.source.encoding && !job->spec.source.path &&
         !spec_checks(&job->spec) && !spec_makes_table(&job->spec) && !job_has_buffers(job);
}

struct job *job_submit(struct tenant *tenant, const struct submission *submission,
                       job_listener *listener, void *owner, struct failure *failure) {
  struct service *service = tenant->service;
  struct job *job = allocate(sizeof *job, failure);
  if (!job) return NULL;
  job_init(job, tenant);
  job->front = (struct job_front){listener, .owner = owner};
  if (job_charge_submission(job, submission, failure) &&
      job_copy_submission(job, submission, failure) &&
      spec_from_options(&job->submission.options, service->settings, &job->spec, failure) &&
      (job->pipeline.pass = pass_create(&job->pipeline.context, failure)) &&
      holder_enqueue(&job->holder, failure)) {
    job->runs_on_loop = job_suits_loop(job);
    group_start(&job->group, &job->runs_on_loop);
    return job;
  }
  service->totals.ended[ENDED_FAILED]++;
  job_free(job);
  return NULL;
}

void job_stop(struct job *job, enum ending ending, const struct failure *failure) {
  if (holder_stop(&job->holder, failure)) job->front.stopped_as = ending;
}

bool job_fed(struct job *job, uint64_t written, bool ended) {
  struct feed *feed = &job->input.feed;
  if (job->submission.kind != INPUT_FEED || feed->ended || written < feed->written ||
      written - feed->taken > job->front.feed_size) {
    return false;
  }
  feed->written = written;
  feed->ended = ended;
  holder_wake(&job->holder);
  return true;
}

bool job_supply(struct job *job, struct supply supply) {
  if (!job->front.awaits_supply) return job->holder.is_stopped;
  job->front.awaits_supply = false;
  job->submission.output = (struct supply){buffer_hold(supply.data), buffer_hold(supply.values)};
  job->is_supplied = true;
  holder_wake(&job->holder);
  return true;
}
