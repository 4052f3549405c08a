#include "daemon/devices/gpu.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/base/basics.h"
#include "daemon/base/log.h"

#define RETRY_INTERVAL (30 * SECOND)

// Any upload is long over by then.
#define LONGEST_PARKING SECOND

struct idle_lane {
  struct sized_lane sized;
  uint64_t since;
  bool is_fresh;  // no job has used the GPU since it was opened, so a trim would gain nothing
};

struct gpu {
  const struct settings *settings;
  size_t index;
  int device;
  pthread_mutex_t lock;  // never held across a call to the engine
  pthread_cond_t changed;
  enum gpu_state state;
  struct engine *engine;
  struct failure why_absent;
  uint64_t tried_at;
  struct inflating inflating;

  atomic_uint waiters;
  size_t lane_count;  // idle, taken, or being opened
  size_t parked_count;
  LIST_HEAD(, parking) parked;
  size_t idle_count;
  struct idle_lane idle[];  // the last in is the first out, so the stalest is at 0
};

bool sized_lane_fit(struct sized_lane *sized, struct engine *engine, size_t chunk_size,
                    struct failure *failure) {
  if (sized->lane && sized->chunk_size >= chunk_size) return true;
  struct lane *lane = lane_open(engine, chunk_size, failure);
  if (!lane) return false;
  sized_lane_close(sized);
  *sized = (struct sized_lane){lane, chunk_size};
  return true;
}

void sized_lane_close(struct sized_lane *sized) {
  if (sized->lane) lane_close(sized->lane);
  sized->lane = NULL;
}

struct gpu *gpu_create(const struct settings *settings, size_t index, int device) {
  struct gpu *gpu = calloc(1, sizeof *gpu + settings->gpu_lanes * sizeof gpu->idle[0]);
  if (!gpu) return NULL;
  gpu->settings = settings;
  gpu->index = index;
  gpu->device = device;
  inflating_init(&gpu->inflating, device);
  pthread_mutex_init(&gpu->lock, NULL);
  pthread_cond_init(&gpu->changed, NULL);
  return gpu;
}

void gpu_destroy(struct gpu *gpu) {
  if (!gpu) return;
  for (size_t i = 0; i < gpu->idle_count; i++) sized_lane_close(&gpu->idle[i].sized);
  if (gpu->engine) engine_close(gpu->engine);
  inflating_destroy(&gpu->inflating);
  pthread_cond_destroy(&gpu->changed);
  pthread_mutex_destroy(&gpu->lock);
  free(gpu);
}

static struct engine *open_with_lane(const struct gpu *gpu, struct sized_lane *lane,
                                     struct failure *failure) {
  const struct settings *settings = gpu->settings;
  if (settings->no_gpu) {
    fail(failure, FAILURE_UNAVAILABLE, "cleaved runs with --no-gpu");
    return NULL;
  }
  if (settings->gpus.count == 0 && engine_cuda_is_exclusive(gpu->device)) {
    fail(failure, FAILURE_UNAVAILABLE,
         "card %d serves one process at a time; cleaved --gpu takes it anyway", gpu->device);
    return NULL;
  }
  struct engine *engine = engine_open_cuda(gpu->device, failure);
  if (!engine || sized_lane_fit(lane, engine, settings->gpu_chunk_size, failure)) return engine;
  engine_close(engine);
  return NULL;
}

// Drops the lock meanwhile.
static void gpu_try(struct gpu *gpu) {
  bool is_first = gpu->state == GPU_UNTRIED;
  gpu->state = GPU_OPENING;
  pthread_mutex_unlock(&gpu->lock);

  struct failure failure = {0};
  struct sized_lane lane = {0};
  struct engine *engine = open_with_lane(gpu, &lane, &failure);
  if (!settings_are_private(gpu->settings)) {
    if (engine) log_line("GPU %d is ready: %s", gpu->device, engine_hardware(engine));
    if (!engine && is_first) log_line("serving without GPU %d: %s", gpu->device, failure.message);
  }

  pthread_mutex_lock(&gpu->lock);
  gpu->engine = engine;
  gpu->state = engine ? GPU_READY : GPU_ABSENT;
  gpu->why_absent = failure;
  gpu->why_absent.kind = FAILURE_UNAVAILABLE;
  gpu->tried_at = clock_now();
  gpu->idle[0] = (struct idle_lane){lane, gpu->tried_at, true};
  gpu->idle_count = gpu->lane_count = engine ? 1 : 0;
  pthread_cond_broadcast(&gpu->changed);
}

