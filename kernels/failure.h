// Why a call failed, in words fit to show a user. The caller owns the object.
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum failure_kind {
  FAILURE_NONE,
  FAILURE_INPUT,        // the data is bad, or a value does not fit
  FAILURE_IO,           // reading or writing failed
  FAILURE_USAGE,        // a bad option or machine file
  FAILURE_LIMIT,        // a stated limit was passed, or memory ran out
  FAILURE_UNAVAILABLE,  // the engine cannot run this job
  FAILURE_DEVICE_LOST,  // the GPU context is beyond repair; only a restart helps
};

struct failure {
  enum failure_kind kind;
  char message[448];  // one line that names the cause
};

// Fills in `failure` and returns false, so that a caller can `return fail(...)`.
bool fail(struct failure *failure, enum failure_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#ifdef __cplusplus
}
#endif
