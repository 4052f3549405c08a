// Summarizes a span. Only the *live* states matter: the distinct ones that some start state has
// reached so far. Most machines have one or two after a few bytes, so the first tiles are short.
#include "kernels/cpu/span.h"
#include "kernels/cpu/walk.h"

enum {
  FIRST_TILE = 64,
  SPARSE = 12,  // a visit in a walk costs about as much as this many bytes followed together
};

struct live {
  uint32_t count;
  uint8_t states[FOLLOW_ROW];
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
  return tile->visit_count > tile->size / (table_leaps(table) ? 4 : 2);
}

static void open_sweep(struct cpu_lane *lane, const struct table *table) {
  sweep_open(&lane->sweep, table, &lane->tile, table->lingers || is_dense(&lane->tile, table));
}

// Follows the visits alone, in the hope that none lingers. False if that is no use, or one did.
static bool follow_hopefully(struct cpu_lane *lane, const struct table *table,
                             const struct live *live, struct effect *effects) {
  if (!table->lingers || !table->can_sweep || program_has_counter(table->program) ||
      live->count > 2 || is_dense(&lane->tile, table)) {
    return false;
  }
  sweep_open(&lane->sweep, table, &lane->tile, false);
  for (uint32_t i = 0; i < live->count; i++) {
    struct effect *effect = &effects[live->states[i]];
    *effect = (struct effect){.next = live->states[i]};
    if (!sweep_try_state(&lane->sweep, table, &effect->next)) return false;
  }
  return true;
}

static void follow_guide(struct cpu_lane *lane, const struct table *table, const struct live *live,
                         struct effect *effects) {
  open_sweep(lane, table);
  for (uint32_t i = 0; i < live->count; i++) {
    effects[live->states[i]] = sweep_effect(&lane->sweep, table, live->states[i]);
  }
}

// Takes all live states through the tile at once. This knows of no counter, and cannot linger.
static void follow_together(struct cpu_lane *lane, const struct table *table,
                            const struct live *live, struct effect *effects) {
  struct sweep *sweep = &lane->sweep;
  open_sweep(lane, table);
  struct live moved = *live;
  if (table->tracer.leaps) {
    tracer_follow(&table->tracer, sweep->symbols, sweep->count, sweep->groups, moved.states,
                  live->count);
  } else {
    table->vector->follow((const uint8_t(*)[FOLLOW_ROW])table->nexts, table->program->state_count,
                          sweep->symbols, sweep->count, moved.states, live->count);
  }
  for (uint32_t i = 0; i < live->count; i++) {
    effects[live->states[i]] = (struct effect){.next = moved.states[i]};
  }
}

static void follow_apart(struct tile *tile, const struct table *table, const struct live *live,
                         struct effect *effects) {
  tile_list(tile, table->vector);
  for (uint32_t i = 0; i < live->count; i++) {
    effects[live->states[i]] = walk_effect(table, tile, live->states[i]);
  }
}

static void follow_tile(struct cpu_lane *lane, const struct table *table, const struct live *live,
                        struct effect *effects) {
  if (follow_hopefully(lane, table, live, effects)) return;
  bool is_sparse = lane->tile.visit_count * live->count < lane->tile.size / SPARSE;
  if (table->guide.exists) {
    follow_guide(lane, table, live, effects);
  } else if (table->program->counts || (table->lingers && is_sparse)) {
    follow_apart(&lane->tile, table, live, effects);
  } else {
    follow_together(lane, table, live, effects);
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
    tile_survey(&lane->tile, table);
    struct live live = live_states(summary, program->state_count);
    follow_tile(lane, table, &live, effects);
    for (uint32_t state = 0; state < program->state_count; state++) {
      summary->from[state] = effect_then(summary->from[state], effects[summary->from[state].next]);
    }
    if (size < TILE_SIZE) size *= 2;
  }
}
