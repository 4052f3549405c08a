// A client's jobs with a deadline are listed in its order, the earliest first.
#include "client/lib/deadline.h"

#include <sys/param.h>

#include "client/lib/job.h"

static const uint64_t CENTURY_MS = 100ULL * 365 * 24 * 3600 * 1000;

int64_t deadline_in(uint64_t ms) {
  if (ms == 0 || ms > CENTURY_MS) return 0;
  return clock_now_ns() + (int64_t)ms * NANOSECONDS_PER_MS;
}

void deadline_set(struct cleave_job *job, int64_t deadline_ns) {
  if (deadline_ns == 0) return;
  job->deadline_ns = deadline_ns;
  struct job_list *list = &job->client->timed_jobs;
  struct cleave_job *earlier = TAILQ_LAST(list, job_list);
  while (earlier && earlier->deadline_ns > deadline_ns) {
    earlier = TAILQ_PREV(earlier, job_list, in_timed);
  }
  if (earlier) {
    TAILQ_INSERT_AFTER(list, earlier, job, in_timed);
  } else {
    TAILQ_INSERT_HEAD(list, job, in_timed);
  }
}

void deadline_clear(struct cleave_job *job) {
  if (job->deadline_ns) TAILQ_REMOVE(&job->client->timed_jobs, job, in_timed);
  job->deadline_ns = 0;
}

int64_t deadlines_due(const struct cleave_client *client) {
  const struct cleave_job *first = TAILQ_FIRST(&client->timed_jobs);
  if (!first) return 0;
  int64_t silent_since = MAX(first->deadline_ns, client->heard_ns);
  return silent_since + (int64_t)DEADLINE_GRACE_MS * NANOSECONDS_PER_MS;
}

void deadlines_expire(struct cleave_client *client, int64_t now_ns) {
  while (!TAILQ_EMPTY(&client->timed_jobs) && deadlines_due(client) <= now_ns) {
    struct cleave_job *job = TAILQ_FIRST(&client->timed_jobs);
    struct cleave_error late;
    error_set(&late, CLEAVE_ERROR_DEADLINE,
              "the job passed its deadline, and the daemon does not answer");
    job_abandon(job, &late);
    job_end(job, &late);
  }
}
