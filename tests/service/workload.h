// Jobs of every kind, from every source, whose right answers are known from how they were built.
#pragma once

#include "tests/socket/outcome.h"

struct workload {
  char name[48];
  struct blob input;
  int file;  // holds the input
  enum route route;
  bool counts_first;  // its output goes to buffers of the exact size
  struct cleave_options options;
  struct outcome expected;
  bool ignores_values;
};

enum { WORKLOAD_COUNT = 30 };

// Its input has about `size` bytes.
struct workload workload_make(int index, size_t size);

// Returns false if the job failed, with an error of one line. A wrong result fails the test, even
// a part of one. Buffers are on the GPU if that is the engine.
bool workload_try(const struct workload *workload, struct cleave_client *client,
                  enum cleave_engine engine, struct cleave_error *error);
