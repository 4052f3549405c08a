// CSV's one grammar, which the format and the machines on it share, so that they see the same rows.
#pragma once

#include "kernels/machine/definition.h"

enum {
  CSV_TRAITS =
      TRAIT_TEXT | TRAIT_EMPTY | TRAIT_COMMENT | TRAIT_SKIP_LINES | TRAIT_CSV | TRAIT_LONE_CR,
};

// What an input is to the fields of its row.
struct csv_meaning {
  enum { CSV_SYNTAX, CSV_VALUE_BYTE, CSV_SEPARATOR, CSV_ROW_END } kind;
  bool ends_null_field;  // one that has no bytes, not even quotes
};

// Appends a machine's output for one input.
typedef void csv_writer(struct step *step, struct csv_meaning meaning, int input);

// Builds a machine, or with no `writer` the format.
bool csv_build(struct draft *draft, const struct recipe *recipe, csv_writer *writer,
               struct failure *failure);
