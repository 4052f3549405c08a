// Stands in for the GPU's inflater in a build that has no toolkit.
#include "kernels/inflate/inflate.h"

bool inflation_run(int device, struct inflation *inflation, struct failure *failure) {
  (void)inflation;
  return inflation_allocate(device, 0, failure) != NULL;
}

uint8_t *inflation_allocate(int device, size_t size, struct failure *failure) {
  (void)device;
  (void)size;
  fail(failure, FAILURE_UNAVAILABLE, "this build has no CUDA engine");
  return NULL;
}

void inflation_free(int device, uint8_t *memory) {
  (void)device;
  (void)memory;
}
