// Prints each row as it ends: to stdout for people, and to a file as tab-separated values.
#pragma once

#include <stdio.h>

#include "tests/bench/bench.h"

struct line {
  const struct row *row;
  struct result result;
  double must, goal;  // 0 where none applies
  double limit;       // the value of the row's limit, or 0
  const char *error;  // or NULL
};

// `tsv` may be NULL.
void report_begin(const struct settings *settings, FILE *tsv);
void report_line(const struct line *line, FILE *tsv);
