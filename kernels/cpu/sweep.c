// The passes of a sweep.
#include "kernels/cpu/sweep.h"

#include <string.h>

static void sort_ids(struct table *table, const struct id_rules *rules) {
  struct id_sets *sets = &table->ids;
  sets->rules = rules->of;
  for (uint32_t id = 0; id < rules->count; id++) {
    const struct rule *rule = rules->of[id];
    const uint64_t bit = 1ULL << id;
    for (uint32_t i = 0; i < rule->bytes; i++) sets->bytes[i] |= bit;
    for (uint32_t i = 0; i < rule_marks(rule); i++) sets->marks[i] |= bit;
    if (rule->flags & RULE_STARTS) sets->starts |= bit;
    if (rule->flags & RULE_FAILS) sets->fails |= bit;
    if (rule->flags & RULE_LINGERS) sets->lingers |= bit;
    bool is_text = rule->bytes == 1 && !(rule->copies & 1);
    table->keeps.values[id] = is_text ? 0 : 0xff;
    table->texts.values[id] = is_text ? rule->text[0] : 0;
    sets->has_text |= is_text;
  }
  lookup_finish(&table->keeps, rules->count);
  lookup_finish(&table->texts, rules->count);
}

bool sweep_prepare(struct table *table) {
  struct program flagged = *table->program;
  flagged.rules = table->flagged_rules;
  const struct program *program = &flagged;
  memcpy(table->classes.values, program->class_of, sizeof program->class_of);
  lookup_finish(&table->classes, 256);
  if (!guide_build(&table->guide, program, table->has_context, table->vector)) return false;
  if (!table->guide.exists && program_has_counter(program)) return true;

  const struct id_rules *rules = &table->guide.outputs;
  if (!table->guide.exists || program->nest) {
    rules = &table->tracer.rules;
    if (!tracer_build(&table->tracer, program->rules, program->state_count,
                      program_symbol_count(program), table->vector)) {
      return false;
    }
  }
  sort_ids(table, rules);
  // A mark in the output is found by counting bits, which needs a bit for each byte.
  table->can_sweep =
      rules->count > 0 && (program->mark_space == MARKS_IN_INPUT || program->most_bytes <= 1);
  return true;
}

// Clears the rest of the last block too, where another job's bytes may lie.
static void gather(const uint8_t *from, const uint16_t *offsets, size_t count, uint8_t *to) {
#pragma GCC unroll 8
  for (size_t i = 0; i < count; i++) to[i] = from[offsets[i]];
  memset(to + count, 0, blocks_for(count) * BLOCK - count);
}

void sweep_open(struct sweep *sweep, const struct table *table, struct tile *tile, bool whole) {
  const uint8_t *contexts = tile->contexts;
  if (!whole) {
    tile_list(tile, table->vector);
    gather(tile->data, tile->visits, tile->visit_count, sweep->gathered);
  }
  if (!whole && table->has_context) {
    gather(contexts, tile->visits, tile->visit_count, sweep->symbols);
    contexts = sweep->symbols;
  }
  sweep->count = whole ? tile->size : tile->visit_count;
  sweep->bytes = whole ? tile->data : sweep->gathered;
  sweep->offsets = whole ? NULL : tile->visits;

  const size_t blocks = blocks_for(sweep->count);
  const uint8_t *from = sweep->bytes;
  if (!table->guide.exists || table->has_context) {
    table->vector->classify(&table->classes, from, contexts, blocks, sweep->symbols);
    from = sweep->symbols;
  }
  if (table->guide.exists) {
    table->vector->classify(&table->guide.symbols, from, NO_CONTEXTS, blocks, sweep->symbols);
  }
}

static uint32_t trace(struct sweep *sweep, const struct tracer *tracer, uint32_t state,
                      const uint64_t *anchors) {
  sweep->hints.anchors = anchors;
  return tracer_run(tracer, sweep->symbols, sweep->count, state, &sweep->hints, sweep->groups,
                    sweep->ids);
}

