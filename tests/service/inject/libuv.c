// libuv aborts if its table of descriptors cannot grow, so its own allocations never fail here.
#include <stdlib.h>
#include <uv.h>

void *__real_malloc(size_t size);
void *__real_realloc(void *old, size_t size);
void *__real_calloc(size_t count, size_t size);

__attribute__((constructor)) static void libuv_spare(void) {
  uv_replace_allocator(__real_malloc, __real_realloc, __real_calloc, free);
}
