// Counts the fields of CSV rows by running the `csv-fields` machine over them, so that the head
// sees exactly the rows that a job does.
#pragma once

#include "daemon/sources/source.h"

enum { SAMPLE_SIZE = 64 * 1024 };

// What the rows of a sample look like under one dialect.
struct census {
  uint32_t commonest;    // field count, the earliest on a tie; 0 if no row is whole
  uint32_t agreeing;     // the most rows that share a count above 1
  uint32_t last_fields;  // so far, of a row that the sample cuts short
};

// The sample has at most SAMPLE_SIZE bytes. `ends` says that the input ends with it.
bool rows_take_census(struct dialect dialect, struct text sample, bool ends, struct census *census,
                      struct failure *failure);

struct row_shape {
  uint32_t fields;
  bool text_after_first;  // some field but the first holds more than quotes and blanks
};

bool rows_measure_one(struct dialect dialect, struct text content, struct row_shape *shape,
                      struct failure *failure);
