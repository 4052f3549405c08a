// Turns what a whole column fits into its type.
#pragma once

#include "kernels/columns/options.h"
#include "kernels/columns/type.h"

#ifdef __cplusplus
extern "C" {
#endif

struct inference {
  struct column_type type;
  // To convert by. It is the options' own, with what the column settles, so it suits a type that
  // is given too.
  struct spelling spelling;
  // NULL, or why a column is text that a flag would give a type. It follows "column NAME ".
  const char *warning;
};

// `fits` is the AND of cell_fits over all cells, under the same options.
struct inference column_infer(uint32_t fits, const struct value_options *options);

#ifdef __cplusplus
}
#endif
