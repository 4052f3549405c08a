#include "daemon/devices/gpus.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "daemon/base/basics.h"

struct gpus {
  const struct settings *settings;
  atomic_size_t count;  // without --gpu it is 1, until the driver has said how many there are
  atomic_size_t picks;
  struct gpu *cards[MOST_GPUS];
};

struct gpus *gpus_create(const struct settings *settings) {
  struct gpus *gpus = calloc(1, sizeof *gpus);
  if (!gpus) return NULL;
  const struct gpu_list *named = &settings->gpus;
  gpus->settings = settings;
  gpus->count = larger(named->count, 1);
  for (size_t i = 0; i < (named->count ? named->count : MOST_GPUS); i++) {
    gpus->cards[i] = gpu_create(settings, i, named->count ? named->devices[i] : (int)i);
    if (!gpus->cards[i]) {
      gpus_destroy(gpus);
      return NULL;
    }
  }
  return gpus;
}

void gpus_destroy(struct gpus *gpus) {
  if (!gpus) return;
  for (size_t i = 0; i < MOST_GPUS; i++) gpu_destroy(gpus->cards[i]);
  free(gpus);
}

// The first card is tried before the rest are counted, since that is what starts the driver.
static bool gpus_open_one(struct gpus *gpus, size_t index, struct failure *failure) {
  bool is_open = gpu_open(gpus->cards[index], failure);
  if (index == 0 && gpus->settings->gpus.count == 0 && !gpus->settings->no_gpu) {
    gpus->count = clamp(engine_cuda_count(), gpus->count, MOST_GPUS);
  }
  return is_open;
}

void gpus_open_all(struct gpus *gpus) {
  struct failure ignored;
  for (size_t i = 0; i < gpus->count; i++) gpus_open_one(gpus, i, &ignored);
}

// Each search starts one further on, so that jobs that come together do not all take one card.
static struct gpu *gpus_least_busy(struct gpus *gpus) {
  struct gpu *best = NULL;
  size_t least = SIZE_MAX, first = gpus->picks++, count = gpus->count;
  for (size_t i = 0; i < count; i++) {
    struct gpu *gpu = gpus->cards[(first + i) % count];
    size_t load = gpu_state(gpu, NULL) == GPU_READY ? gpu_load(gpu) : SIZE_MAX;
    if (load < least) best = gpu;
    least = smaller(least, load);
  }
  return best;
}

struct gpu *gpus_pick(struct gpus *gpus, struct failure *failure) {
  struct gpu *gpu = gpus_least_busy(gpus);
  struct failure why = {0}, ignored;
  for (size_t i = 0; !gpu && i < gpus->count; i++) {
    if (gpus_open_one(gpus, i, i == 0 ? &why : &ignored)) gpu = gpus->cards[i];
  }
  if (!gpu) *failure = why;
  return gpu;
}

bool gpus_have_stale_lane(struct gpus *gpus, uint64_t before) {
  for (size_t i = 0; i < gpus->count; i++) {
    if (gpu_has_stale_lane(gpus->cards[i], before)) return true;
  }
  return false;
}

void gpus_trim(struct gpus *gpus, uint64_t before) {
  for (size_t i = 0; i < gpus->count; i++) gpu_trim(gpus->cards[i], before);
}

struct gpu_survey gpus_survey(struct gpus *gpus) {
  struct gpu_survey survey = {0};
  for (size_t i = 0; i < gpus->count; i++) {
    struct failure detail;
    enum gpu_state state = gpu_state(gpus->cards[i], &detail);
    if (i == 0 || (state == GPU_READY && survey.ready == 0)) {
      survey.state = state;
      survey.detail = detail;
    }
    survey.ready += state == GPU_READY;
    survey.absent += state == GPU_ABSENT;
  }
  return survey;
}
