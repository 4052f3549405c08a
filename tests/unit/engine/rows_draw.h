// Random CSV in a random dialect, with a schema to read it by.
#pragma once

#include "kernels/columns/schema.h"
#include "kernels/machine/compile.h"
#include "tests/support/random.h"

enum { DRAWN_MOST_FIELDS = 70 };

struct drawn_rows {
  struct dialect dialect;
  struct schema schema;
  struct column fields[DRAWN_MOST_FIELDS];
  uint32_t chosen[DRAWN_MOST_FIELDS];
  char *text;  // for the caller to free
  size_t size;
};

void rows_draw(struct drawn_rows *drawn, struct random *random, size_t row_count);
