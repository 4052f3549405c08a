// The steps of the bulk path, which bulk.h lists.
#include "kernels/cpu/bulk.h"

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
    if (rule->flags & RULE_EXTENDS_VISIT) sets->extends_visits |= bit;
    bool is_text = rule->bytes == 1 && !(rule->copies & 1);
    table->keeps.values[id] = is_text ? 0 : 0xff;
    table->texts.values[id] = is_text ? rule->text[0] : 0;
    sets->has_text |= is_text;
  }
  lookup_finish(&table->keeps, rules->count);
  lookup_finish(&table->texts, rules->count);
}

bool bulk_prepare(struct table *table) {
  struct program flagged = *table->program;
  flagged.rules = table->flagged_rules;
  const struct program *program = &flagged;
  memcpy(table->classes.values, program->class_of, sizeof program->class_of);
  lookup_finish(&table->classes, 256);
  if (!counter_dfa_build(&table->counter_dfa, program, table->has_context, table->vector))
    return false;
  if (!table->counter_dfa.exists && program_has_counter(program)) return true;

  const struct id_rules *rules = &table->counter_dfa.outputs;
  if (!table->counter_dfa.exists || program->nest) {
    rules = &table->tracer.rules;
    if (!tracer_build(&table->tracer, program->rules, program->state_count,
                      program_symbol_count(program), table->vector)) {
      return false;
    }
  }
  sort_ids(table, rules);
  // A mark in the output is found by counting bits, which needs a bit for each byte.
  table->has_bulk_path =
      rules->count > 0 && (program->mark_space == MARKS_IN_INPUT || program->most_bytes <= 1);
  return true;
}

// Clears the rest of the last block too, where another job's bytes may lie.
static void gather(const uint8_t *from, const uint16_t *offsets, size_t count, uint8_t *to) {
#pragma GCC unroll 8
  for (size_t i = 0; i < count; i++) to[i] = from[offsets[i]];
  memset(to + count, 0, blocks_for(count) * BLOCK - count);
}

void bulk_open(struct bulk *bulk, const struct table *table, struct tile *tile, bool whole) {
  const uint8_t *contexts = tile->contexts;
  if (!whole) {
    tile_list(tile, table->vector);
    gather(tile->data, tile->visits, tile->visit_count, bulk->gathered);
  }
  if (!whole && table->has_context) {
    gather(contexts, tile->visits, tile->visit_count, bulk->symbols);
    contexts = bulk->symbols;
  }
  bulk->count = whole ? tile->size : tile->visit_count;
  bulk->bytes = whole ? tile->data : bulk->gathered;
  bulk->offsets = whole ? NULL : tile->visits;

  const size_t blocks = blocks_for(bulk->count);
  const uint8_t *from = bulk->bytes;
  if (!table->counter_dfa.exists || table->has_context) {
    table->vector->classify(&table->classes, from, contexts, blocks, bulk->symbols);
    from = bulk->symbols;
  }
  if (table->counter_dfa.exists) {
    table->vector->classify(&table->counter_dfa.symbols, from, NO_CONTEXTS, blocks, bulk->symbols);
  }
}

static uint32_t trace(struct bulk *bulk, const struct tracer *tracer, uint32_t state,
                      const uint64_t *sync_points) {
  bulk->predictor.sync_points = sync_points;
  return tracer_run(tracer, bulk->symbols, bulk->count, state, &bulk->predictor, bulk->gram_indexes,
                    bulk->ids);
}

static uint32_t trace_counter_dfa(struct bulk *bulk, const struct table *table, uint32_t state) {
  state = trace(bulk, &table->counter_dfa.tracer, state, NULL);
  levels_open(&bulk->levels, table, bulk->ids, bulk->count);
  return state;
}

