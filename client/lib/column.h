// A job's records, gathered in Arrow's large_binary layout.
//
// They are copied out of their batches, because Arrow's users keep an array for as long as they
// like, and a job whose batches are held stops.
#pragma once

#include "client/lib/error.h"

// Starts as zeros.
struct column {
  size_t count;      // of records
  int64_t *offsets;  // count + 1 of them
  uint8_t *data;
  size_t size;
  size_t offsets_room, data_room;  // in bytes
};

// Makes room for so many more. Afterwards neither buffer is NULL.
bool column_reserve(struct column *column, size_t records, size_t bytes,
                    struct cleave_error *error);

// The batch must have passed through cleave_join.
bool column_add(struct column *column, const struct cleave_batch *batch,
                struct cleave_error *error);

void column_destroy(struct column *column);