static uint32_t trace_guide(struct sweep *sweep, const struct table *table, uint32_t state) {
  state = trace(sweep, &table->guide.tracer, state, NULL);
  depths_open(&sweep->depths, table, sweep->ids, sweep->count);
  return state;
}

struct effect sweep_effect(struct sweep *sweep, const struct table *table, uint32_t state) {
  state = trace_guide(sweep, table, state);
  struct effect effect = depths_effect(&sweep->depths, table, sweep->ids);
  effect.next = (uint8_t)state;
  return effect;
}

// Turns the symbols into ids, and takes the carry through them, but for its position.
static void find_ids(struct sweep *sweep, const struct table *table, struct carry *carry) {
  const size_t blocks = blocks_for(sweep->count);
  struct depths *depths = &sweep->depths;
  if (!table->guide.exists) {
    carry->state = trace(sweep, &table->tracer, carry->state, NULL);
  } else if (table->program->nest) {
    carry->nest_state = trace_guide(sweep, table, carry->nest_state);
    depths_paint(depths, table, sweep->ids, sweep->bytes, carry);
    table->vector->classify(&table->classes, sweep->bytes, depths->painted, blocks, sweep->symbols);
    carry->state = trace(sweep, &table->tracer, carry->state, depths->steps);
  } else {
    carry->state = trace_guide(sweep, table, carry->state);
    depths_paint(depths, table, sweep->ids, sweep->bytes, carry);
    for (size_t i = 0; i < blocks * BLOCK; i += sizeof(bytes16)) {
      *(bytes16 *)(sweep->ids + i) += *(bytes16 *)(depths->painted + i);
    }
    table->vector->classify(&table->guide.output_of, sweep->ids, NO_CONTEXTS, blocks, sweep->ids);
  }
}

static size_t sweep_offset(const struct sweep *sweep, size_t index) {
  return sweep->offsets ? sweep->offsets[index] : index;
}

static void mask_ids(const struct sweep *sweep, const struct table *table, uint64_t set,
                     uint64_t *masks) {
  table->vector->pick(sweep->ids, blocks_for(sweep->count), set, masks);
  masks_trim(masks, sweep->count);
}

static size_t count_ids(struct sweep *sweep, const struct table *table, uint64_t set) {
  if (!set) return 0;
  mask_ids(sweep, table, set, sweep->masks);
  return table->vector->count(sweep->masks, blocks_for(sweep->count));
}

static size_t list_ids(struct sweep *sweep, const struct table *table, uint64_t set) {
  if (!set) return 0;
  mask_ids(sweep, table, set, sweep->masks);
  return table->vector->list(sweep->masks, blocks_for(sweep->count), sweep->found);
}

static uint64_t find_last_start(struct sweep *sweep, const struct table *table, uint64_t position) {
  for (size_t block = blocks_for(sweep->count); table->ids.starts && block-- > 0;) {
    uint64_t mask = 0;
    table->vector->pick(sweep->ids + block * BLOCK, 1, table->ids.starts, &mask);
    if (block == sweep->count / BLOCK) mask &= bits_below(sweep->count);
    if (mask) return position + sweep_offset(sweep, block * BLOCK + 63 - __builtin_clzll(mask));
  }
  return NO_POSITION;
}

// Squeezes out the one-byte outputs, up to each longer one in turn.
static size_t write_bytes(struct sweep *sweep, const struct table *table, uint8_t *to) {
  const struct vector *vector = table->vector;
  const struct id_sets *sets = &table->ids;
  const size_t blocks = blocks_for(sweep->count);
  const uint8_t *bytes = sweep->bytes;
  if (sets->has_text) {
    vector->spell(&table->keeps, &table->texts, sweep->ids, bytes, blocks, sweep->spelt);
    bytes = sweep->spelt;
  }
  uint64_t *writes = sweep->writes;
  mask_ids(sweep, table, sets->bytes[0] & ~sets->bytes[1], writes);
  size_t long_count = list_ids(sweep, table, sets->bytes[1]);
  size_t size = 0;
  size_t block = 0;
  for (size_t i = 0; i < long_count; i++) {
    size_t index = sweep->found[i];
    size_t last = index / BLOCK;
    uint64_t later = writes[last] & ~bits_below(index);
    writes[last] ^= later;
    size += vector->squeeze(bytes + block * BLOCK, writes + block, last + 1 - block, to + size);
    writes[last] = later;
    block = last;
    const struct rule *rule = table->ids.rules[sweep->ids[index]];
    rule_write_bytes(rule, sweep->bytes[index], to + size);
    size += rule->bytes;
  }
  return size + vector->squeeze(bytes + block * BLOCK, writes + block, blocks - block, to + size);
}