static bool gpu_is_worth_trying(const struct gpu *gpu) {
  return gpu->state == GPU_UNTRIED ||
         (gpu->state == GPU_ABSENT && clock_now() - gpu->tried_at > RETRY_INTERVAL);
}

bool gpu_open(struct gpu *gpu, struct failure *failure) {
  pthread_mutex_lock(&gpu->lock);
  while (gpu->state == GPU_OPENING) pthread_cond_wait(&gpu->changed, &gpu->lock);
  if (gpu_is_worth_trying(gpu)) gpu_try(gpu);
  bool is_open = gpu->engine != NULL;
  if (!is_open) *failure = gpu->why_absent;
  pthread_mutex_unlock(&gpu->lock);
  return is_open;
}

struct engine *gpu_engine(const struct gpu *gpu) {
  return gpu ? gpu->engine : NULL;
}

size_t gpu_index(const struct gpu *gpu) {
  return gpu->index;
}

struct inflating *gpu_inflating(struct gpu *gpu) {
  return &gpu->inflating;
}

size_t gpu_load(struct gpu *gpu) {
  pthread_mutex_lock(&gpu->lock);
  size_t load = gpu->lane_count - gpu->idle_count + gpu->waiters;
  pthread_mutex_unlock(&gpu->lock);
  return load;
}

enum gpu_state gpu_state(struct gpu *gpu, struct failure *detail) {
  pthread_mutex_lock(&gpu->lock);
  enum gpu_state state = gpu->state;
  if (detail) *detail = gpu->why_absent;
  if (detail && gpu->engine) {
    snprintf(detail->message, sizeof detail->message, "%s", engine_hardware(gpu->engine));
  }
  pthread_mutex_unlock(&gpu->lock);
  return state;
}

// An idle lane, or else one that is still to be opened.
static struct sized_lane gpu_wait_for_lane(struct gpu *gpu, bool may_open) {
  struct sized_lane lane = {0};
  pthread_mutex_lock(&gpu->lock);
  while (gpu->idle_count == 0 && !(may_open && gpu->lane_count < gpu->settings->gpu_lanes)) {
    gpu->waiters++;
    pthread_cond_wait(&gpu->changed, &gpu->lock);
    gpu->waiters--;
  }
  if (gpu->idle_count > 0) {
    lane = gpu->idle[--gpu->idle_count].sized;
  } else {
    gpu->lane_count++;
  }
  pthread_mutex_unlock(&gpu->lock);
  return lane;
}

bool gpu_take_lane(struct gpu *gpu, size_t chunk_size, struct sized_lane *lane,
                   struct failure *failure) {
  chunk_size = larger(chunk_size, gpu->settings->gpu_chunk_size);
  // A GPU with no room for one more lane still has those that it had.
  for (bool may_open = true;; may_open = false) {
    struct failure why = {0};
    *lane = gpu_wait_for_lane(gpu, may_open);
    if (sized_lane_fit(lane, gpu->engine, chunk_size, &why)) return true;
    bool is_final = lane->lane || why.kind == FAILURE_DEVICE_LOST;
    gpu_give_lane(gpu, *lane);
    lane->lane = NULL;
    if (is_final) {
      *failure = why;
      return false;
    }
  }
}

static void gpu_shelve_lane(struct gpu *gpu, struct sized_lane lane, bool is_fresh) {
  pthread_mutex_lock(&gpu->lock);
  if (lane.lane) {
    gpu->idle[gpu->idle_count++] = (struct idle_lane){lane, clock_now(), is_fresh};
  } else {
    gpu->lane_count--;
  }
  pthread_cond_signal(&gpu->changed);
  pthread_mutex_unlock(&gpu->lock);
}

void gpu_give_lane(struct gpu *gpu, struct sized_lane lane) {
  gpu_shelve_lane(gpu, lane, false);
}

