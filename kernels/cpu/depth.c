// The loops here take no branch that depends on the kind of step, which could not be predicted.
#include "kernels/cpu/depth.h"

#include <string.h>

void depths_open(struct depths *depths, const struct table *table, const uint8_t *ids,
                 size_t count) {
  const size_t blocks = blocks_for(count);
  uint64_t masks[TILE_SIZE / BLOCK];
  table->vector->pick(ids, blocks, table->guide.steps, depths->steps);
  masks_trim(depths->steps, count);
  for (size_t block = 0; block < blocks; block++) masks[block] = depths->steps[block] | 1;
  depths->count = table->vector->list(masks, blocks, depths->places);
}

static inline int64_t stride_apply(struct stride stride, int64_t counter) {
  return (counter & stride.keep) + stride.add;
}

struct effect depths_effect(const struct depths *depths, const struct table *table,
                            const uint8_t *ids) {
  int64_t counter = 0;
  int8_t keeps = -1;
  for (size_t i = 0; i < depths->count; i++) {
    struct stride stride = table->guide.strides[ids[depths->places[i]]];
    counter = stride_apply(stride, counter);
    keeps = (int8_t)(keeps & stride.keep);
  }
  return (struct effect){.counter = counter, .resets = !keeps};
}

// Paints a whole block's worth. The next place paints over what is too much.
INLINE void paint(uint8_t *to, uint8_t own, uint8_t later) {
  *(bytes32 *)to = *(bytes32 *)(to + 32) = (bytes32){0} + later;
  *to = own;
}

// A plane's test, as one comparison. `paint` is 0 for a plane of another kind.
struct test {
  uint64_t low, width;
  uint8_t paint;
};

INLINE uint8_t tests_paint(const struct test *tests, uint32_t modulus, int64_t counter) {
  uint64_t level = (uint64_t)(modulus ? counter % modulus : counter);
  return (tests[0].paint & -(level - tests[0].low <= tests[0].width)) |
         (tests[1].paint & -(level - tests[1].low <= tests[1].width));
}

INLINE void paint_counter(struct depths *depths, const struct table *table, const uint8_t *ids,
                          struct carry *carry) {
  struct test tests[PROGRAM_MAX_PLANES] = {0};
  uint32_t modulus = 0;
  for (uint32_t i = 0; i < table->program->plane_count; i++) {
    const struct plane *plane = &table->program->planes[i];
    if (plane->kind != PLANE_COUNTER || plane->low > plane->high) continue;
    tests[i] = (struct test){plane->low, (uint64_t)plane->high - plane->low, ID_COUNT << i};
    modulus = plane->modulus;
  }
  int64_t counter = carry->counter;
  uint8_t before = tests_paint(tests, modulus, counter);
  for (size_t i = 0, count = depths->count; i < count; i++) {
    size_t place = depths->places[i];
    struct stride stride = table->guide.strides[ids[place]];
    counter = stride_apply(stride, counter);
    uint8_t after = tests_paint(tests, modulus, counter);
    paint(depths->painted + place, stride.add < 0 ? after : before, after);
    before = after;
  }
  carry->counter = counter;
}

// The stack with a byte for each depth: the paint for that depth's context.
struct tops {
  uint8_t at[STACK_DEPTH + 2];
};

static inline int64_t clamp(int64_t depth, int64_t most) {
  return depth < 0 ? 0 : depth > most ? most : depth;
}

static void tops_load(struct tops *tops, const struct carry *carry, uint32_t class_count) {
  tops->at[0] = STACK_EMPTY;
  tops->at[STACK_DEPTH + 1] = (uint8_t)(STACK_TOO_DEEP * class_count);
  for (int64_t i = 0; i < clamp(carry->counter, STACK_DEPTH); i++) {
    uint32_t bit = carry->stack[i / 32] >> i % 32 & 1;
    tops->at[i + 1] = (uint8_t)((STACK_TOP_ZERO + bit) * class_count);
  }
}

static void tops_store(const struct tops *tops, struct carry *carry, uint32_t class_count) {
  memset(carry->stack, 0, sizeof carry->stack);
  for (int64_t i = 0; i < clamp(carry->counter, STACK_DEPTH); i++) {
    carry->stack[i / 32] |= (uint32_t)(tops->at[i + 1] == STACK_TOP_ONE * class_count) << i % 32;
  }
}

INLINE void paint_stack(struct depths *depths, const struct table *table, const uint8_t *ids,
                        const uint8_t *bytes, struct carry *carry) {
  struct tops tops = {0};
  tops_load(&tops, carry, table->program->class_count);
  int64_t depth = carry->counter;
  uint8_t top = tops.at[clamp(depth, STACK_DEPTH + 1)];
  for (size_t i = 0, count = depths->count; i < count; i++) {
    size_t place = depths->places[i];
    struct stride stride = table->guide.strides[ids[place]];
    uint8_t own = top;
    if (__builtin_expect(depth >= 0 && depth < STACK_DEPTH, 1)) {
      tops.at[depth + 1] = table->guide.pushes[bytes[place]];  // harmless unless it steps up
      depth = stride_apply(stride, depth);
      top = tops.at[depth < 0 ? 0 : depth];
    } else {
      depth = stride_apply(stride, depth);
      top = tops.at[clamp(depth, STACK_DEPTH + 1)];
      if (depth > STACK_DEPTH) own = top;
    }
    paint(depths->painted + place, own, top);
  }
  carry->counter = depth;
  tops_store(&tops, carry, table->program->class_count);
}

INLINE void paint_any(struct depths *depths, const struct table *table, const uint8_t *ids,
                      const uint8_t *bytes, struct carry *carry) {
  if (table->program->nest) {
    paint_stack(depths, table, ids, bytes, carry);
  } else {
    paint_counter(depths, table, ids, carry);
  }
}

// The same code, with half as many stores.
TARGET_AVX2 static void paint_with_avx2(struct depths *depths, const struct table *table,
                                        const uint8_t *ids, const uint8_t *bytes,
                                        struct carry *carry) {
  paint_any(depths, table, ids, bytes, carry);
}

void depths_paint(struct depths *depths, const struct table *table, const uint8_t *ids,
                  const uint8_t *bytes, struct carry *carry) {
  if (table->vector->has_avx2) {
    paint_with_avx2(depths, table, ids, bytes, carry);
  } else {
    paint_any(depths, table, ids, bytes, carry);
  }
}
