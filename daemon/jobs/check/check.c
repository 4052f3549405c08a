#include "daemon/jobs/check/check.h"

#include <inttypes.h>

#include "daemon/jobs/state.h"

// Returns false if the task must park. Only a long seam is worth keeping a lane and a worker for.
static bool round_await_joint(struct stint *stint) {
  struct task *task = stint->task;
  if (!stint_is_short(stint, round_seam_end(&task->round) - task->round.begin)) {
    return stint_await(stint, &task->place_gate);
  }
  stint_unload(stint);
  task->awaited = &task->place_gate;
  return task->place_gate;
}

static void task_pass_joint(struct stint *stint) {
  struct job *job = stint->job;
  scheduler_lock(job->scheduler);
  stint->task->measured = true;
  sweep_pass_place(&job->sweep);
  job_review(job);
  scheduler_unlock(job->scheduler);
}

static void task_stop_at_record(const struct job *job, struct task *task) {
  const struct round *round = &task->round;
  uint64_t start = round->spans.marks[2 * round->count];
  task->yield.culprit = (struct flaw){start, round->stop_reason};
  if (round->stop_reason) {
    fail(&task->failure, FAILURE_INPUT, "the record that starts at byte %" PRIu64 " is bad: %s",
         start, fault_name(round->stop_reason));
  } else {
    fail(&task->failure, FAILURE_LIMIT,
         "the record that starts at byte %" PRIu64 " is longer than --max-record-size (%" PRIu64
         " bytes)",
         start, job->order.source.max_record_size);
  }
}

// The tally gets the marks that an unchecked job would have made for the records that are counted.
static void round_close(struct job *job, struct task *task) {
  struct round *round = &task->round;
  enum result result = job->order.result;
  uint64_t counted = result == RESULT_CHECK ? round->count : round->count - round->bad_count;
  round->tally.marks = result == RESULT_SPANS ? 2 * counted : counted;
  if (round->stops) {
    round->tally.failed = false;
    task_stop_at_record(job, task);
  }
  task_note_run(task, &round->tally);
  task->yield.bad_count += round->bad_count;
  held_release(&job->checking, &round->held);
  *round = (struct round){0};
}

enum task_state check_task(struct stint *stint) {
  struct task *task = stint->task;
  struct round *round = &task->round;
  do {
    if (round->phase == ROUND_NEW) {
      if (!round_survey(stint)) return TASK_DONE;
      round->phase = ROUND_SURVEYED;
    }
    if (round->phase == ROUND_SURVEYED) {
      if (!round_await_joint(stint)) return TASK_WAITING;
      if (!round_join(stint)) return TASK_DONE;
      if (round->end == task->window.end && !round->tally.failed) task_pass_joint(stint);
      round_judge(stint->job, round);
      round->phase = ROUND_JUDGED;
    }
    if (!round_sift(stint)) return task_has_failed(task) ? TASK_DONE : TASK_CRAMPED;
    round_close(stint->job, task);
  } while (task_has_more_to_run(task));
  return TASK_DONE;
}
