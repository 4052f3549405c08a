#include "daemon/jobs/memo.h"

#include <stdlib.h>
#include <string.h>

#include "daemon/jobs/state.h"

// Bounds the memory of plans, whatever the input's size. It covers 16 GiB on the GPU.
enum { MOST_MEMOS = 4096 };

struct memos {
  struct gpu *gpu;  // that holds the plans, or NULL
  size_t count;
  struct memo each[];
};

bool memos_create(struct job *job, struct failure *failure) {
  size_t count = smaller(job->head->size / job->sweep.chunk_size + 2, MOST_MEMOS);
  job->memos = calloc(1, sizeof *job->memos + count * sizeof(struct memo));
  if (!job->memos) return fail_memory(failure);
  job->memos->gpu = job->gpu;
  job->memos->count = count;
  return true;
}

void memos_destroy(struct job *job) {
  for (size_t i = 0; job->memos && i < job->memos->count; i++) {
    if (job->memos->each[i].plan) plan_free(job->memos->each[i].plan);
  }
  if (job->memos && job->memos->gpu) gpu_note_freed(job->memos->gpu);
  free(job->memos);
  job->memos = NULL;
}

struct memo *memo_of(const struct job *job, const struct task *task) {
  return job->memos && task->number < job->memos->count ? &job->memos->each[task->number] : NULL;
}

static bool memo_spans(const struct memo *memo, uint64_t begin, uint64_t end) {
  return memo && begin < end && memo->window.from.position == begin && memo->window.end == end;
}

const struct memo *memo_recall(const struct job *job, const struct task *task) {
  const struct memo *memo = memo_of(job, task);
  struct carry from = task->window.from;
  if (!memo_spans(memo, from.position, task->window.end)) return NULL;
  return memcmp(&memo->window.from, &from, sizeof from) == 0 ? memo : NULL;
}

bool memo_recall_summary(const struct job *job, struct task *task) {
  const struct memo *memo = memo_of(job, task);
  if (!memo_spans(memo, task->begin, task->end) || memo->tally.failed) return false;
  struct effect effect = {memo->tally.carry.counter, memo->tally.carry.state, .resets = true};
  task->summary.begin = task->begin;
  task->summary.end = task->end;
  for (uint32_t state = 0; state < job->wanted.program->state_count; state++) {
    task->summary.from[state] = effect;
  }
  return true;
}
