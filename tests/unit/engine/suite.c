// Holds every engine against the scalar interpreter.
//
//   CK_INCLUDE_TAGS=cuda        runs one engine: portable, avx2, avx512 or cuda
//   CK_RUN_CASE=cuda-machines   runs one case
//   CLEAVE_TEST_SEED=7          draws other programs and inputs
//   CLEAVE_TEST_SCALE=10        runs that percentage of the rounds
#include <stdio.h>

#include "tests/unit/engine/cases.h"

enum { MAX_CASES = 96 };

void add_case(Suite *suite, enum subject subject, const char *topic, const TTest *test) {
  static char names[MAX_CASES][32];  // Check keeps the pointer
  static size_t used;
  char *name = names[used++ % MAX_CASES];
  snprintf(name, sizeof *names, "%s-%s", subject_name(subject), topic);
  TCase *tcase = tcase_create(name);
  tcase_set_tags(tcase, subject_name(subject));
  tcase_set_timeout(tcase, 600);
  tcase_add_loop_test(tcase, test, (int)subject, (int)subject + 1);
  suite_add_tcase(suite, tcase);
}

Suite *test_suite(void) {
  Suite *suite = suite_create("engine");
  for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++) {
    add_random_cases(suite, subject);
    add_rows_cases(suite, subject);
    add_huge_cases(suite, subject);
    add_safety_cases(suite, subject);
  }
  return suite;
}
