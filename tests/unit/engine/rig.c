// Opens the engines, and fences their memory.
#include "tests/unit/engine/rig.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, DEVICE_FENCE = 256 };

const char *subject_name(enum subject subject) {
  static const char *const names[] = {"portable", "avx2", "avx512", "cuda"};
  return names[subject];
}

bool rig_open(struct rig *rig, enum subject subject) {
  static const enum cpu_variant variants[] = {CPU_PORTABLE, CPU_AVX2, CPU_AVX512};
  struct failure failure = {0};
  *rig = (struct rig){.has_device = subject == SUBJECT_CUDA};
  rig->engine = subject == SUBJECT_CUDA ? engine_open_cuda(0, &failure)
                                        : engine_open_cpu(variants[subject], &failure);
  if (!rig->engine) {
    ck_assert_msg(failure.kind == FAILURE_UNAVAILABLE, "%s", failure.message);
    test_note_skip(failure.message);
    return false;
  }
  rig->lane = lane_open(rig->engine, RIG_CHUNK_SIZE, &failure);
  rig->other_lane = lane_open(rig->engine, RIG_CHUNK_SIZE, &failure);
  ck_assert_msg(rig->lane && rig->other_lane, "%s", failure.message);
  return true;
}

void rig_close(struct rig *rig) {
  lane_close(rig->lane);
  lane_close(rig->other_lane);
  engine_close(rig->engine);
}

uint64_t rig_scale(uint64_t amount) {
  const char *percent = getenv("CLEAVE_TEST_SCALE");
  uint64_t scaled = percent ? amount * strtoull(percent, NULL, 10) / 100 : amount;
  return scaled ? scaled : 1;
}

void rig_copy(const struct rig *rig, void *to, const void *from, size_t size) {
  struct failure failure = {0};
  if (!lane_copy(rig->lane, to, from, size, &failure)) ck_abort_msg("%s", failure.message);
}

static void fill(const struct rig *rig, uint8_t *to, size_t size) {
  uint8_t *bytes = malloc(size + 1);
  memset(bytes, FENCE_FILL, size);
  rig_copy(rig, to, bytes, size);
  free(bytes);
}

static bool is_fill(const struct rig *rig, const uint8_t *from, size_t size) {
  uint8_t *bytes = malloc(size + 1);
  rig_copy(rig, bytes, from, size);
  size_t same = 0;
  while (same < size && bytes[same] == FENCE_FILL) same++;
  free(bytes);
  return same == size;
}

struct fenced fenced_open(const struct rig *rig, size_t size, size_t gap, bool at_end,
                          bool on_device) {
  struct fenced fenced = {.size = size, .on_device = on_device};
  if (on_device) {
    struct failure failure = {0};
    fenced.extent = size + gap + DEVICE_FENCE;
    fenced.start = engine_allocate(rig->engine, fenced.extent, &failure);
    if (!fenced.start) ck_abort_msg("%s", failure.message);
  } else {
    fenced.extent = ((size + gap) / PAGE + 1) * PAGE;
    uint8_t *pages =
        mmap(NULL, PAGE + fenced.extent + PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) ck_abort_msg("out of memory");
    fenced.start = pages + PAGE;
    if (mprotect(fenced.start, fenced.extent, PROT_READ | PROT_WRITE)) ck_abort_msg("mprotect");
  }
  size_t front = at_end ? fenced.extent - gap - size : gap;
  fenced.data = fenced.start + front;
  fill(rig, fenced.start, front);
  fill(rig, fenced.data + size, fenced.extent - front - size);
  return fenced;
}

void fenced_close(const struct rig *rig, struct fenced *fenced) {
  if (fenced->on_device) {
    engine_free(rig->engine, fenced->start);
  } else {
    munmap(fenced->start - PAGE, PAGE + fenced->extent + PAGE);
  }
}

bool fenced_is_intact(const struct rig *rig, const struct fenced *fenced) {
  size_t front = (size_t)(fenced->data - fenced->start);
  return is_fill(rig, fenced->start, front) &&
         is_fill(rig, fenced->data + fenced->size, fenced->extent - front - fenced->size);
}
