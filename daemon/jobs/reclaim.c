#include "daemon/jobs/reclaim.h"

#include "daemon/jobs/chore.h"

// Long enough that a client with a steady run of jobs pins its ring only once.
enum { IDLE_TICKS = 10 };

// Memory that was last used before this tick is given back.
static uint64_t oldest_tick_kept(const struct scheduler *scheduler) {
  uint64_t ticks = budget_is_tight(&scheduler->budget) ? 1 : IDLE_TICKS;
  return scheduler->tick - smaller(scheduler->tick, ticks);
}

// GPU memory is not in the budget, so a tight one does not hurry it.
static uint64_t oldest_time_kept(void) {
  uint64_t now = clock_now();
  return now - smaller(now, IDLE_TICKS * SECOND);
}

static void trim_gpus(void *gpus) {
  gpus_trim(gpus, oldest_time_kept());
}

static void destroy_pages(void *list) {
  pages_destroy_all(list);
}

static void destroy_segments(void *list) {
  segment_destroy_all(list);
}

void reclaim_tick(struct scheduler *scheduler) {
  struct pages *list = NULL;
  scheduler_lock(scheduler);
  scheduler->tick++;
  uint64_t tick = oldest_tick_kept(scheduler);
  page_pool_trim(&scheduler->cpu_pages, tick, &scheduler->budget, &list);
  page_pool_trim(&scheduler->gpu_pages, tick, &scheduler->budget, &list);
  scheduler_unlock(scheduler);
  if (list) chore_call(scheduler, destroy_pages, list);
  if (gpus_have_stale_lane(scheduler->gpus, oldest_time_kept())) {
    chore_call(scheduler, trim_gpus, scheduler->gpus);
  }
}

struct segment *reclaim_ring(struct tenant *tenant) {
  struct scheduler *scheduler = tenant->scheduler;
  scheduler_lock(scheduler);
  struct segment *list = ring_trim(&tenant->ring, oldest_tick_kept(scheduler), &scheduler->budget);
  scheduler_unlock(scheduler);
  return list;
}

void reclaim_segments(struct scheduler *scheduler, struct segment *list) {
  if (list) chore_call(scheduler, destroy_segments, list);
}
