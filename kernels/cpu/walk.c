// The walk. Its quick loop has no branch that depends on the data, but for leaving at a rare rule:
// it writes a byte and a mark at every visit, and moves on only by as many as the rule has.
#include "kernels/cpu/walk.h"

#include <string.h>

#include "kernels/scalar.h"

enum writes { WRITES_BYTES = 1, WRITES_MARKS = 2 };

struct walk {
  const struct table *table;
  const struct tile *tile;
  struct tile_output out;
  struct tally tally;
  bool ignores_failure;
  bool has_reset;
};

// Reads and writes up to 32 bytes too many.
INLINE void copy_skipped(uint8_t *to, const uint8_t *from, size_t size) {
  *(bytes32 *)to = *(const bytes32 *)from;
  for (size_t at = 32; at < size; at += 32) *(bytes32 *)(to + at) = *(const bytes32 *)(from + at);
}

// Applies any rule at all.
INLINE void step(struct walk *walk, uint32_t offset, enum writes writes) {
  const struct table *table = walk->table;
  const struct tile *tile = walk->tile;
  struct tally *tally = &walk->tally;
  struct carry *carry = &tally->carry;
  carry->position = tile->position + offset;
  uint32_t symbol = tile_symbol(tile, table->program, offset);
  const struct rule *rule = program_rule(table->program, carry->state, symbol);
  if (table->actions[symbol * table->stride + carry->state * table->spacing].flags &
      ACTION_READS_COUNTER) {
    rule = scalar_rule_at(table->program, tile->chunk, *carry);
  }

  if (writes & WRITES_BYTES)
    rule_write_bytes(rule, tile->data[offset], walk->out.bytes + tally->bytes);
  if (writes & WRITES_MARKS) {
    bool in_output = table->program->mark_space == MARKS_IN_OUTPUT;
    uint64_t at = in_output ? walk->out.byte_base + tally->bytes : carry->position;
    rule_write_marks(rule, at, at + (in_output ? rule->bytes : 1), walk->out.marks + tally->marks);
  }
  tally->bytes += rule->bytes;
  tally->marks += rule_marks(rule);
  if (rule->flags & RULE_STARTS) tally->last_start = carry->position;
  if (rule->flags & RULE_FAILS && !walk->ignores_failure) {
    tally->failed = true;
    tally->reason = rule->reason;
  }
  carry->state = rule->next;
  carry->counter += (rule->counter == COUNTER_UP) - (rule->counter == COUNTER_DOWN);
  if (rule->counter == COUNTER_RESET) {
    carry->counter = 0;
    walk->has_reset = true;
  }
}

// Takes one visit by its rule, and extends it byte by byte until the state can skip.
INLINE void visit_slowly(struct walk *walk, const uint16_t *visit, enum writes writes) {
  const uint8_t *skips = walk->table->skippable.skips;
  struct tally *tally = &walk->tally;
  uint32_t offset = visit[0];
  do {
    step(walk, offset++, writes);
    if (tally->failed) return;
  } while (offset < visit[1] && skips[tally->carry.state] == SKIP_NEVER);
  size_t size = skips[tally->carry.state] == SKIP_COPIES ? visit[1] - offset : 0;
  if (writes & WRITES_BYTES) {
    copy_skipped(walk->out.bytes + tally->bytes, walk->tile->data + offset, size);
  }
  tally->bytes += size;
}

