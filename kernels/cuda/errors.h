// Inside the CUDA engine an error is a thrown cudaError_t. It becomes a failure at the boundary.
#pragma once

#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <new>

#include "kernels/failure.h"

namespace cleave {

inline void check(cudaError_t error) {
  if (error != cudaSuccess) throw error;  // NOLINT(*-exception-baseclass): caught in `attempt`
}

// Fills in `failure`, by whether the error outlives the call that met it.
void describe_error(cudaError_t error, int device, const char *task, failure *failure);

// The NVIDIA driver, which stays loaded once it has started; or NULL.
void *started_driver(failure *failure);

struct ProfilerRange {
  explicit ProfilerRange(const char *name) {
    nvtxRangePushA(name);
  }
  ProfilerRange(const ProfilerRange &) = delete;
  ProfilerRange &operator=(const ProfilerRange &) = delete;
  ~ProfilerRange() {
    nvtxRangePop();
  }
};

// Runs `work` on the GPU `device`. `task` completes "cannot ..." in the message, and names the
// range that a profiler shows.
template <class Work>
bool attempt(int device, const char *task, failure *failure, Work work) {
  ProfilerRange range(task);
  try {
    check(cudaSetDevice(device));
    work();
    return true;
  } catch (cudaError_t error) {
    describe_error(error, device, task, failure);
  } catch (const std::bad_alloc &) {
    fail(failure, FAILURE_LIMIT, "cannot %s: out of host memory", task);
  }
  return false;
}

}  // namespace cleave
