// The suite: one case for each file.
#include "tests/unit/machine/harness.h"

Suite *test_suite(void) {
  Suite *suite = suite_create("machine");
  suite_add_tcase(suite, scalar_tests());
  suite_add_tcase(suite, delimited_tests());
  suite_add_tcase(suite, lines_tests());
  suite_add_tcase(suite, pattern_tests());
  suite_add_tcase(suite, csv_tests());
  suite_add_tcase(suite, json_tests());
  suite_add_tcase(suite, json_split_tests());
  suite_add_tcase(suite, json_tokens_tests());
  suite_add_tcase(suite, check_tests());
  suite_add_tcase(suite, explain_tests());
  suite_add_tcase(suite, machine_file_tests());
  suite_add_tcase(suite, random_machine_tests());
  suite_add_tcase(suite, render_tests());
  suite_add_tcase(suite, program_tests());
  return suite;
}
