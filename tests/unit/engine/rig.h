// An engine under test, and memory that catches it when it strays.
#pragma once

#include "kernels/engine.h"
#include "tests/support/test.h"

enum subject { SUBJECT_PORTABLE, SUBJECT_AVX2, SUBJECT_AVX512, SUBJECT_CUDA, SUBJECT_COUNT };

enum { RIG_CHUNK_SIZE = 6 << 20, FENCE_FILL = 0xA5 };

struct rig {
  struct engine *engine;
  struct lane *lane, *other_lane;
  bool has_device;
};

const char *subject_name(enum subject subject);

// Says that the test is skipped, and returns false, if this host cannot run the engine.
bool rig_open(struct rig *rig, enum subject subject);
void rig_close(struct rig *rig);

// $CLEAVE_TEST_SCALE percent of `amount`, and at least 1.
uint64_t rig_scale(uint64_t amount);

// `size` bytes at `data`, amid FENCE_FILL. On the host, pages that fault lie beyond that.
struct fenced {
  uint8_t *data;
  size_t size;
  uint8_t *start;  // of the fill
  size_t extent;   // of the fill and the data
  bool on_device;
};

// `gap` bytes of fill lie between the data and the start, or with `at_end` the end, of the memory.
struct fenced fenced_open(const struct rig *rig, size_t size, size_t gap, bool at_end,
                          bool on_device);
void fenced_close(const struct rig *rig, struct fenced *fenced);
bool fenced_is_intact(const struct rig *rig, const struct fenced *fenced);

void rig_copy(const struct rig *rig, void *to, const void *from, size_t size);
