// One GPU: its engine, opened when it is first wanted, and the lanes that workers share.
//
// It has locks of its own. Only gpu_state, gpu_has_stale_lane and gpu_is_contended are fit for the
// loop thread.
#pragma once

#include <sys/queue.h>

#include "daemon/base/settings.h"
#include "daemon/devices/inflating.h"
#include "kernels/engine.h"

enum gpu_state { GPU_UNTRIED, GPU_OPENING, GPU_READY, GPU_ABSENT };

// A lane that is opened again when it meets a larger chunk than it was made for.
struct sized_lane {
  struct lane *lane;
  size_t chunk_size;
};

bool sized_lane_fit(struct sized_lane *sized, struct engine *engine, size_t chunk_size,
                    struct failure *failure);
void sized_lane_close(struct sized_lane *sized);

struct gpu;

// `index` is its place among the daemon's GPUs, and `device` its number in CUDA.
struct gpu *gpu_create(const struct settings *settings, size_t index, int device);
void gpu_destroy(struct gpu *gpu);

// Opens its engine, with a lane that works. A GPU that was absent is tried again now and then.
bool gpu_open(struct gpu *gpu, struct failure *failure);

// The engine of an open GPU, or NULL for NULL.
struct engine *gpu_engine(const struct gpu *gpu);
size_t gpu_index(const struct gpu *gpu);
struct inflating *gpu_inflating(struct gpu *gpu);

// How many lanes are taken or parked, and how many workers wait for one.
size_t gpu_load(struct gpu *gpu);

// If `detail` is not NULL, its message receives the card's name or why there is none.
enum gpu_state gpu_state(struct gpu *gpu, struct failure *detail);

// Waits for a free lane of an open GPU. Hold one at a time, and never across a read.
bool gpu_take_lane(struct gpu *gpu, size_t chunk_size, struct sized_lane *lane,
                   struct failure *failure);
void gpu_give_lane(struct gpu *gpu, struct sized_lane lane);

// A lane that is left to upload its chunk while its worker does something else.
struct parking {
  LIST_ENTRY(parking) link;
  struct sized_lane sized;
  uint64_t since;
};

// Parks a loaded lane, unless fewer than half of the lanes would stay with the workers.
bool gpu_park_lane(struct gpu *gpu, struct parking *parking, struct sized_lane lane);

// Its lane is NULL if it was parked for so long that it has been taken back.
struct sized_lane gpu_unpark_lane(struct gpu *gpu, struct parking *parking);

// A lane keeps the memory of its largest job, and is stale if it has been idle since `before`, or
// parked for a second, as when its user's workers all hang in reads. A trim takes back the parked
// ones, closes the idle ones and gives their memory back, but always leaves the GPU a lane.
bool gpu_has_stale_lane(struct gpu *gpu, uint64_t before);
void gpu_trim(struct gpu *gpu, uint64_t before);

// Says that a job has freed device memory with no lane in hand, so that a trim is due again.
void gpu_note_freed(struct gpu *gpu);

// Whether a worker waits for a lane. Takes NULL.
bool gpu_is_contended(const struct gpu *gpu);

// Copies between any two of host and device memory, on a lane that it takes.
bool gpu_copy(struct gpu *gpu, void *to, const void *from, size_t size, struct failure *failure);
