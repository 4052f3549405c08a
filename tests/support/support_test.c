// Other tests prove little unless guard pages really fault and seeds really repeat.
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/guarded.h"
#include "tests/support/random.h"
#include "tests/support/temp.h"
#include "tests/support/test.h"

START_TEST(a_byte_past_the_guarded_side_faults) {
  enum guard_side side = _i;
  uint8_t *memory = guarded_allocate(100, side);
  int pipe_ends[2];
  ck_assert_int_eq(pipe(pipe_ends), 0);
  // The kernel reports a bad address where the process itself would crash.
  ck_assert_int_eq(write(pipe_ends[1], memory, 100), 100);
  ck_assert_int_eq(write(pipe_ends[1], side == GUARD_AFTER ? memory + 100 : memory - 1, 1), -1);
  guarded_free(memory, 100);
}
END_TEST

START_TEST(a_seed_gives_the_published_sequence) {
  struct random random = {0};
  ck_assert_uint_eq(random_next(&random), 0xe220a8397b1dcdaf);
  ck_assert_uint_eq(random_next(&random), 0x6e789e6aa1b965f4);
}
END_TEST

START_TEST(a_temporary_file_has_its_content) {
  struct temp_path path = temp_file("abc", 3);
  struct stat status;
  ck_assert_int_eq(stat(path.text, &status), 0);
  ck_assert_int_eq(status.st_size, 3);
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("support");
  tcase_add_loop_test(tests, a_byte_past_the_guarded_side_faults, GUARD_AFTER, GUARD_BEFORE + 1);
  tcase_add_test(tests, a_seed_gives_the_published_sequence);
  tcase_add_test(tests, a_temporary_file_has_its_content);
  Suite *suite = suite_create("support");
  suite_add_tcase(suite, tests);
  return suite;
}
