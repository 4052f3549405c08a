// Skips and seeds.
#include "tests/support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

// Shared, because each test runs in a child process.
static int *skip_count;

__attribute__((constructor)) static void skip_count_map(void) {
  skip_count =
      mmap(NULL, sizeof *skip_count, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (skip_count == MAP_FAILED) abort();
}

void test_note_skip(const char *reason) {
  ++*skip_count;
  printf("%s: skipped: %s\n", tcase_name(), reason);
  fflush(stdout);
}

int test_skip_count(void) {
  return *skip_count;
}

uint64_t test_seed(void) {
  const char *text = getenv("CLEAVE_TEST_SEED");
  return text ? strtoull(text, NULL, 0) : 1;
}
