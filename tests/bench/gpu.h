// What the GPU does without Cleave. Each timing fills `seconds` with a warm-up and `repeats` runs.
// The limits go by the GPU's own clock, so that they leave out the cost of a launch.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "kernels/failure.h"

#ifdef __cplusplus
extern "C" {
#endif

// NULL if there is no GPU, or this build has no CUDA.
const char *gpu_name(void);

// By all processes.
size_t gpu_memory_used(void);

// Copies from the GPU. Any thread may call it.
bool gpu_download(void *to, const void *from, size_t size);

struct gpu_trial {
  const uint8_t *data;  // on the host
  size_t size;
  int repeats;
  double *seconds;
};

enum gpu_limit { GPU_READ, GPU_COPY, GPU_UPLOAD };
bool gpu_time_limit(enum gpu_limit limit, struct gpu_trial trial, struct failure *failure);

// Reads the file on all cores into pinned memory and uploads it, in the plain way: by pread.
// A piece is at most 4 MiB.
bool gpu_time_file(int fd, size_t piece, struct gpu_trial trial, struct failure *failure);

// Finds the `count` line starts with cub::DeviceSelect::If, and copies them to `starts`.
bool gpu_time_select(struct gpu_trial trial, uint64_t *starts, size_t count,
                     struct failure *failure);

#ifdef __cplusplus
}
#endif
