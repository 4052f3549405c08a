// A job's life: admission, its turns on workers, its news, and its end.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/jobs/share.h"
#include "daemon/jobs/stages.h"
#include "daemon/jobs/window_share.h"

// The loop thread runs a job this small in less time than it takes to wake a worker.
#define LOOP_MAX_SIZE (8 * KIB)
enum { LOOP_MAX_TURNS = 4 };

static bool job_can_run(const struct job *job) {
  switch (job->phase) {
    case JOB_STAGING:
      return !job->busy && (!job->starved || job->stopping);
    case JOB_SWEEPING:
      return sweep_can_run(job);
    case JOB_CLOSING:
      return !job->busy;
    default:
      return false;
  }
}

void job_review(struct job *job) {
  turn_want(&job->work.turn, !job->on_loop && job_can_run(job));
}

void job_end_starving(struct job *job) {
  job->feedings++;
  job->starved = false;
  job_review(job);
}

void job_post(struct job *job, unsigned news, unsigned urgency) {
  job->news |= news;
  scheduler_post(job->scheduler, &job->letter, urgency);
}

void job_note_source(struct job *job, size_t footprint, bool starved, uint64_t feedings) {
  footprint += job->feed.size + job->checking.held_size;
  job->scheduler->budget.used += footprint - job->charged;
  job->charged = footprint;
  job->starved = starved && feedings == job->feedings;
  if (job->feed.taken != job->credited) {
    job->credited = job->feed.taken;
    job_post(job, NEWS_CREDIT, URGENT);
  }
}

// Work over the budget queues, but a user with nothing running never waits for other users.
static bool user_has_room(const struct scheduler *scheduler, const struct user *user) {
  return user->running == 0 ||
         (user->running < scheduler->settings->user_running && budget_free(&scheduler->budget) > 0);
}

static void job_leave_queue(struct job *job, enum job_phase phase) {
  struct user *user = job->work.tenant->user;
  TAILQ_REMOVE(&user->queue, job, queue_link);
  user->queued--;
  job->scheduler->totals.queued--;
  job->phase = phase;
}

static void user_admit(struct scheduler *scheduler, struct user *user) {
  while (!TAILQ_EMPTY(&user->queue) && user_has_room(scheduler, user)) {
    struct job *job = TAILQ_FIRST(&user->queue);
    job_leave_queue(job, JOB_STAGING);
    job->admitted = true;
    user->running++;
    scheduler->totals.running++;
    job->allowance = budget_allowance(&scheduler->budget, scheduler->totals.running);
    job_review(job);
  }
}

void jobs_admit(struct scheduler *scheduler) {
  scheduler_lock(scheduler);
  for (struct user *user = scheduler->users; user; user = user->next) user_admit(scheduler, user);
  scheduler_unlock(scheduler);
}

static void job_run_stages(struct job *job, struct worker *worker) {
  uint64_t feedings = job->feedings;
  job->busy = true;
  job_review(job);
  scheduler_unlock(job->scheduler);

  enum step step = STEP_NEXT;
  while (step == STEP_NEXT) step = job->stage(job, worker);
  size_t footprint = job->source_size;

  scheduler_lock(job->scheduler);
  job->busy = false;
  job_note_source(job, footprint, step == STEP_STARVED, feedings);
  if (step == STEP_CLOSE) {
    job->phase = JOB_CLOSING;
  } else if (job->stopping) {
    return;
  } else if (step == STEP_SWEEP) {
    job->phase = JOB_SWEEPING;
  } else if (step == STEP_SIZED) {
    job->phase = JOB_SIZED;
    job_post(job, NEWS_SIZED, URGENT);
  }
}

static void job_count_in_totals(const struct job *job) {
  struct totals *totals = &job->scheduler->totals;
  const struct outcome *outcome = &job->outcome;
  totals->ended[outcome->ending]++;
  if (!outcome->started) return;
  struct engine_totals *engine = outcome->on_gpu ? &totals->gpu : &totals->cpu;
  engine->jobs++;
  engine->input_bytes += outcome->input_bytes;
  engine->nanoseconds += outcome->nanoseconds;
}