// An idle lane shows that workers still have one, even on a card with no room for more.
bool gpu_park_lane(struct gpu *gpu, struct parking *parking, struct sized_lane lane) {
  pthread_mutex_lock(&gpu->lock);
  bool can_spare = gpu->idle_count > 0 && gpu->parked_count < gpu->lane_count / 2;
  if (can_spare) {
    *parking = (struct parking){.sized = lane, .since = clock_now()};
    LIST_INSERT_HEAD(&gpu->parked, parking, link);
    gpu->parked_count++;
  }
  pthread_mutex_unlock(&gpu->lock);
  return can_spare;
}

// This and the next two are called with the lock held.
static struct sized_lane parking_take_lane(struct gpu *gpu, struct parking *parking) {
  struct sized_lane lane = parking ? parking->sized : (struct sized_lane){0};
  if (!lane.lane) return lane;
  LIST_REMOVE(parking, link);
  gpu->parked_count--;
  parking->sized.lane = NULL;
  return lane;
}

static struct parking *gpu_stale_parking(const struct gpu *gpu) {
  struct parking *parking = LIST_FIRST(&gpu->parked);
  while (parking && clock_now() - parking->since < LONGEST_PARKING)
    parking = LIST_NEXT(parking, link);
  return parking;
}

static bool first_lane_is_stale(const struct gpu *gpu, uint64_t before) {
  return gpu->idle_count > 0 && gpu->idle[0].since < before &&
         (gpu->idle_count > 1 || !gpu->idle[0].is_fresh);
}

struct sized_lane gpu_unpark_lane(struct gpu *gpu, struct parking *parking) {
  pthread_mutex_lock(&gpu->lock);
  struct sized_lane lane = parking_take_lane(gpu, parking);
  pthread_mutex_unlock(&gpu->lock);
  return lane;
}

static void gpu_take_back_parked(struct gpu *gpu) {
  for (;;) {
    pthread_mutex_lock(&gpu->lock);
    struct sized_lane lane = parking_take_lane(gpu, gpu_stale_parking(gpu));
    pthread_mutex_unlock(&gpu->lock);
    if (!lane.lane) return;
    lane_unload(lane.lane);
    gpu_give_lane(gpu, lane);
  }
}

bool gpu_has_stale_lane(struct gpu *gpu, uint64_t before) {
  pthread_mutex_lock(&gpu->lock);
  bool is_stale = first_lane_is_stale(gpu, before) || gpu_stale_parking(gpu);
  pthread_mutex_unlock(&gpu->lock);
  return is_stale;
}

// Its lane is NULL if none is stale.
static struct sized_lane gpu_take_stale_lane(struct gpu *gpu, uint64_t before, bool *is_last) {
  struct sized_lane lane = {0};
  pthread_mutex_lock(&gpu->lock);
  if (first_lane_is_stale(gpu, before)) {
    lane = gpu->idle[0].sized;
    memmove(gpu->idle, gpu->idle + 1, --gpu->idle_count * sizeof gpu->idle[0]);
  }
  *is_last = gpu->idle_count == 0;
  pthread_mutex_unlock(&gpu->lock);
  return lane;
}

// The last lane goes only once a new one is open, since others may have filled the card meanwhile.
void gpu_trim(struct gpu *gpu, uint64_t before) {
  bool is_last;
  gpu_take_back_parked(gpu);
  for (struct sized_lane old; (old = gpu_take_stale_lane(gpu, before, &is_last)).lane;) {
    struct sized_lane fresh = {0};
    struct failure ignored;
    if (is_last && !sized_lane_fit(&fresh, gpu->engine, gpu->settings->gpu_chunk_size, &ignored)) {
      gpu_give_lane(gpu, old);
      return;
    }
    sized_lane_close(&old);
    engine_trim(gpu->engine);
    gpu_shelve_lane(gpu, fresh, true);
  }
}

void gpu_note_freed(struct gpu *gpu) {
  pthread_mutex_lock(&gpu->lock);
  if (gpu->idle_count > 0) gpu->idle[0].is_fresh = false;
  pthread_mutex_unlock(&gpu->lock);
}

bool gpu_is_contended(const struct gpu *gpu) {
  return gpu && gpu->waiters > 0;
}

bool gpu_copy(struct gpu *gpu, void *to, const void *from, size_t size, struct failure *failure) {
  struct sized_lane lane;
  if (!gpu_take_lane(gpu, 0, &lane, failure)) return false;
  bool copied = lane_copy(lane.lane, to, from, size, failure);
  gpu_give_lane(gpu, lane);
  return copied;
}
