// Runs a split's checks as compile.h allows, and holds each record's reason against a reference.
#pragma once

#include "tests/unit/machine/harness.h"

struct checker;

// The enum fault of a record's content, or 0.
typedef uint32_t judge(const struct checker *checker, const struct input *input,
                       struct record record);

struct checker {
  struct recipe recipe;
  uint32_t fields;
  judge *judge;
  struct program *spans, *contents, *checks[MAX_CHECKS];
  uint32_t check_count;
  size_t seen[FAULT_QUOTE + 1];  // how many records have had each reason; the good ones are at 0
};

struct checker checker_compile(struct recipe recipe, uint32_t fields, judge *judge);

// Checks every run of whole records on its own, from a zero carry.
void checker_expect(struct checker *checker, const struct input *input, struct random *random);
void checker_free(struct checker *checker);