static void job_close(struct job *job) {
  job->phase = JOB_OVER;
  job_review(job);
  scheduler_unlock(job->scheduler);
  stages_close(job);
  job->outcome.nanoseconds = clock_now() - job->submitted_at;
  scheduler_lock(job->scheduler);

  job->scheduler->budget.used -= job->charged;
  struct user *user = job->work.tenant->user;
  user->submitted -= job->submitted_size;
  window_share_give_back(job);
  job_count_in_totals(job);
  if (job->admitted) {
    user->running--;
    job->scheduler->totals.running--;
    user_admit(job->scheduler, user);
  }
  job_post(job, NEWS_OUTCOME, URGENT);
}

static void job_run(struct work *work, struct worker *worker) {
  struct job *job = CONTAINER_OF(work, struct job, work);
  if (job->phase == JOB_SWEEPING) {
    sweep_take_turn(job, worker);
  } else if (job->phase == JOB_CLOSING) {
    job_close(job);
  } else if (job->stopping) {
    job->outcome.ending = job->stopping;
    job->outcome.failure = job->why_stopping;
    job_close(job);
  } else {
    job_run_stages(job, worker);
  }
  if (job->phase == JOB_SWEEPING && sweep_end_if_over(job)) job->phase = JOB_STAGING;
  job_review(job);
}

static void job_free(struct job *job) {
  shared_destroy(&job->feed_memory);
  buffer_release(job->submission.buffer);
  buffer_release(job->submission.output.data);
  buffer_release(job->submission.output.values);
  free((void *)job->start.header.data);
  free(job->texts);
  free(job->data);
  free(job);
}

// The slots that were sent inline are free again, and those in the ring are the client's.
static void job_finish_news(struct job *job, struct news *news) {
  if (STAILQ_EMPTY(&news->slots)) return;
  scheduler_lock(job->scheduler);
  while (!STAILQ_EMPTY(&news->slots)) {
    struct slot *slot = STAILQ_FIRST(&news->slots);
    STAILQ_REMOVE_HEAD(&news->slots, link);
    slot->delivered = true;
    if (!slot->segment) share_release(job->scheduler, slot);
  }
  scheduler_unlock(job->scheduler);
}

// The tenant may be gone when the listener returns.
static void job_report_outcome(struct job *job) {
  scheduler_lock(job->scheduler);
  if (job->share.slots > 0) ring_disown(&job->work.tenant->ring, job);
  scheduler_unlock(job->scheduler);
  job->listener(job->owner, &(struct news){.outcome = &job->outcome});
  job_free(job);
}

static void job_read_letter(struct letter *letter) {
  struct job *job = CONTAINER_OF(letter, struct job, letter);
  struct news news = {.value_width = job->order.width};
  STAILQ_INIT(&news.slots);

  scheduler_lock(job->scheduler);
  // The job must outlive a letter that is on its way, so the outcome waits for that one.
  unsigned flags = letter->posted ? job->news & ~NEWS_OUTCOME : job->news;
  job->news &= ~flags;
  uint64_t taken = job->credited, progress = job->progress;
  STAILQ_CONCAT(&news.slots, &job->outbox);
  scheduler_unlock(job->scheduler);

  if (flags & NEWS_FEED) news.feed = &job->feed_memory;
  if (flags & NEWS_START) news.start = &job->start;
  if (flags & NEWS_CREDIT) news.feed_taken = &taken;
  if (flags & NEWS_SIZED) news.sized = &job->sized;
  if (flags & NEWS_PROGRESS) news.progress = &progress;
  job->listener(job->owner, &news);
  job_finish_news(job, &news);
  if (flags & NEWS_OUTCOME) job_report_outcome(job);
}

static struct job *job_create(struct tenant *tenant, const struct submission *submission) {
  struct job *job = calloc(1, sizeof *job);
  if (!job) return NULL;
  job->submission = *submission;
  buffer_hold(submission->buffer);
  buffer_hold(submission->output.data);
  buffer_hold(submission->output.values);
  job->texts = options_copy_texts(&job->submission.options);
  job->data = malloc(submission->data.size + 1);
  if (!job->texts || !job->data) {
    job_free(job);
    return NULL;
  }
  if (submission->data.data) memcpy(job->data, submission->data.data, submission->data.size);
  job->submission.data.data = job->data;

  work_init(&job->work, tenant, job_run);
  job->scheduler = tenant->scheduler;
  job->submitted_at = job->progress_at = clock_now();
  job->stage = stage_open;
  job->outcome.error_position = NO_POSITION;
  job->checking.user_held = &tenant->user->records;
  job->letter.read = job_read_letter;
  STAILQ_INIT(&job->outbox);
  sweep_init(&job->sweep);
  return job;
}

