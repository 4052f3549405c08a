// Host or device memory as a source. Its plain chunks are never copied.
#include <string.h>

#include "daemon/sources/origins/origin.h"

struct memory_origin {
  struct origin origin;
  struct source_memory memory;
};

static bool memory_read(const struct origin *origin, uint64_t offset, uint8_t *to, size_t size,
                        struct failure *failure) {
  const struct source_memory *memory = &((const struct memory_origin *)origin)->memory;
  if (memory->copy) return memory->copy(memory->context, to, memory->data + offset, size, failure);
  memcpy(to, memory->data + offset, size);
  return true;
}

struct source *source_open_memory(struct source_memory memory, const struct source_options *options,
                                  struct failure *failure) {
  static const struct origin_type type = {.read = memory_read};
  struct memory_origin *kept = origin_create(sizeof *kept, &type, memory.size, failure);
  if (!kept) return NULL;
  kept->memory = memory;
  kept->origin.in_memory = true;
  kept->origin.on_device = memory.copy != NULL;
  kept->origin.memory = memory.data ? memory.data : (const uint8_t *)"";
  return source_create(&kept->origin, options, failure);
}
