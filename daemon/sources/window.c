// A growing buffer in front of a reader.
#include "daemon/sources/window.h"

#include <string.h>

#include "daemon/sources/common.h"

// Makes `room` bytes free behind those held.
static bool window_reserve(struct window *window, size_t room, struct failure *failure) {
  size_t needed = window->size + room;
  if (window->memory) {
    if ((size_t)(window->data - window->memory) + needed <= window->capacity) return true;
    window->data = memmove(window->memory, window->data, window->size);
    if (needed <= window->capacity) return true;
  }
  size_t capacity = needed + window->size / 2 + 1;
  uint8_t *memory = realloc(window->memory, capacity);
  if (!memory) return fail_for_memory(failure);
  window->data = window->memory = memory;
  window->capacity = capacity;
  return true;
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
  window->stride = larger(READER_LEAST_ROOM, smaller(2 * window->stride, READER_STEP));
  size_t room = larger(window->stride, wanted - window->size);
  if (!window_reserve(window, room, failure)) return PROGRESS_FAILED;

  size_t got;
  enum progress progress = window_read_past(window, window->data + window->size, room, &got);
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

bool window_set(struct window *window, uint64_t position, const uint8_t *data, size_t size,
                struct failure *failure) {
  window->position = position;
  window->size = 0;
  if (!window_reserve(window, size, failure)) return false;
  memcpy(window->data, data, size);
  window->size = size;
  return true;
}

void window_free(struct window *window) {
  free(window->memory);
  window->data = window->memory = NULL;
  window->size = window->capacity = 0;
}
