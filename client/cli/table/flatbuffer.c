#include "client/cli/table/flatbuffer.h"

#include <stdlib.h>
#include <string.h>

// A table starts with the distance back to its vtable, which is padded to a field's size.
enum { FIELD_SIZE = 8, TABLE_HEAD_SIZE = FIELD_SIZE };

// Adds `size` zeros, and returns their position.
static size_t flatbuffer_grow(struct flatbuffer *buffer, size_t size) {
  size_t start = buffer->size, end = start + size;
  if (end > buffer->capacity && !buffer->failed) {
    uint8_t *bytes = end < INT32_MAX ? realloc(buffer->bytes, 2 * end) : NULL;
    buffer->failed = !bytes;
    if (bytes) *buffer = (struct flatbuffer){.bytes = bytes, .size = start, .capacity = 2 * end};
  }
  if (buffer->failed) return start;
  memset(buffer->bytes + start, 0, size);
  buffer->size = end;
  return start;
}

static void flatbuffer_store(struct flatbuffer *buffer, size_t position, const void *bytes,
                             size_t size) {
  if (!buffer->failed) memcpy(buffer->bytes + position, bytes, size);
}

static void flatbuffer_append(struct flatbuffer *buffer, const void *bytes, size_t size) {
  flatbuffer_store(buffer, flatbuffer_grow(buffer, size), bytes, size);
}

// Pads so that what follows a head of this size is aligned.
static void flatbuffer_align(struct flatbuffer *buffer, size_t head_size) {
  flatbuffer_grow(buffer, -(buffer->size + head_size) % FLATBUFFER_ALIGNMENT);
}

// Points the link at what is added next.
static void flatbuffer_resolve(struct flatbuffer *buffer, size_t link) {
  uint32_t distance = (uint32_t)(buffer->size - link);
  flatbuffer_store(buffer, link, &distance, sizeof distance);
}

size_t flatbuffer_begin(struct flatbuffer *buffer) {
  buffer->size = 0;
  return flatbuffer_grow(buffer, sizeof(uint32_t));
}

size_t flatbuffer_field(size_t table, size_t index) {
  return table + TABLE_HEAD_SIZE + index * FIELD_SIZE;
}

// A vtable holds its own size, the table's, and each field's place in the table or 0.
static size_t flatbuffer_add_vtable(struct flatbuffer *buffer, const int64_t *fields,
                                    size_t count) {
  flatbuffer_align(buffer, 0);
  size_t vtable = buffer->size;
  uint16_t sizes[] = {(uint16_t)((2 + count) * sizeof *sizes),
                      (uint16_t)flatbuffer_field(0, count)};
  flatbuffer_append(buffer, sizes, sizeof sizes);
  for (size_t i = 0; i < count; i++) {
    uint16_t place = fields[i] == FLATBUFFER_ABSENT ? 0 : (uint16_t)flatbuffer_field(0, i);
    flatbuffer_append(buffer, &place, sizeof place);
  }
  return vtable;
}

size_t flatbuffer_add_table(struct flatbuffer *buffer, size_t link, const int64_t *fields,
                            size_t count) {
  size_t vtable = flatbuffer_add_vtable(buffer, fields, count);
  flatbuffer_align(buffer, 0);
  flatbuffer_resolve(buffer, link);
  size_t table = buffer->size;
  flatbuffer_append(buffer, &(uint64_t){table - vtable}, TABLE_HEAD_SIZE);
  for (size_t i = 0; i < count; i++) flatbuffer_append(buffer, &fields[i], FIELD_SIZE);
  return table;
}

size_t flatbuffer_add_vector(struct flatbuffer *buffer, size_t link, const void *items,
                             size_t count, size_t item_size) {
  uint32_t head = (uint32_t)count;
  flatbuffer_align(buffer, sizeof head);
  flatbuffer_resolve(buffer, link);
  flatbuffer_append(buffer, &head, sizeof head);
  size_t first = flatbuffer_grow(buffer, count * item_size);
  if (items) flatbuffer_store(buffer, first, items, count * item_size);
  return first;
}

void flatbuffer_add_string(struct flatbuffer *buffer, size_t link, const char *text) {
  flatbuffer_add_vector(buffer, link, text, strlen(text), 1);
  flatbuffer_grow(buffer, 1);  // a NUL, which the count leaves out
}

bool flatbuffer_end(struct flatbuffer *buffer) {
  flatbuffer_align(buffer, 0);
  return !buffer->failed;
}
