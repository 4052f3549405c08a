// A growing buffer in front of a reader.
#include "daemon/sources/window.h"

#include <assert.h>
#include <string.h>

#include "daemon/sources/common.h"

enum { MOST_UNUSED = 1 << 20 };

// The bytes held must stand at the start of the memory.
static enum progress window_resize(struct window *window, size_t capacity,
                                   struct failure *failure) {
  size_t growth = excess(capacity, window->capacity);
  if (!reservation_add(window->reservation, growth)) return PROGRESS_BLOCKED;
  uint8_t *memory = realloc(window->memory, capacity);
  reservation_remove(window->reservation, memory ? excess(window->capacity, capacity) : growth);
  if (!memory) return fail_step_for_memory(failure);
  window->data = window->memory = memory;
  window->capacity = capacity;
  return PROGRESS_DONE;
}

enum progress window_make_room(struct window *window, size_t room, struct failure *failure) {
  size_t needed = window->size + room;
  bool is_wasteful = window->capacity > 2 * needed + MOST_UNUSED;
  if (window->memory) {
    size_t dropped = (size_t)(window->data - window->memory);
    if (!is_wasteful && dropped + needed <= window->capacity) return PROGRESS_DONE;
    window->data = memmove(window->memory, window->data, window->size);
    if (!is_wasteful && needed <= window->capacity) return PROGRESS_DONE;
  }
  return window_resize(window, needed + window->size / 2 + 1, failure);
}

enum progress window_read_past(struct window *window, uint8_t *to, size_t room, size_t *got) {
  *got = 0;
  if (window->ended) return PROGRESS_DONE;
  if (window->failure.kind != FAILURE_NONE) return PROGRESS_FAILED;
  struct reader *reader = window->reader;
  enum progress progress = reader->type->read(reader, to, room, got, &window->failure);
  window->ended = progress == PROGRESS_DONE;
  return progress;
}

enum progress window_need(struct window *window, size_t wanted, struct failure *failure) {
  window->fell_short |= window->ended && window->size < wanted;
  if (window->size >= wanted || window->ended) return PROGRESS_DONE;
  size_t stride = larger(READER_LEAST_ROOM, smaller(2 * window->stride, READER_STEP));
  size_t room = larger(stride, wanted - window->size);
  enum progress progress = window_make_room(window, room, failure);
  if (progress != PROGRESS_DONE) return progress;
  window->stride = stride;

  size_t got;
  progress = window_read_past(window, window->data + window->size, room, &got);
  window->size += got;
  if (window->size >= wanted) return PROGRESS_DONE;
  window->fell_short = window->ended;
  if (progress == PROGRESS_FAILED) *failure = window->failure;
  return progress;
}

void window_drop(struct window *window, size_t size) {
  if (size == 0) return;
  window->data += size;
  window->size -= size;
  window->position += size;
}

void window_set(struct window *window, uint64_t position, const uint8_t *data, size_t size) {
  assert(size <= window->capacity);
  window->position = position;
  window->data = memcpy(window->memory, data, size);
  window->size = size;
}

enum progress window_copy(struct window *window, size_t offset, size_t size, uint8_t **copy,
                          struct failure *failure) {
  enum progress progress;
  *copy = reservation_allocate(window->reservation, size, &progress, failure);
  if (*copy) memcpy(*copy, window->data + offset, size);
  return progress;
}

enum progress window_verify(struct window *window, uint64_t position, struct failure *failure) {
  struct reader *reader = window->reader;
  struct origin *origin = window->origin;
  uint64_t unused = excess(window->position + window->size, position);
  enum progress progress =
      reader->type->verify ? reader->type->verify(reader, unused, failure) : PROGRESS_DONE;
  if (progress != PROGRESS_DONE || !origin || !origin->type->recheck) return progress;
  return origin->type->recheck(origin, failure);
}

void window_free(struct window *window) {
  free(window->memory);
  reservation_remove(window->reservation, window->capacity);
  window->data = window->memory = NULL;
  window->size = window->capacity = 0;
}