// Takes visits up to `end`, or to the first that needs visit_slowly, and returns that.
INLINE const uint16_t *visit_quickly(struct walk *walk, const uint16_t *visit, const uint16_t *end,
                                     enum writes writes, bool by_shifts, bool has_bytes) {
  const struct table *table = walk->table;
  const struct action *actions = table->actions;
  const size_t stride = table->stride;
  const uint8_t *class_of = table->program->class_of;
  const uint8_t *data = walk->tile->data;
  const uint8_t *contexts = walk->tile->contexts;
  const struct tile_output out = walk->out;
  const bool in_output = has_bytes && table->program->mark_space == MARKS_IN_OUTPUT;
  const uint64_t base = in_output ? out.byte_base : walk->tile->position;
  size_t bytes = walk->tally.bytes;
  size_t marks = walk->tally.marks;
  size_t last_start = TILE_SIZE;
  uint64_t shift = (uint64_t)walk->tally.carry.state * (by_shifts ? SHIFT_BITS : 1);
  for (; visit < end; visit++) {
    size_t offset = *visit;
    uint8_t byte = data[offset];
    size_t symbol = (size_t)class_of[byte] + contexts[offset];
    const struct action *action = &actions[symbol * stride] + (by_shifts ? shift % 64 : shift);
    uint8_t flags = action->flags;
    if (__builtin_expect(flags & (writes ? ACTION_SPECIAL | ACTION_WIDE : ACTION_SPECIAL), 0))
      break;
    shift = by_shifts ? table->shifts[symbol] >> shift % 64 : action->next;
    last_start = flags & ACTION_STARTS ? offset : last_start;
    if (writes & WRITES_MARKS)
      out.marks[marks] = base + (in_output ? bytes : offset) + action->after;
    marks += action->marks;
    if (!has_bytes) continue;
    size_t skipped = (visit[1] - offset - 1) & (size_t)action->copies_skipped;
    size_t skipped_at = bytes + action->bytes;
    if (writes & WRITES_BYTES) {
      out.bytes[bytes] = (byte & action->keep) | action->text;
      copy_skipped(out.bytes + skipped_at, data + offset + 1, skipped);
    }
    bytes = skipped_at + skipped;
  }
  walk->tally.bytes = bytes;
  walk->tally.marks = marks;
  walk->tally.carry.state = (uint32_t)(by_shifts ? shift % 64 / SHIFT_BITS : shift);
  if (last_start != TILE_SIZE) walk->tally.last_start = walk->tile->position + last_start;
  return visit;
}

INLINE void visit_all(struct walk *walk, enum writes writes, bool has_bytes) {
  const uint16_t *visit = walk->tile->visits;
  const uint16_t *end = visit + walk->tile->visit_count;
  while (visit < end && !walk->tally.failed) {
    visit = walk->table->spacing == SHIFT_BITS
                ? visit_quickly(walk, visit, end, writes, true, has_bytes)
                : visit_quickly(walk, visit, end, writes, false, has_bytes);
    if (visit < end) visit_slowly(walk, visit++, writes);
  }
  if (!walk->tally.failed) walk->tally.carry.position = walk->tile->position + walk->tile->size;
}

INLINE void walk_any(struct walk *walk, bool writes) {
  const struct program *program = walk->table->program;
  bool has_bytes = program->most_bytes > 0 || program->mark_space == MARKS_IN_OUTPUT;
  if (!writes && has_bytes) visit_all(walk, 0, true);
  if (!writes && !has_bytes) visit_all(walk, 0, false);
  if (writes && !has_bytes) visit_all(walk, WRITES_MARKS, false);
  if (writes && has_bytes && !program->most_marks) visit_all(walk, WRITES_BYTES, true);
  if (writes && has_bytes && program->most_marks)
    visit_all(walk, WRITES_BYTES | WRITES_MARKS, true);
}

// The same code, with shifts and copies of one instruction each.
TARGET_AVX2 static void walk_with_avx2(struct walk *walk, bool writes) {
  walk_any(walk, writes);
}

static void walk_run(struct walk *walk, bool writes) {
  if (walk->table->vector->has_avx2) {
    walk_with_avx2(walk, writes);
  } else {
    walk_any(walk, writes);
  }
}

struct tally walk_tile(const struct table *table, const struct tile *tile, struct carry carry,
                       const struct tile_output *out) {
  struct walk walk = {.table = table, .tile = tile, .tally = {carry, .last_start = NO_POSITION}};
  if (out) walk.out = *out;
  walk_run(&walk, out != NULL);
  return walk.tally;
}

struct effect walk_effect(const struct table *table, const struct tile *tile, uint32_t state) {
  struct walk walk = {
      .table = table, .tile = tile, .tally.carry.state = state, .ignores_failure = true};
  walk_run(&walk, false);
  const struct carry *carry = &walk.tally.carry;
  return (struct effect){carry->counter, (uint8_t)carry->state, walk.has_reset};
}
