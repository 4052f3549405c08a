// Count first: what the count of each chunk learnt, kept for the pass that writes it.
//
// Each entry is touched by its own chunk's task alone. Chunks past the last are counted again.
#pragma once

#include "daemon/pass/task.h"

struct counted {
  struct span span;
  struct tally tally;
  struct plan *plan;
};

struct count_cache;

// `gpu` is the one that will hold the plans, or NULL.
enum progress count_cache_create(struct count_cache **cache, uint64_t input_size, struct gpu *gpu,
                                 struct holder *holder, struct failure *failure);
void count_cache_destroy(struct count_cache *cache);

// Where the count of this task's chunk is kept, or NULL. The cache may be NULL too.
struct counted *count_cache_entry(struct count_cache *cache, const struct task *task);

// That entry, if it is of exactly the task's span.
const struct counted *count_cache_recall(struct count_cache *cache, const struct task *task);

// The carry at the chunk's end, if it was counted whole.
const struct carry *count_cache_exit(struct count_cache *cache, const struct task *task);
