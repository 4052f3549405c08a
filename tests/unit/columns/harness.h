// What the tests of values share.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/random.h"
#include "tests/support/test.h"
#include "tests/unit/columns/reference.h"

#define COUNT(array) (int)(sizeof(array) / sizeof *(array))
#define PICK(random, array) (array)[random_below(random, COUNT(array))]

// As ck_assert_msg, which costs a system call even when it passes.
#define EXPECT(condition, ...)                   \
  do {                                           \
    if (!(condition)) ck_abort_msg(__VA_ARGS__); \
  } while (0)

TCase *type_tests(void);
TCase *integer_tests(void);
TCase *float_tests(void);
TCase *date_tests(void);
TCase *column_tests(void);
TCase *random_tests(void);

// From flags between bars, such as ";|--thousands|--null=-". The `;` is the separator.
struct value_options options_of(const char *flags);

struct column_type type_of(const char *name);

// A copy that starts or ends at a guard page, in one of SAMPLE_CELLS places.
struct raw_cell guarded_cell(const char *text, int place, bool guard_after);

// Converts on the host, once against each guard page.
enum cell_result convert(const char *text, struct column_type type,
                         const struct value_options *options, struct cell_value *value);
