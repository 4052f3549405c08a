#include "client/lib/column.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

// Returns NULL, and leaves the memory as it was, if there is no more.
static void *grow(void *memory, size_t *room, size_t needed) {
  if (memory && needed <= *room) return memory;
  size_t larger = MAX(MAX(needed, 1), 2 * *room);
  void *grown = realloc(memory, larger);
  if (grown) *room = larger;
  return grown;
}

bool column_reserve(struct column *column, size_t records, size_t bytes,
                    struct cleave_error *error) {
  int64_t *offsets =
      grow(column->offsets, &column->offsets_room, (column->count + records + 1) * sizeof *offsets);
  if (!offsets) return error_no_memory(error);
  column->offsets = offsets;
  offsets[0] = 0;
  uint8_t *data = grow(column->data, &column->data_room, column->size + bytes);
  if (!data) return error_no_memory(error);
  column->data = data;
  return true;
}

static void column_append(struct column *column, const void *bytes, size_t size) {
  memcpy(column->data + column->size, bytes, size);
  column->size += size;
}

bool column_add(struct column *column, const struct cleave_batch *batch,
                struct cleave_error *error) {
  if (batch->value_count == 0) return true;
  int64_t first = cleave_value(batch, 0);
  size_t size = batch->data_size - (size_t)first;
  if (!column_reserve(column, batch->value_count, batch->joined.size + size, error)) return false;
  if (batch->joined.data) {
    column_append(column, batch->joined.data, batch->joined.size);
    column->offsets[++column->count] = (int64_t)column->size;
  }
  int64_t shift = (int64_t)column->size - first;
  column_append(column, batch->data + first, size);
  for (size_t i = 1; i < batch->value_count; i++) {
    column->offsets[++column->count] = cleave_value(batch, i) + shift;
  }
  return true;
}

void column_destroy(struct column *column) {
  free(column->offsets);
  free(column->data);
}
