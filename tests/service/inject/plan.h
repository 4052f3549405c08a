// Which call a test build of a program is to fail.
//
// The linker sends those builds' calls through the wrappers in this folder. The plan is a file that
// the test and the program both map, and $CLEAVE_FAULT_PLAN names it.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum fault_kind {
  FAULT_MEMORY = 1 << 0,
  FAULT_SYSTEM = 1 << 1,
  FAULT_FILES =
      1 << 2,  // for the command alone: libuv aborts if it cannot read or write its events
  FAULT_CUDA = 1 << 3,
};

enum { FAULT_SITES = 1 << 14 };

// A call, told from others by its last few callers.
struct fault_site {
  _Atomic uint64_t key;
  atomic_uint visits;  // in this trial
  atomic_uint failures;
};

struct fault_plan {
  // A trial fails one call of these kinds, and clears them: a site's first visit if no trial has
  // failed that yet, else its second, and so on up to `visits_to_fail`.
  atomic_uint kinds;
  unsigned visits_to_fail;
  char failed_call[40];
  atomic_bool has_failed;
  struct fault_site sites[FAULT_SITES];

  int cuda_error;                   // what a failed CUDA call returns
  atomic_int lasting_error;         // what every CUDA call returns, unless it is 0
  atomic_int steps_until_death;     // each frame sent is two steps; 0 for never
  _Atomic int64_t reads_hang_from;  // a large pread at or past this offset waits, until this is 0
  bool closes_hang;                 // so does the close of a file that reaches past that offset
  atomic_int hanging_calls;

  int stand_in_lanes;       // unless 0, the CPU engine stands in for a card with room for so many
  atomic_int parked_lanes;  // how often a lane has stayed with a parked task

  _Atomic int64_t mapped_bytes, cuda_objects;  // made, less freed
};

// The rest is for the wrappers.
extern struct fault_plan *fault_plan;

bool fault_strikes(enum fault_kind kind, const char *call);

// Defines the wrapper of a function, which fails by setting errno and returning `failure`.
#define WRAP(kind, cause, failure, type, name, parameters, arguments) \
  type __real_##name parameters;                                      \
  type __wrap_##name parameters {                                     \
    if (!fault_strikes(kind, #name)) return __real_##name arguments;  \
    errno = cause;                                                    \
    return failure;                                                   \
  }
