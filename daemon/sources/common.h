// Small things that most files of this folder use.
#pragma once

#include "daemon/base/basics.h"
#include "daemon/sources/source.h"

// A call on a source takes at most this many steps, each of which works on about 64 KiB.
enum { STEPS_PER_CALL = 32 };

// Like `fail`, for a function that returns progress.
#define FAIL_STEP(...) (fail(__VA_ARGS__), PROGRESS_FAILED)

static inline enum progress fail_step_for_memory(struct failure *failure) {
  fail_memory(failure);
  return PROGRESS_FAILED;
}
