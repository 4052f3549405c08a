// A recursive-descent reader of CSV, and the dialects that it is tried on.
#pragma once

#include "tests/unit/machine/harness.h"

// What the format and the two machines give.
struct csv_answers {
  struct answer rows, fields, tsv;
};

void csv_read(const struct recipe *recipe, const struct input *input, struct csv_answers *answers);

struct csv_verdict {
  uint32_t fault;  // FAULT_QUOTE, FAULT_FIELDS or 0
  size_t position;
};

// The first fault of the row that starts at `start`.
struct csv_verdict csv_judge(const struct dialect *dialect, const struct input *input, size_t start,
                             uint32_t fields);

// Any mix of options that the compiler takes.
struct dialect dialect_random(struct random *random);

// A few pieces, most of which mean something in the dialect.
struct input input_of_csv(struct random *random, const struct dialect *dialect);
