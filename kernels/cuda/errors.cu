// Tells an error that a job can retry from one that has ruined the context.
#include <mutex>

#include "kernels/cuda/errors.h"
#include "kernels/cuda/nvidia.h"

namespace cleave {

// A ruined context fails every call, so it is asked again.
static failure_kind kind_of(cudaError_t error, int device) {
  if (error == cudaErrorMemoryAllocation) return FAILURE_LIMIT;
  cudaError_t again = cudaSetDevice(device);
  if (again == cudaSuccess) again = cudaStreamSynchronize(cudaStreamPerThread);
  return again == cudaSuccess || again == cudaErrorMemoryAllocation ? FAILURE_UNAVAILABLE
                                                                    : FAILURE_DEVICE_LOST;
}

void describe_error(cudaError_t error, int device, const char *task, failure *failure) {
  fail(failure, kind_of(error, device), "cannot %s: %s (CUDA error %d)", task,
       cudaGetErrorString(error), static_cast<int>(error));
  cudaGetLastError();  // or the next launch on this thread would report it again
}

void *started_driver(failure *failure) {
  static std::mutex lock;
  static void *driver;
  std::lock_guard<std::mutex> guard(lock);
  if (!driver) driver = nvidia_open("libcuda.so.1", CUDART_VERSION, failure);
  return driver;
}

}  // namespace cleave