struct effect bulk_effect(struct bulk *bulk, const struct table *table, uint32_t state) {
  state = trace_counter_dfa(bulk, table, state);
  struct effect effect = levels_effect(&bulk->levels, table, bulk->ids);
  effect.next = (uint8_t)state;
  return effect;
}

// Turns the symbols into ids, and takes the carry through them, but for its position.
static void find_ids(struct bulk *bulk, const struct table *table, struct carry *carry) {
  const size_t blocks = blocks_for(bulk->count);
  struct levels *levels = &bulk->levels;
  if (!table->counter_dfa.exists) {
    carry->state = trace(bulk, &table->tracer, carry->state, NULL);
  } else if (table->program->nest) {
    carry->nest_state = trace_counter_dfa(bulk, table, carry->nest_state);
    levels_fill_contexts(levels, table, bulk->ids, bulk->bytes, carry);
    table->vector->classify(&table->classes, bulk->bytes, levels->contexts, blocks, bulk->symbols);
    carry->state = trace(bulk, &table->tracer, carry->state, levels->steps);
  } else {
    carry->state = trace_counter_dfa(bulk, table, carry->state);
    levels_fill_contexts(levels, table, bulk->ids, bulk->bytes, carry);
    for (size_t i = 0; i < blocks * BLOCK; i += sizeof(bytes16)) {
      *(bytes16 *)(bulk->ids + i) += *(bytes16 *)(levels->contexts + i);
    }
    table->vector->classify(&table->counter_dfa.output_of, bulk->ids, NO_CONTEXTS, blocks,
                            bulk->ids);
  }
}

static size_t bulk_offset(const struct bulk *bulk, size_t index) {
  return bulk->offsets ? bulk->offsets[index] : index;
}

static void mask_ids(const struct bulk *bulk, const struct table *table, uint64_t set,
                     uint64_t *masks) {
  table->vector->match_ids(bulk->ids, blocks_for(bulk->count), set, masks);
  masks_trim(masks, bulk->count);
}

static size_t count_ids(struct bulk *bulk, const struct table *table, uint64_t set) {
  if (!set) return 0;
  mask_ids(bulk, table, set, bulk->masks);
  return table->vector->count(bulk->masks, blocks_for(bulk->count));
}

static size_t list_ids(struct bulk *bulk, const struct table *table, uint64_t set) {
  if (!set) return 0;
  mask_ids(bulk, table, set, bulk->masks);
  return table->vector->list(bulk->masks, blocks_for(bulk->count), bulk->found);
}

static uint64_t find_last_start(struct bulk *bulk, const struct table *table, uint64_t position) {
  for (size_t block = blocks_for(bulk->count); table->ids.starts && block-- > 0;) {
    uint64_t mask = 0;
    table->vector->match_ids(bulk->ids + block * BLOCK, 1, table->ids.starts, &mask);
    if (block == bulk->count / BLOCK) mask &= bits_below(bulk->count);
    if (mask) return position + bulk_offset(bulk, block * BLOCK + 63 - __builtin_clzll(mask));
  }
  return NO_POSITION;
}

// Compresses the one-byte outputs, up to each longer one in turn, which is written by its rule.
static size_t write_bytes(struct bulk *bulk, const struct table *table, uint8_t *to) {
  const struct vector *vector = table->vector;
  const struct id_sets *sets = &table->ids;
  const size_t blocks = blocks_for(bulk->count);
  const uint8_t *bytes = bulk->bytes;
  if (sets->has_text) {
    vector->substitute(&table->keeps, &table->texts, bulk->ids, bytes, blocks, bulk->substituted);
    bytes = bulk->substituted;
  }
  uint64_t *writes = bulk->writes;
  mask_ids(bulk, table, sets->bytes[0] & ~sets->bytes[1], writes);
  size_t long_count = list_ids(bulk, table, sets->bytes[1]);
  size_t size = 0;
  size_t block = 0;
  for (size_t i = 0; i < long_count; i++) {
    size_t index = bulk->found[i];
    size_t last = index / BLOCK;
    uint64_t later = writes[last] & ~bits_below(index);
    writes[last] ^= later;
    size += vector->compress(bytes + block * BLOCK, writes + block, last + 1 - block, to + size);
    writes[last] = later;
    block = last;
    const struct rule *rule = table->ids.rules[bulk->ids[index]];
    rule_write_bytes(rule, bulk->bytes[index], to + size);
    size += rule->bytes;
  }
  return size + vector->compress(bytes + block * BLOCK, writes + block, blocks - block, to + size);
}

