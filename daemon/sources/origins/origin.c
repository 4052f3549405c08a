// What all origins share: the cache of their first bytes, and reading as far as has arrived.
#include "daemon/sources/origins/origin.h"

#include <inttypes.h>
#include <string.h>

#include "daemon/sources/common.h"

void *origin_create(size_t struct_size, const struct origin_type *type, uint64_t size,
                    struct failure *failure) {
  struct origin *origin = allocate(struct_size, failure);
  if (!origin) return NULL;
  memset(origin, 0, offsetof(struct origin, first));
  origin->type = type;
  origin->size = size;
  return origin;
}

bool origin_start(struct origin *origin, struct failure *failure) {
  if (origin->started) return true;
  origin->started = true;
  if (origin->type->start && !origin->type->start(origin, failure)) return false;
  if (!origin_is_seekable(origin) || (origin->in_memory && !origin->on_device)) return true;
  size_t size = smaller(origin->size, ORIGIN_FIRST_SIZE);
  if (!origin_read(origin, 0, origin->first, size, failure)) return false;
  origin->first_size = size;
  return true;
}

bool origin_is_seekable(const struct origin *origin) {
  return !origin->type->extent;
}

struct extent origin_extent(const struct origin *origin) {
  if (origin_is_seekable(origin)) return (struct extent){.size = origin->size, .ended = true};
  return origin->type->extent(origin);
}

bool origin_read(const struct origin *origin, uint64_t offset, uint8_t *to, size_t size,
                 struct failure *failure) {
  if (size == 0) return true;
  if (offset + size > origin->first_size) {
    return origin->type->read(origin, offset, to, size, failure);
  }
  memcpy(to, origin->first + offset, size);
  return true;
}

bool origin_stage(struct origin *origin, uint64_t offset, uint8_t *to, size_t size,
                  struct failure *failure) {
  return (origin->type->stage && origin->type->stage(origin, offset, to, size)) ||
         origin_read(origin, offset, to, size, failure);
}

enum progress origin_peek(const struct origin *origin, uint64_t offset, uint8_t *to, size_t size,
                          size_t *got, struct failure *failure) {
  struct extent extent = origin_extent(origin);
  *got = smaller(size, excess(extent.size, offset));
  if (!origin_read(origin, offset, to, *got, failure)) return PROGRESS_FAILED;
  return *got == size || extent.ended ? PROGRESS_DONE : PROGRESS_BLOCKED;
}

void origin_release(struct origin *origin, uint64_t offset) {
  if (origin->type->release) origin->type->release(origin, offset);
}

enum progress origin_take(struct origin *origin, uint64_t offset, uint8_t *to, size_t room,
                          size_t *got, struct failure *failure) {
  struct extent extent = origin_extent(origin);
  uint64_t end = smaller(extent.size, origin->size);
  size_t size = smaller(room, excess(end, offset));
  *got = 0;
  if (!origin_read(origin, offset, to, size, failure)) return PROGRESS_FAILED;
  *got = size;
  origin_release(origin, smaller(offset + size, end));
  if (offset + size < end) return PROGRESS_AGAIN;

  if (extent.size > origin->size) {
    return FAIL_STEP(failure, FAILURE_IO, "the input is longer than its stated %" PRIu64 " bytes",
                     origin->size);
  }
  if (!extent.ended) return PROGRESS_BLOCKED;
  if (origin->size != SIZE_UNKNOWN && extent.size < origin->size) {
    return FAIL_STEP(failure, FAILURE_IO,
                     "the input ended after %" PRIu64 " of its stated %" PRIu64 " bytes",
                     extent.size, origin->size);
  }
  return PROGRESS_DONE;
}
