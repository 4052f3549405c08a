// Count first: what the count of each chunk learnt, kept for the sweep that writes it.
//
// Each memo is touched by its own chunk's task alone. Chunks past the last are counted again.
#pragma once

#include "daemon/jobs/task.h"

struct memo {
  struct window window;
  struct tally tally;
  struct plan *plan;
};

bool memos_create(struct job *job, struct failure *failure);
void memos_destroy(struct job *job);

// Where the count of this task's chunk is kept, or NULL.
struct memo *memo_of(const struct job *job, const struct task *task);

// The memo of exactly the task's window, or NULL.
const struct memo *memo_recall(const struct job *job, const struct task *task);

// Sets the task's summary from the carry that its count ended with, if there was one.
bool memo_recall_summary(const struct job *job, struct task *task);
