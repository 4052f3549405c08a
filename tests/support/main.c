// Runs a test program's suite, and ends with the line of totals that tests/run adds up.
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/temp.h"
#include "tests/support/test.h"

int main(void) {
  // Only there to end a hang: Check's own four seconds would fail sound tests on a busy host.
  setenv("CK_DEFAULT_TIMEOUT", "240", 0);
  if (!temp_root_create()) {
    perror("cannot make a temporary directory");
    return EXIT_FAILURE;
  }

  SRunner *runner = srunner_create(test_suite());
  srunner_run_all(runner, CK_ENV);
  int run = srunner_ntests_run(runner);
  int failed = srunner_ntests_failed(runner);
  int skipped = test_skip_count();
  srunner_free(runner);
  temp_root_remove();

  printf("%d passed, %d failed, %d skipped\n", run - failed - skipped, failed, skipped);
  return failed == 0 && run > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
