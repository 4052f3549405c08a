// Small things that most files of this folder use.
#pragma once

#include <stdlib.h>

#include "daemon/sources/source.h"

// A call on a source takes at most this many steps, each of which works on about 64 KiB.
enum { STEPS_PER_CALL = 32 };

// Like `fail`, for a function that returns progress.
#define FAIL_STEP(...) (fail(__VA_ARGS__), PROGRESS_FAILED)

static inline uint64_t smaller(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b) {
  return a > b ? a : b;
}

// How far `a` lies past `b`, or 0.
static inline uint64_t excess(uint64_t a, uint64_t b) {
  return a > b ? a - b : 0;
}

static inline bool fail_for_memory(struct failure *failure) {
  return fail(failure, FAILURE_LIMIT, "out of memory while reading the input");
}

static inline enum progress fail_step_for_memory(struct failure *failure) {
  fail_for_memory(failure);
  return PROGRESS_FAILED;
}

static inline void *allocate(size_t size, struct failure *failure) {
  void *memory = malloc(size);
  if (!memory) fail_for_memory(failure);
  return memory;
}
