// What the stages share. Each runs on one worker, without the lock.
#pragma once

#include "daemon/jobs/state.h"

enum step stage_open(struct job *job, struct worker *worker);    // the first
enum step stage_reopen(struct job *job, struct worker *worker);  // once buffers are supplied
enum step stage_finish(struct job *job, struct worker *worker);
enum step stage_finish_summary(struct job *job, struct worker *worker);

// Frees all that the stages made, but for what the loop thread has still to read.
void stages_close(struct job *job);

// Ties a stored summary or carry to the options and the head that it was made with.
uint64_t job_fingerprint(const struct job *job);

static inline enum step stage_go(struct job *job, stage *next) {
  job->stage = next;
  return STEP_NEXT;
}

// The outcome's failure has been filled in.
static inline enum step stage_fail(struct job *job) {
  job->outcome.ending = ENDED_FAILED;
  return STEP_CLOSE;
}

static inline enum step stage_fail_as_sweep(struct job *job) {
  job->outcome.failure = job->sweep.failure;
  return stage_fail(job);
}

// Has a worker go on with a job that the loop thread began.
static inline enum step stage_leave_loop(struct job *job) {
  job->on_loop = false;
  return STEP_YIELD;
}
