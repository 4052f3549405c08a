// Stands in for gpu.cu in a build that has no CUDA toolkit.
#include "tests/bench/gpu.h"

const char *gpu_name(void) {
  return NULL;
}

size_t gpu_memory_used(void) {
  return 0;
}

bool gpu_download(void *to, const void *from, size_t size) {
  (void)to, (void)from, (void)size;
  return false;
}

bool gpu_time_limit(enum gpu_limit limit, struct gpu_trial trial, struct failure *failure) {
  (void)limit, (void)trial;
  return fail(failure, FAILURE_UNAVAILABLE, "this build has no CUDA");
}

bool gpu_time_file(int fd, size_t piece, struct gpu_trial trial, struct failure *failure) {
  (void)fd, (void)piece, (void)trial;
  return fail(failure, FAILURE_UNAVAILABLE, "this build has no CUDA");
}

bool gpu_time_select(struct gpu_trial trial, uint64_t *starts, size_t count,
                     struct failure *failure) {
  (void)trial, (void)starts, (void)count;
  return fail(failure, FAILURE_UNAVAILABLE, "this build has no CUDA");
}
