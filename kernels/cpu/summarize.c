// Summarizes a span. Only the *live* states matter: the distinct ones that some start state has
// reached so far. Most machines have one or two after a few bytes, so the first tiles are short.
#include <string.h>

#include "kernels/cpu/span.h"
#include "kernels/cpu/walk.h"

enum {
  FIRST_TILE = 64,
  FEW_LIVE = 4,  // so few can each take a walk of their own, if that lets them skip quiet bytes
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

// Takes all live states through the tile at once. This knows of no counter, and cannot linger.
static void follow_together(struct tile *tile, const struct table *table, const struct live *live,
                            struct effect *effects) {
  tile_survey(tile, table, table->lingers);
  uint8_t symbols[TILE_SIZE];
  for (size_t i = 0; i < tile->visit_count; i++) {
    symbols[i] = (uint8_t)tile_symbol(tile, table->program, tile->visits[i]);
  }
  struct live moved = *live;
  table->vector->follow((const uint8_t(*)[FOLLOW_ROW])table->nexts, table->program->state_count,
                        symbols, tile->visit_count, moved.states, live->count);
  for (uint32_t i = 0; i < live->count; i++) {
    effects[live->states[i]] = (struct effect){.next = moved.states[i]};
  }
}

static void follow_apart(struct tile *tile, const struct table *table, const struct live *live,
                         struct effect *effects) {
  tile_survey(tile, table, false);
  for (uint32_t i = 0; i < live->count; i++) {
    effects[live->states[i]] = walk_effect(table, tile, live->states[i]);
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
    struct live live = live_states(summary, program->state_count);
    if (program->counts || (table->lingers && live.count <= FEW_LIVE)) {
      follow_apart(&lane->tile, table, &live, effects);
    } else {
      follow_together(&lane->tile, table, &live, effects);
    }
    for (uint32_t state = 0; state < program->state_count; state++) {
      summary->from[state] = effect_then(summary->from[state], effects[summary->from[state].next]);
    }
    if (size < TILE_SIZE) size *= 2;
  }
}