static size_t write_input_marks(struct bulk *bulk, const struct table *table, uint64_t position,
                                uint64_t *marks) {
  const size_t found = list_ids(bulk, table, table->ids.marks[0]);
  const uint16_t *offsets = bulk->offsets;
  bool has_after = table->program->flags & RULE_MARK_AFTER;
  if (!has_after && count_ids(bulk, table, table->ids.marks[1]) == 0) {
    if (!offsets) {
      table->vector->widen(bulk->found, found, position, marks);
      return found;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < found; i++) marks[i] = position + offsets[bulk->found[i]];
    return found;
  }
  size_t count = 0;
  for (size_t i = 0; i < found; i++) {
    size_t index = bulk->found[i];
    uint64_t mark = position + bulk_offset(bulk, index);
    count += rule_write_marks(table->ids.rules[bulk->ids[index]], mark, mark + 1, marks + count);
  }
  return count;
}

static size_t write_output_marks(struct bulk *bulk, const struct table *table, uint64_t base,
                                 uint64_t *marks) {
  uint16_t before[TILE_SIZE / BLOCK] = {0};
  const uint64_t *writes = bulk->writes;
  mask_ids(bulk, table, table->ids.bytes[0], bulk->writes);
  for (size_t block = 1; block < blocks_for(bulk->count); block++) {
    before[block] = before[block - 1] + __builtin_popcountll(writes[block - 1]);
  }
  const size_t found = list_ids(bulk, table, table->ids.marks[0]);
  size_t count = 0;
  for (size_t i = 0; i < found; i++) {
    size_t index = bulk->found[i];
    const struct rule *rule = table->ids.rules[bulk->ids[index]];
    uint64_t mark = base + before[index / BLOCK] +
                    __builtin_popcountll(writes[index / BLOCK] & bits_below(index));
    count += rule_write_marks(rule, mark, mark + rule->bytes, marks + count);
  }
  return count;
}

bool bulk_try_state(struct bulk *bulk, const struct table *table, uint8_t *state) {
  *state = (uint8_t)trace(bulk, &table->tracer, *state, NULL);
  return count_ids(bulk, table, table->ids.extends_visits) == 0;
}

bool bulk_run(struct bulk *bulk, const struct table *table, const struct tile *tile,
              struct carry carry, const struct tile_output *out, struct tally *tally) {
  const struct program *program = table->program;
  find_ids(bulk, table, &carry);
  uint64_t stops = table->ids.fails | (bulk->offsets ? table->ids.extends_visits : 0);
  if (count_ids(bulk, table, stops) > 0) return false;
  carry.position += tile->size;
  *tally = (struct tally){carry, .last_start = find_last_start(bulk, table, tile->position)};
  if (!out) {
    for (uint32_t i = 0; i < RULE_MAX_OUTPUT; i++) {
      tally->bytes += count_ids(bulk, table, table->ids.bytes[i]);
      tally->marks += count_ids(bulk, table, table->ids.marks[i]);
    }
    return true;
  }
  if (program->most_bytes) tally->bytes = write_bytes(bulk, table, out->bytes);
  if (program->most_marks) {
    tally->marks = program->mark_space == MARKS_IN_INPUT
                       ? write_input_marks(bulk, table, tile->position, out->marks)
                       : write_output_marks(bulk, table, out->byte_base, out->marks);
  }
  return true;
}
