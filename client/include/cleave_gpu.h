// A daemon's GPU buffers in this process, with no copy: load once, run many jobs, read the results
// with your own kernels. It needs no CUDA header, and only cleave_gpu_map loads the CUDA driver.
//
//   struct cleave_buffer *buffer = cleave_buffer_create(client, size, CLEAVE_ON_GPU, &error);
//   ... run a job with the buffer as its output, and wait for its end ...
//   const struct cleave_gpu_view *view = cleave_gpu_map(buffer, &error);
//   my_kernel<<<blocks, threads>>>(view->data);
#ifndef CLEAVE_GPU_H
#define CLEAVE_GPU_H

#include "cleave.h"

#ifdef __cplusplus
extern "C" {
#endif

// The library owns this struct, and may add to its end.
struct cleave_gpu_view {
  void *data;     // a device pointer, in the device's primary context (the CUDA runtime's)
  uint64_t size;  // the buffer's
  int device;     // CUDA's number for the GPU in this process, which may differ from the daemon's
};

// Maps a GPU buffer for reading and writing. Finish your own writes before you submit a job that
// reads them; a job's output is complete once the job is done.
//
// The view keeps the memory alive, even after the buffer is closed or the daemon has gone.
const struct cleave_gpu_view *cleave_gpu_map(struct cleave_buffer *buffer,
                                             struct cleave_error *error);

// Waits for this process's work on the device, and unmaps. Any thread may call it, at any time.
void cleave_gpu_unmap(const struct cleave_gpu_view *view);

#ifdef __cplusplus
}
#endif

#endif
