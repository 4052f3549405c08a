// Stands in for the CUDA engine in a build that has no toolkit.
#include "kernels/engine.h"

struct engine *engine_open_cuda(int device, struct failure *failure) {
  (void)device;
  fail(failure, FAILURE_UNAVAILABLE, "this build has no CUDA engine");
  return NULL;
}

int engine_cuda_count(void) {
  return 0;
}

bool engine_cuda_is_exclusive(int device) {
  (void)device;
  return false;
}
