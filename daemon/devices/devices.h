// All that runs programs: the CPU engine, the GPUs, and what each worker keeps for them.
#pragma once

#include <pthread.h>

#include "daemon/devices/gpus.h"
#include "daemon/devices/programs.h"

// Room for one emit that is sure to advance.
struct scratch {
  uint64_t marks[OUTPUT_MIN_ROOM];
  uint8_t bytes[OUTPUT_MIN_ROOM];
};

// One worker's own.
struct workspace {
  struct sized_lane cpu_lane;
  struct scratch scratch;
};

struct devices {
  const struct settings *settings;
  struct engine *cpu;
  struct gpus *gpus;
  struct programs *programs;
  struct workspace *workspaces;  // by worker
  size_t workspace_count;

  pthread_mutex_t closed_lock;
  LIST_HEAD(, buffer) closed_buffers;  // that a client still maps
};

// devices_close is due either way.
bool devices_open(struct devices *devices, const struct settings *settings, size_t worker_count,
                  struct failure *failure);
void devices_close(struct devices *devices);

// The widest marks that this build's engines can write.
static inline uint32_t widest_mark(void) {
  return engine_has_width(8) ? 8 : 4;
}

static inline struct output scratch_output(struct scratch *scratch) {
  return (struct output){
      .bytes = scratch->bytes,
      .byte_room = OUTPUT_MIN_ROOM,
      .marks = scratch->marks,
      .mark_room = OUTPUT_MIN_ROOM,
      .mark_width = widest_mark(),
  };
}

static inline uint64_t value_get(const void *values, uint32_t width, size_t index) {
  return width == 4 ? ((const uint32_t *)values)[index] : ((const uint64_t *)values)[index];
}
