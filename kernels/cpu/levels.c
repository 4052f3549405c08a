// The loops here take no branch that depends on the kind of step, which could not be predicted.
#include "kernels/cpu/levels.h"

#include <string.h>

void levels_open(struct levels *levels, const struct table *table, const uint8_t *ids,
                 size_t count) {
  const size_t blocks = blocks_for(count);
  uint64_t masks[TILE_SIZE / BLOCK];
  table->vector->match_ids(ids, blocks, table->counter_dfa.steps, levels->steps);
  masks_trim(levels->steps, count);
  for (size_t block = 0; block < blocks; block++) masks[block] = levels->steps[block] | 1;
  levels->count = table->vector->list(masks, blocks, levels->offsets);
}

static inline int64_t update_apply(struct counter_update update, int64_t counter) {
  return (counter & update.keep) + update.add;
}

struct effect levels_effect(const struct levels *levels, const struct table *table,
                            const uint8_t *ids) {
  int64_t counter = 0;
  int8_t keeps = -1;
  for (size_t i = 0; i < levels->count; i++) {
    struct counter_update update = table->counter_dfa.updates[ids[levels->offsets[i]]];
    counter = update_apply(update, counter);
    keeps = (int8_t)(keeps & update.keep);
  }
  return (struct effect){.counter = counter, .resets = !keeps};
}

// Fills a whole block's worth. The next offset overwrites what is too much.
INLINE void fill_block(uint8_t *to, uint8_t own, uint8_t later) {
  *(bytes32 *)to = *(bytes32 *)(to + 32) = (bytes32){0} + later;
  *to = own;
}

// A plane's test, as one comparison. `context` is 0 for a plane of another kind.
struct test {
  uint64_t low, width;
  uint8_t context;
};

INLINE uint8_t tests_context(const struct test *tests, uint32_t modulus, int64_t counter) {
  uint64_t level = (uint64_t)(modulus ? counter % modulus : counter);
  return (tests[0].context & -(level - tests[0].low <= tests[0].width)) |
         (tests[1].context & -(level - tests[1].low <= tests[1].width));
}

INLINE void fill_from_counter(struct levels *levels, const struct table *table, const uint8_t *ids,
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
  uint8_t before = tests_context(tests, modulus, counter);
  for (size_t i = 0, count = levels->count; i < count; i++) {
    size_t offset = levels->offsets[i];
    struct counter_update update = table->counter_dfa.updates[ids[offset]];
    counter = update_apply(update, counter);
    uint8_t after = tests_context(tests, modulus, counter);
    fill_block(levels->contexts + offset, update.add < 0 ? after : before, after);
    before = after;
  }
  carry->counter = counter;
}

// The stack with a byte for each depth: what that depth's context adds to a class.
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

INLINE void fill_from_stack(struct levels *levels, const struct table *table, const uint8_t *ids,
                            const uint8_t *bytes, struct carry *carry) {
  struct tops tops = {0};
  tops_load(&tops, carry, table->program->class_count);
  int64_t depth = carry->counter;
  uint8_t top = tops.at[clamp(depth, STACK_DEPTH + 1)];
  for (size_t i = 0, count = levels->count; i < count; i++) {
    size_t offset = levels->offsets[i];
    struct counter_update update = table->counter_dfa.updates[ids[offset]];
    uint8_t own = top;
    if (__builtin_expect(depth >= 0 && depth < STACK_DEPTH, 1)) {
      tops.at[depth + 1] = table->counter_dfa.pushes[bytes[offset]];  // harmless unless it steps up
      depth = update_apply(update, depth);
      top = tops.at[depth < 0 ? 0 : depth];
    } else {
      depth = update_apply(update, depth);
      top = tops.at[clamp(depth, STACK_DEPTH + 1)];
      if (depth > STACK_DEPTH) own = top;
    }
    fill_block(levels->contexts + offset, own, top);
  }
  carry->counter = depth;
  tops_store(&tops, carry, table->program->class_count);
}

INLINE void fill_any(struct levels *levels, const struct table *table, const uint8_t *ids,
                     const uint8_t *bytes, struct carry *carry) {
  if (table->program->nest) {
    fill_from_stack(levels, table, ids, bytes, carry);
  } else {
    fill_from_counter(levels, table, ids, carry);
  }
}

// The same code, with half as many stores.
TARGET_AVX2 static void fill_with_avx2(struct levels *levels, const struct table *table,
                                       const uint8_t *ids, const uint8_t *bytes,
                                       struct carry *carry) {
  fill_any(levels, table, ids, bytes, carry);
}

void levels_fill_contexts(struct levels *levels, const struct table *table, const uint8_t *ids,
                          const uint8_t *bytes, struct carry *carry) {
  if (table->vector->has_avx2) {
    fill_with_avx2(levels, table, ids, bytes, carry);
  } else {
    fill_any(levels, table, ids, bytes, carry);
  }
}
