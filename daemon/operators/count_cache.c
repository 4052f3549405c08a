#include "daemon/operators/count_cache.h"

#include <string.h>

// Bounds the memory of plans, whatever the input's size. It covers 16 GiB on the GPU.
enum { MOST_ENTRIES = 4096 };
#define LEAST_USUAL_CHUNK (64 * KIB)

struct count_cache {
  struct gpu *gpu;
  struct charge charge;
  size_t count;
  struct counted entries[];
};

enum progress count_cache_create(struct count_cache **cache, uint64_t input_size, struct gpu *gpu,
                                 struct holder *holder, struct failure *failure) {
  size_t count = smaller(input_size / LEAST_USUAL_CHUNK + 8, MOST_ENTRIES);
  size_t size = sizeof **cache + count * sizeof(struct counted);
  struct charge charge = holder_charge(holder);
  if (!charge_try(&charge, size, PRIORITY_BULK)) return PROGRESS_BLOCKED;
  *cache = allocate(size, failure);
  if (!*cache) {
    charge_refund(&charge);
    return PROGRESS_FAILED;
  }
  **cache = (struct count_cache){gpu, charge, count};
  return PROGRESS_DONE;
}

void count_cache_destroy(struct count_cache *cache) {
  if (!cache) return;
  for (size_t i = 0; i < cache->count; i++) plan_free(cache->entries[i].plan);
  if (cache->gpu) gpu_note_freed(cache->gpu);
  charge_refund(&cache->charge);
  free(cache);
}

struct counted *count_cache_entry(struct count_cache *cache, const struct task *task) {
  return cache && !task->is_end && task->number < cache->count ? &cache->entries[task->number]
                                                               : NULL;
}

static bool entry_spans(const struct counted *entry, uint64_t begin, uint64_t end) {
  return entry && begin < end && entry->span.from.position == begin && entry->span.end == end;
}

const struct counted *count_cache_recall(struct count_cache *cache, const struct task *task) {
  const struct counted *entry = count_cache_entry(cache, task);
  const struct carry *from = &task->span.from;
  if (!entry_spans(entry, from->position, task->span.end)) return NULL;
  // The padding behind the last member may differ.
  size_t size = offsetof(struct carry, blank_lines) + sizeof from->blank_lines;
  return memcmp(&entry->span.from, from, size) == 0 ? entry : NULL;
}

const struct carry *count_cache_exit(struct count_cache *cache, const struct task *task) {
  const struct counted *entry = count_cache_entry(cache, task);
  return entry_spans(entry, task->begin, task->end) && !entry->tally.failed ? &entry->tally.carry
                                                                            : NULL;
}
