// Maps memory that the daemon exported.
#pragma once

#include "client/include/cleave_gpu.h"

enum { GPU_UUID_SIZE = 16 };

// What the daemon sent. It has a descriptor only if `size` is not 0.
struct gpu_export {
  int fd;
  size_t size;  // in whole pages of the GPU's
  uint8_t uuid[GPU_UUID_SIZE];
};

// A view of the first `size` bytes. The descriptor stays the caller's, and is not needed again.
const struct cleave_gpu_view *gpu_view_open(const struct gpu_export *memory, uint64_t size,
                                            struct cleave_error *error);
