// Each reason for not using a GPU has its own message, and none is kept.
#include "kernels/cuda/nvidia.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/test.h"

#define STAND_IN "tests/unit/nvidia/libstand_in.so"

static struct failure failure;

static void expect_refusal(bool is_taken, const char *words) {
  ck_assert(!is_taken && failure.kind == FAILURE_UNAVAILABLE);
  ck_assert_msg(strstr(failure.message, words), "%s", failure.message);
}

START_TEST(a_missing_driver_is_not_an_old_one) {
  expect_refusal(nvidia_open("libno_such_driver.so.1", 12040, &failure), "no NVIDIA driver");
  expect_refusal(nvidia_open(STAND_IN, 13000, &failure),
                 "too old: it is for CUDA 12.2, and this build needs one for CUDA 13");
}
END_TEST

START_TEST(a_driver_that_did_not_start_is_tried_afresh) {
  setenv("NO_CARDS", "1", 1);
  expect_refusal(nvidia_open(STAND_IN, 12040, &failure), "is detected (CUDA error 100)");
  unsetenv("NO_CARDS");
  void *driver = nvidia_open(STAND_IN, 12040, &failure);
  ck_assert_ptr_nonnull(driver);
  dlclose(driver);
}
END_TEST

START_TEST(cards_are_judged_with_no_context) {
  void *driver = nvidia_open(STAND_IN, 12040, &failure);
  ck_assert_int_eq(nvidia_count_cards(driver), 3);
  ck_assert(nvidia_vet_card(driver, 0, &failure) && !nvidia_card_is_exclusive(driver, 0));
  expect_refusal(nvidia_vet_card(driver, 1, &failure), "card 1 has compute capability 7.x");
  ck_assert(nvidia_vet_card(driver, 2, &failure) && nvidia_card_is_exclusive(driver, 2));
  expect_refusal(nvidia_vet_card(driver, 3, &failure), "no card 3");
  dlclose(driver);
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("nvidia");
  tcase_add_test(tests, a_missing_driver_is_not_an_old_one);
  tcase_add_test(tests, a_driver_that_did_not_start_is_tried_afresh);
  tcase_add_test(tests, cards_are_judged_with_no_context);
  Suite *suite = suite_create("the NVIDIA driver");
  suite_add_tcase(suite, tests);
  return suite;
}
