// The operators that need no carry: the summary of a range, and the one that does nothing.
#include "daemon/operators/operators.h"

static void summary_open(struct job_operator *op) {
  struct summary *summary = &op->findings->summary;
  summary->begin = summary->end = op->setup->range_begin;
  for (uint32_t state = 0; state < op->setup->programs->program->state_count; state++) {
    summary->from[state] = (struct effect){.next = state};
  }
}

static enum progress summary_run(struct chunk_operator *op, struct task *task) {
  const struct runnable *main = job_operator_of(op)->setup->programs;
  bool ran = task->is_end || task_summarize(task, main, task->begin, task->end, task->state);
  return ran ? PROGRESS_DONE : PROGRESS_FAILED;
}

static void summary_retire(struct chunk_operator *op, const struct task *task) {
  struct job_operator *own = job_operator_of(op);
  if (task->is_end || task_has_failed(task)) return;
  summary_extend(&own->findings->summary, task->state, own->setup->programs->program->state_count);
}

const struct operator_kind operator_summary = {
    .type = {sizeof(struct summary), summary_run, .retire = summary_retire, .is_stateless = true},
    .size = sizeof(struct job_operator),
    .open = summary_open,
};

static enum progress idle_run(struct chunk_operator *op, struct task *task) {
  (void)op;
  (void)task;
  return PROGRESS_DONE;
}

const struct operator_kind operator_idle = {
    .type = {.run = idle_run, .is_stateless = true},
    .size = sizeof(struct job_operator),
};
