// Counts and emits. A tile's code never checks for room: where the room might not do, the tile
// writes to the lane, and its output is copied only if it fits.
#include <string.h>

#include "kernels/cpu/literal.h"
#include "kernels/cpu/span.h"
#include "kernels/cpu/walk.h"
#include "kernels/scalar.h"

enum { SMALLEST_TILE = 32 };  // below this the interpreter is as fast

enum path { PATH_WALK, PATH_SWEEP_VISITS, PATH_SWEEP_WHOLE };

// The costs are rough counts of instructions, for a visit and for a block.
static enum path choose_path(const struct table *table, const struct tile *tile, bool may_linger) {
  if (!table->can_sweep) return PATH_WALK;
  size_t block_cost = table->vector->sweep_cost + (table_leaps(table) ? 0 : 250);
  size_t whole = blocks_for(tile->size) * block_cost;
  // Quiet bytes can be left out only if they never matter.
  if (!table->copies_gaps && !may_linger) {
    return tile->visit_count * (5 + block_cost / BLOCK) < whole ? PATH_SWEEP_VISITS
                                                                : PATH_SWEEP_WHOLE;
  }
  if (table->guide.exists) return PATH_SWEEP_WHOLE;  // a walk is slow at every step
  return tile->visit_count * (table->program->most_bytes ? 45 : 25) < whole ? PATH_WALK
                                                                            : PATH_SWEEP_WHOLE;
}

static struct tally run_nested_tile(struct cpu_lane *lane, const struct table *table,
                                    struct carry carry, const struct sink *sink) {
  struct tile *tile = &lane->tile;
  if (table->can_sweep) {
    struct tally tally;
    sweep_open(&lane->sweep, table, tile, true);
    if (sweep_run(&lane->sweep, table, tile, carry, sink, &tally)) return tally;
  }
  const uint64_t end = tile->position + tile->size;
  if (!sink) return scalar_run(table->program, tile->chunk, carry, end, NULL);
  struct output output = {.bytes = sink->bytes,
                          .byte_room = SIZE_MAX,
                          .marks = sink->marks,
                          .mark_room = SIZE_MAX,
                          .mark_width = sizeof *sink->marks,
                          .byte_base = sink->byte_base};
  return scalar_run(table->program, tile->chunk, carry, end, &output);
}

static struct tally run_tile(struct run *run, uint32_t size, const struct sink *sink) {
  struct cpu_lane *lane = run->lane;
  const struct table *table = run->table;
  const struct carry carry = run->total.carry;
  struct tile *tile = &lane->tile;
  tile_open(tile, &lane->lane.chunk, carry.position, size);
  if (table->is_literal) {
    // Spans and records are counted so seldom that they are just written and dropped.
    struct sink spill = {.bytes = lane->spilt_bytes, .marks = lane->spilt_marks};
    if (!sink && table->program->literal.shape != LITERAL_STARTS) sink = &spill;
    return literal_tile(table, tile, carry, sink);
  }
  if (table->program->nest) return run_nested_tile(lane, table, carry, sink);
  tile_survey(tile, table);
  struct tally tally;
  if (choose_path(table, tile, run->has_lingered) == PATH_SWEEP_VISITS) {
    sweep_open(&lane->sweep, table, tile, false);
    if (sweep_run(&lane->sweep, table, tile, carry, sink, &tally)) return tally;
    run->has_lingered = table->lingers;
  }
  if (choose_path(table, tile, table->lingers) == PATH_SWEEP_WHOLE) {
    sweep_open(&lane->sweep, table, tile, true);
    if (sweep_run(&lane->sweep, table, tile, carry, sink, &tally)) return tally;
  }
  tile_list(tile, table->vector);
  return walk_tile(table, tile, carry, sink);
}

static bool surely_fits(size_t size, uint32_t most, size_t room) {
  return most > 0 && size * most + SINK_SLACK <= room;
}

static void copy_marks(const struct output *output, const uint64_t *marks, size_t count) {
  if (output->mark_width == sizeof *marks) {
    memcpy(output->marks, marks, count * sizeof *marks);
    return;
  }
  uint32_t *narrow = output->marks;
  for (size_t i = 0; i < count; i++) narrow[i] = (uint32_t)marks[i];
}

// False if the tile's output does not fit.
static bool emit_tile(struct run *run, uint32_t size, struct tally *tally) {
  struct cpu_lane *lane = run->lane;
  const struct output *output = run->output;
  const struct program *program = run->table->program;
  bool own_bytes = surely_fits(size, program->most_bytes, output->byte_room);
  bool own_marks = surely_fits(size, program->most_marks, output->mark_room) &&
                   output->mark_width == sizeof(uint64_t);
  struct sink sink = {.bytes = own_bytes ? output->bytes : lane->spilt_bytes,
                      .marks = own_marks ? output->marks : lane->spilt_marks,
                      .byte_base = output->byte_base};
  *tally = run_tile(run, size, &sink);
  if (tally->bytes > output->byte_room || tally->marks > output->mark_room) return false;
  if (!own_bytes && tally->bytes) memcpy(output->bytes, sink.bytes, tally->bytes);
  if (!own_marks && tally->marks) copy_marks(output, sink.marks, tally->marks);
  return true;
}

static void output_advance(struct output *output, const struct tally *tally) {
  if (tally->bytes) output->bytes += tally->bytes;
  if (tally->marks) output->marks = (char *)output->marks + tally->marks * output->mark_width;
  output->byte_room -= tally->bytes;
  output->mark_room -= tally->marks;
  output->byte_base += tally->bytes;
}

static void tally_append(struct tally *total, const struct tally *next) {
  total->carry = next->carry;
  total->bytes += next->bytes;
  total->marks += next->marks;
  if (next->last_start != NO_POSITION) total->last_start = next->last_start;
  total->failed = next->failed;
  total->reason = next->reason;
}

// The largest tile whose output the lane can hold.
static uint32_t largest_tile(const struct program *program) {
  uint32_t size = TILE_SIZE;
  while (size * program->most_bytes > SPILL_SIZE || size * program->most_marks > SPILL_SIZE) {
    size /= 2;
  }
  return size;
}

// Halves the tile each time that its output does not fit, and fills the last of the room by bytes.
bool run_tiles(struct run *run, uint64_t end) {
  const struct program *program = run->table->program;
  const struct carry *carry = &run->total.carry;
  uint32_t largest = run->output ? largest_tile(program) : TILE_SIZE;
  while (carry->position < end) {
    uint32_t size = end - carry->position < largest ? (uint32_t)(end - carry->position) : largest;
    uint64_t stop = carry->position + size;
    struct tally tally;
    if (size < SMALLEST_TILE) {
      tally = scalar_run(program, &run->lane->lane.chunk, *carry, stop, run->output);
    } else if (!run->output) {
      tally = run_tile(run, size, NULL);
    } else if (!emit_tile(run, size, &tally)) {
      largest = size / 2;
      continue;
    }
    if (run->output) output_advance(run->output, &tally);
    tally_append(&run->total, &tally);
    if (carry->position < stop) return false;
  }
  return true;
}
