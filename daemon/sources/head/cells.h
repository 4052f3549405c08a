// What a field's text looks like, as far as that tells a header from data.
#pragma once

#include "kernels/machine/compile.h"

enum cell {
  CELL_EMPTY,
  CELL_NULL,   // a word such as NA
  CELL_YEAR,   // a number that is a column's name as often as not
  CELL_VALUE,  // any other number, or a date or time
  CELL_WORDS,
};

// Spaces and quotes around the text do not count.
enum cell cell_classify(struct text text, int quote);
