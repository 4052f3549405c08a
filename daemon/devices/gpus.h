// The GPUs that the daemon may use, and which of them a job gets.
//
// Only gpus_survey and gpus_have_stale_lane are fit for the loop thread.
#pragma once

#include "daemon/devices/gpu.h"

struct gpus;

struct gpus *gpus_create(const struct settings *settings);
void gpus_destroy(struct gpus *gpus);

// Opens each that is not open yet. Why one will not open shows in the log and the status.
void gpus_open_all(struct gpus *gpus);

// The least busy of those that are open, or else the first that will open.
struct gpu *gpus_pick(struct gpus *gpus, struct failure *failure);

// As their namesakes in gpu.h, for all cards.
bool gpus_have_stale_lane(struct gpus *gpus, uint64_t before);
void gpus_trim(struct gpus *gpus, uint64_t before);

struct gpu_survey {
  size_t ready, absent;
  enum gpu_state state;   // GPU_READY if any is, else the first one's
  struct failure detail;  // its message is a ready card's name, or why the first is absent
};

struct gpu_survey gpus_survey(struct gpus *gpus);
