// A naive reader of columns: regular expressions, the C library, and each type tried in turn on
// the whole column. It knows neither --null nor --date-format.
#pragma once

#include "kernels/columns/convert.h"
#include "kernels/columns/infer.h"

enum { SAMPLE_CELLS = 8, SAMPLE_ROOM = 400 };

// None of the cells is quoted.
struct sample {
  int count;
  char cells[SAMPLE_CELLS][SAMPLE_ROOM];
};

struct reading {
  const char *type;
  const char *flag;  // that a warning must name, or NULL if there is none
  bool null[SAMPLE_CELLS];
  uint64_t values[SAMPLE_CELLS];
};

struct reading reference_read(const struct sample *sample, struct spelling flags);

// Infers a column's type from its cells, in order.
struct inference infer_from_cells(const struct raw_cell *cells, int count,
                                  const struct value_options *options);

// These two return NULL, or what is wrong.
//
// Masks made apart and joined give the same inference, and every cell converts under it.
const char *compare_with_itself(const struct raw_cell *cells, int count,
                                const struct value_options *options);

// `cells` holds the sample's bytes.
const char *compare_with_reference(const struct sample *sample, const struct raw_cell *cells,
                                   const struct value_options *options);