static bool job_suits_loop(const struct job *job) {
  const struct submission *submission = &job->submission;
  return submission->kind == INPUT_DATA && submission->data.size <= LOOP_MAX_SIZE &&
         job->order.engine != ENGINE_CUDA && !job->order.source.encoding &&
         !order_checks(&job->order) && !submission->output.data && !submission->output.values;
}

// A stage that finds the job less small than it looked clears `on_loop`.
static void job_run_on_loop(struct job *job) {
  job->scheduler->notified = true;  // the caller reads the letters next
  for (int i = 0; i < LOOP_MAX_TURNS && job->on_loop && job_can_run(job); i++) {
    job_run(&job->work, job->scheduler->loop_worker);
  }
}

static bool job_enqueue(struct job *job, struct failure *failure) {
  struct user *user = job->work.tenant->user;
  if (user->queued >= job->scheduler->settings->user_queued) {
    return fail(failure, FAILURE_LIMIT,
                "this user is at the limit of %" PRIu64 " queued jobs (cleaved --user-queued)",
                user->queued);
  }
  uint64_t size = job->submission.data.size + job->submission.options.machine.size;
  if (user->submitted > 0 && user->submitted + size > job->scheduler->budget.limit / 2) {
    return fail(failure, FAILURE_LIMIT,
                "this user's waiting jobs hold half of the daemon's memory (cleaved --memory)");
  }
  user->submitted += job->submitted_size = size;
  TAILQ_INSERT_TAIL(&user->queue, job, queue_link);
  user->queued++;
  job->scheduler->totals.queued++;
  job->on_loop = job_suits_loop(job);
  user_admit(job->scheduler, user);
  if (job->on_loop && job->admitted) job_run_on_loop(job);
  job->on_loop = false;
  return true;
}

struct job *job_submit(struct tenant *tenant, const struct submission *submission,
                       job_listener *listener, void *owner) {
  struct job *job = job_create(tenant, submission);
  if (!job) return NULL;
  job->listener = listener;
  job->owner = owner;
  struct failure *failure = &job->outcome.failure;
  bool valid =
      options_check(&job->submission.options, job->scheduler->settings, &job->order, failure);
  job->order.source.reserve = window_share_take;
  job->order.source.context = job;

  scheduler_lock(job->scheduler);
  if (!valid || !job_enqueue(job, failure)) {
    job->outcome.ending = ENDED_FAILED;
    job->phase = JOB_CLOSING;
  }
  job_review(job);
  scheduler_unlock(job->scheduler);
  return job;
}

void job_stop(struct job *job, enum ending ending, const struct failure *failure) {
  scheduler_lock(job->scheduler);
  if (!job->stopping) {
    job->stopping = ending;
    job->why_stopping = *failure;
  }
  if (job->phase == JOB_QUEUED) job_leave_queue(job, JOB_STAGING);
  if (job->phase == JOB_SIZED) job->phase = JOB_STAGING;
  if (job->phase == JOB_SWEEPING) job->sweep.halted = true;
  job_review(job);
  scheduler_unlock(job->scheduler);
}

bool job_fed(struct job *job, uint64_t written, bool ended) {
  struct feed *feed = &job->feed;
  scheduler_lock(job->scheduler);
  bool valid = job->submission.kind == INPUT_FEED && !feed->ended && written >= feed->written &&
               written - feed->taken <= feed->size;
  if (valid) {
    feed->written = written;
    feed->ended = ended;
    job_end_starving(job);
  }
  scheduler_unlock(job->scheduler);
  return valid;
}

bool job_supply(struct job *job, struct supply supply) {
  scheduler_lock(job->scheduler);
  bool is_awaited = job->phase == JOB_SIZED, valid = is_awaited || job->stopping;
  if (is_awaited) {
    job->submission.output = (struct supply){buffer_hold(supply.data), buffer_hold(supply.values)};
    job->phase = JOB_STAGING;
    job_review(job);
  }
  scheduler_unlock(job->scheduler);
  return valid;
}

bool jobs_release_slots(struct tenant *tenant, const uint64_t *ids, size_t count) {
  bool valid = true;
  scheduler_lock(tenant->scheduler);
  for (size_t i = 0; valid && i < count; i++) {
    struct slot *slot = ring_find(&tenant->ring, ids[i]);
    valid = slot != NULL;
    if (valid) share_release(tenant->scheduler, slot);
  }
  scheduler_unlock(tenant->scheduler);
  return valid;
}
