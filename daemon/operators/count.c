// Counts what a program would write.
#include "daemon/operators/edge.h"

static bool count_span(const struct operator_setup *setup, struct task *task) {
  struct counted *entry = count_cache_entry(setup->counts, task);
  struct tally tally;
  if (!task_count(task, setup->programs, task->span, entry ? &entry->plan : NULL, &tally))
    return false;
  if (entry) *entry = (struct counted){task->span, tally, entry->plan};
  task_note_run(task, &tally);
  return true;
}

static enum progress count_run(struct chunk_operator *op, struct task *task) {
  const struct operator_setup *setup = job_operator_of(op)->setup;
  enum progress progress = task_find_span(task, NULL);
  if (progress != PROGRESS_DONE) return progress;
  struct edge_output edge;
  if (!edge_find(task, setup->programs->program, &edge)) return PROGRESS_FAILED;
  edge_put(&edge, NULL, task);
  if (task_has_more_to_run(task) && !count_span(setup, task)) return PROGRESS_FAILED;
  edge = edge_closing(task, setup->layout);
  edge_put(&edge, NULL, task);
  return PROGRESS_DONE;
}

const struct operator_kind operator_count = {
    .type = {.run = count_run},
    .size = sizeof(struct job_operator),
};
