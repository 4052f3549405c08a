// Wrappers of the CUDA runtime's calls. BUILD lists the same names.
//
// An error is only a returned number, and the GPU itself never meets one. So a wait that fails has
// still waited, and what is freed after a lasting error is really freed.
#include <stddef.h>

#include "tests/service/inject/plan.h"

static int cuda_fault(const char *call) {
  if (fault_plan->lasting_error) return fault_plan->lasting_error;
  return fault_strikes(FAULT_CUDA, call) ? fault_plan->cuda_error : 0;
}

// `change` is what a call that succeeds does to the count of objects.
#define WRAP_CUDA(fault, change, name, parameters, arguments) \
  int __real_##name parameters;                               \
  int __wrap_##name parameters {                              \
    int error = (fault);                                      \
    if (!error) error = __real_##name arguments;              \
    if (!error) fault_plan->cuda_objects += (change);         \
    return error;                                             \
  }

// clang-format off
#define USES(name, ...) WRAP_CUDA(cuda_fault(#name), 0, name, __VA_ARGS__)
#define MAKES(name, ...) WRAP_CUDA(cuda_fault(#name), 1, name, __VA_ARGS__)
#define FREES(name, ...) WRAP_CUDA(0, -1, name, __VA_ARGS__)
USES(cudaSetDevice, (int device), (device))
USES(cudaMemcpyAsync, (void *to, const void *from, size_t size, int kind, void *stream), (to, from, size, kind, stream))
USES(cudaMemsetAsync, (void *to, int byte, size_t size, void *stream), (to, byte, size, stream))
USES(cudaFuncSetAttribute, (const void *kernel, int attribute, int value), (kernel, attribute, value))
USES(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, (int *blocks, const void *kernel, int threads, size_t shared, unsigned flags), (blocks, kernel, threads, shared, flags))
USES(nvidia_find, (void *driver, const char *name, void **function), (driver, name, function))
MAKES(cudaMallocAsync, (void **memory, size_t size, void *stream), (memory, size, stream))
FREES(cudaFreeAsync, (void *memory, void *stream), (memory, stream))
MAKES(cudaHostAlloc, (void **memory, size_t size, unsigned flags), (memory, size, flags))
FREES(cudaFreeHost, (void *memory), (memory))
MAKES(cudaHostRegister, (void *memory, size_t size, unsigned flags), (memory, size, flags))
FREES(cudaHostUnregister, (void *memory), (memory))
MAKES(cudaStreamCreateWithFlags, (void **stream, unsigned flags), (stream, flags))
FREES(cudaStreamDestroy, (void *stream), (stream))
// clang-format on

int __real_cudaStreamSynchronize(void *stream);
int __real_cudaGetLastError(void);

int __wrap_cudaStreamSynchronize(void *stream) {
  int error = __real_cudaStreamSynchronize(stream);
  return error ? error : cuda_fault("cudaStreamSynchronize");
}

// This is how a launch reports its failure.
int __wrap_cudaGetLastError(void) {
  int error = __real_cudaGetLastError();
  return error ? error : cuda_fault("cudaGetLastError");
}
