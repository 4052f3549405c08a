// The frame of a test program. It defines test_suite; main.c runs that and prints the totals.
//
// Check's variables apply: CK_RUN_CASE picks a case, and CK_FORK=no keeps the tests in one process.
// CUDA does not survive a fork, so test_suite itself must not open a GPU.
#pragma once

#include <check.h>
#include <stdint.h>

// Check's old name for ck_abort_msg hides the function in kernels/failure.h.
#undef fail

Suite *test_suite(void);

// Ends a test that cannot run on this host, and counts it as skipped: SKIP("no GPU").
#define SKIP(reason)        \
  do {                      \
    test_note_skip(reason); \
    return;                 \
  } while (0)

// What SKIP does before it returns, for a helper that leaves the returning to its caller.
// Call it once in a test.
void test_note_skip(const char *reason);
int test_skip_count(void);

// The seed for property tests: 1, or CLEAVE_TEST_SEED.
uint64_t test_seed(void);
