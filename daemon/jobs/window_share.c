#include "daemon/jobs/window_share.h"

#include "daemon/jobs/state.h"

static void job_stop_waiting(struct job *job) {
  if (job->awaits_window) TAILQ_REMOVE(&job->work.tenant->user->window_queue, job, queue_link);
  job->awaits_window = false;
}

void window_share_give_back(struct job *job) {
  struct user *user = job->work.tenant->user;
  job_stop_waiting(job);
  if (job->window_size == 0) return;
  user->windows -= job->window_size;
  job->window_size = 0;
  for (struct job *waiter; (waiter = TAILQ_FIRST(&user->window_queue));) {
    job_stop_waiting(waiter);
    job_end_starving(waiter);
  }
}

// A job that needs more gives up what it has first, so that two such jobs never wait for each
// other.
bool window_share_take(void *context, uint64_t size) {
  struct job *job = context;
  if (size <= MIB && job->window_size == 0) {
    job->source_size = size;
    return true;
  }
  struct user *user = job->work.tenant->user;
  scheduler_lock(job->scheduler);
  window_share_give_back(job);
  job->awaits_window = size > job->source_size && user->windows > 0 &&
                       user->windows + size > job->scheduler->budget.limit / 3;
  bool granted = !job->awaits_window;
  if (granted) {
    user->windows += size;
    job->window_size = job->source_size = size;
  } else {
    TAILQ_INSERT_TAIL(&user->window_queue, job, queue_link);
  }
  scheduler_unlock(job->scheduler);
  return granted;
}
