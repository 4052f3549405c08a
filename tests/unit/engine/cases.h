// The tests. Each takes its engine, an `enum subject`, as Check's loop index.
#pragma once

#include "tests/unit/engine/rig.h"

void add_case(Suite *suite, enum subject subject, const char *topic, const TTest *test);

void add_random_cases(Suite *suite, enum subject subject);
void add_rows_cases(Suite *suite, enum subject subject);
void add_huge_cases(Suite *suite, enum subject subject);
void add_safety_cases(Suite *suite, enum subject subject);
