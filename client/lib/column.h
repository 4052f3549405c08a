// A job's records, gathered in Arrow's large_binary layout.
//
// They are copied out of their batches, because Arrow's users keep an array for as long as they
// like, and a job whose batches are held stops.
#pragma once

#include "client/lib/error.h"

// Starts as zeros and a limit.
struct column {
  uint64_t max_record_size;
  uint64_t records_before;  // those already moved out

  size_t count;      // of whole records
  int64_t *offsets;  // count + 1 of them, once there is any data
  uint8_t *data;     // the whole records, then the start of an unfinished one
  size_t size;
  size_t offsets_room, data_room;  // in bytes
};

// On failure the column keeps the records in front of the fault.
bool column_add(struct column *column, const struct cleave_batch *batch,
                struct cleave_error *error);

// Moves the whole records to `whole`, whose buffers are never NULL.
bool column_move(struct column *column, struct column *whole, struct cleave_error *error);

void column_destroy(struct column *column);