static size_t write_input_marks(struct sweep *sweep, const struct table *table, uint64_t position,
                                uint64_t *marks) {
  const size_t found = list_ids(sweep, table, table->ids.marks[0]);
  const uint16_t *offsets = sweep->offsets;
  bool has_after = table->program->flags & RULE_MARK_AFTER;
  if (!has_after && count_ids(sweep, table, table->ids.marks[1]) == 0) {
    if (!offsets) {
      table->vector->widen(sweep->found, found, position, marks);
      return found;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < found; i++) marks[i] = position + offsets[sweep->found[i]];
    return found;
  }
  size_t count = 0;
  for (size_t i = 0; i < found; i++) {
    size_t index = sweep->found[i];
    uint64_t mark = position + sweep_offset(sweep, index);
    count += rule_write_marks(table->ids.rules[sweep->ids[index]], mark, mark + 1, marks + count);
  }
  return count;
}

static size_t write_output_marks(struct sweep *sweep, const struct table *table, uint64_t base,
                                 uint64_t *marks) {
  uint16_t before[TILE_SIZE / BLOCK] = {0};
  const uint64_t *writes = sweep->writes;
  mask_ids(sweep, table, table->ids.bytes[0], sweep->writes);
  for (size_t block = 1; block < blocks_for(sweep->count); block++) {
    before[block] = before[block - 1] + __builtin_popcountll(writes[block - 1]);
  }
  const size_t found = list_ids(sweep, table, table->ids.marks[0]);
  size_t count = 0;
  for (size_t i = 0; i < found; i++) {
    size_t index = sweep->found[i];
    const struct rule *rule = table->ids.rules[sweep->ids[index]];
    uint64_t mark = base + before[index / BLOCK] +
                    __builtin_popcountll(writes[index / BLOCK] & bits_below(index));
    count += rule_write_marks(rule, mark, mark + rule->bytes, marks + count);
  }
  return count;
}

bool sweep_try_state(struct sweep *sweep, const struct table *table, uint8_t *state) {
  *state = (uint8_t)trace(sweep, &table->tracer, *state, NULL);
  return count_ids(sweep, table, table->ids.lingers) == 0;
}

bool sweep_run(struct sweep *sweep, const struct table *table, const struct tile *tile,
               struct carry carry, const struct sink *sink, struct tally *tally) {
  const struct program *program = table->program;
  find_ids(sweep, table, &carry);
  uint64_t stops = table->ids.fails | (sweep->offsets ? table->ids.lingers : 0);
  if (count_ids(sweep, table, stops) > 0) return false;
  carry.position += tile->size;
  *tally = (struct tally){carry, .last_start = find_last_start(sweep, table, tile->position)};
  if (!sink) {
    for (uint32_t i = 0; i < RULE_MAX_OUTPUT; i++) {
      tally->bytes += count_ids(sweep, table, table->ids.bytes[i]);
      tally->marks += count_ids(sweep, table, table->ids.marks[i]);
    }
    return true;
  }
  if (program->most_bytes) tally->bytes = write_bytes(sweep, table, sink->bytes);
  if (program->most_marks) {
    tally->marks = program->mark_space == MARKS_IN_INPUT
                       ? write_input_marks(sweep, table, tile->position, sink->marks)
                       : write_output_marks(sweep, table, sink->byte_base, sink->marks);
  }
  return true;
}
