// Joins the records that span batches, and widens their offsets.
#include "client/lib/column.h"

#include <inttypes.h>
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

static bool column_reserve(struct column *column, size_t records, size_t bytes,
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

bool column_add(struct column *column, const struct cleave_batch *batch,
                struct cleave_error *error) {
  if (batch->value_count < 2) return true;
  size_t records = batch->value_count - 1;
  if (!column_reserve(column, records, batch->data_size, error)) return false;
  int64_t base = (int64_t)column->size;
  memcpy(column->data + column->size, batch->data, batch->data_size);
  column->size += batch->data_size;

  // Whole records are measured too, so that the outcome does not depend on where batches end.
  for (size_t i = 1; i <= records; i++) {
    int64_t end = base + cleave_value(batch, i);
    if ((uint64_t)(end - column->offsets[column->count]) > column->max_record_size) {
      return error_set(error, CLEAVE_ERROR_LIMIT,
                       "record %" PRIu64 " (from 0) is longer than max_record_size, %" PRIu64
                       " bytes",
                       column->records_before + column->count, column->max_record_size);
    }
    if (i < records || !batch->unfinished) column->offsets[++column->count] = end;
  }
  return true;
}

bool column_move(struct column *column, struct column *whole, struct cleave_error *error) {
  if (!column_reserve(column, 0, 0, error)) return false;
  size_t end = (size_t)column->offsets[column->count];
  struct column rest = {.max_record_size = column->max_record_size,
                        .records_before = column->records_before + column->count};
  if (end < column->size) {
    if (!column_reserve(&rest, 0, column->size - end, error) || !rest.data) {
      column_destroy(&rest);
      return false;
    }
    rest.size = column->size - end;
    memcpy(rest.data, column->data + end, rest.size);
  }
  *whole = *column;
  *column = rest;
  return true;
}

void column_destroy(struct column *column) {
  free(column->offsets);
  free(column->data);
}
