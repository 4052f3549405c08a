// Summarizes a span. Only the *live* states matter: the distinct ones that some start state has
// reached so far. Most machines have one or two after a few bytes, so the first tiles are short.
#include "kernels/cpu/lane.h"
#include "kernels/cpu/walk.h"

enum {
  FIRST_TILE = 64,
  SPARSE = 12,  // a visit in a walk costs about as much as this many bytes in effects_together
};

struct live {
  uint32_t count;
  uint8_t states[STATE_ROW];
};

static struct live live_states(const struct summary *summary, uint32_t state_count) {
  struct live live = {0};
  bool seen[PROGRAM_MAX_STATES] = {0};
  for (uint32_t state = 0; state < state_count; state++) {
    uint8_t reached = summary->from[state].next;
    if (!seen[reached]) live.states[live.count++] = reached;
    seen[reached] = true;
  }
  return live;
}

static bool is_dense(const struct tile *tile, const struct table *table) {
  return tile->visit_count > tile->size / (table_has_grams(table) ? 4 : 2);
}

static void open_bulk(struct cpu_lane *lane, const struct table *table) {
  bulk_open(&lane->bulk, table, &lane->tile, table->extends_visits || is_dense(&lane->tile, table));
}

// Runs only the visits, which is enough unless a rule extends one. False if one does, or if another
// way is cheaper.
static bool try_effects_by_visits(struct cpu_lane *lane, const struct table *table,
                                  const struct live *live, struct effect *effects) {
  if (!table->extends_visits || !table->has_bulk_path || program_has_counter(table->program) ||
      live->count > 2 || is_dense(&lane->tile, table)) {
    return false;
  }
  bulk_open(&lane->bulk, table, &lane->tile, false);
  for (uint32_t i = 0; i < live->count; i++) {
    struct effect *effect = &effects[live->states[i]];
    *effect = (struct effect){.next = live->states[i]};
    if (!bulk_try_state(&lane->bulk, table, &effect->next)) return false;
  }
  return true;
}

static void effects_by_counter_dfa(struct cpu_lane *lane, const struct table *table,
                                   const struct live *live, struct effect *effects) {
  open_bulk(lane, table);
  for (uint32_t i = 0; i < live->count; i++) {
    effects[live->states[i]] = bulk_effect(&lane->bulk, table, live->states[i]);
  }
}

// Takes all live states through the tile at once. This knows of no counter.
static void effects_together(struct cpu_lane *lane, const struct table *table,
                             const struct live *live, struct effect *effects) {
  struct bulk *bulk = &lane->bulk;
  open_bulk(lane, table);
  struct live moved = *live;
  if (table->tracer.grams) {
    tracer_step_states(&table->tracer, bulk->symbols, bulk->count, bulk->gram_indexes, moved.states,
                       live->count);
  } else {
    table->vector->step_states((const uint8_t(*)[STATE_ROW])table->nexts,
                               table->program->state_count, bulk->symbols, bulk->count,
                               moved.states, live->count);
  }
  for (uint32_t i = 0; i < live->count; i++) {
    effects[live->states[i]] = (struct effect){.next = moved.states[i]};
  }
}

static void effects_by_walks(struct tile *tile, const struct table *table, const struct live *live,
                             struct effect *effects) {
  tile_list(tile, table->vector);
  for (uint32_t i = 0; i < live->count; i++) {
    effects[live->states[i]] = walk_effect(table, tile, live->states[i]);
  }
}

static void find_effects(struct cpu_lane *lane, const struct table *table, const struct live *live,
                         struct effect *effects) {
  if (try_effects_by_visits(lane, table, live, effects)) return;
  bool is_sparse = lane->tile.visit_count * live->count < lane->tile.size / SPARSE;
  if (table->counter_dfa.exists) {
    effects_by_counter_dfa(lane, table, live, effects);
  } else if (table->program->counts || (table->extends_visits && is_sparse)) {
    effects_by_walks(&lane->tile, table, live, effects);
  } else {
    effects_together(lane, table, live, effects);
  }
}

void span_summarize(struct cpu_lane *lane, const struct table *table, uint64_t begin, uint64_t end,
                    struct summary *summary) {
  const struct program *program = table->program;
  summary->begin = begin;
  summary->end = end;
  for (uint32_t state = 0; state < program->state_count; state++) {
    summary->from[state] = (struct effect){.next = (uint8_t)state};
  }
  struct effect effects[PROGRAM_MAX_STATES];  // the tile's, for the live states
  uint32_t size = FIRST_TILE;
  for (uint64_t at = begin; at < end; at += lane->tile.size) {
    tile_open(&lane->tile, &lane->lane.chunk, at, end - at < size ? (uint32_t)(end - at) : size);
    tile_find_visits(&lane->tile, table);
    struct live live = live_states(summary, program->state_count);
    find_effects(lane, table, &live, effects);
    for (uint32_t state = 0; state < program->state_count; state++) {
      summary->from[state] = effect_then(summary->from[state], effects[summary->from[state].next]);
    }
    if (size < TILE_SIZE) size *= 2;
  }
}
