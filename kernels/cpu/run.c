// Counts and emits, a tile at a time. Each tile takes the path that its number of visits makes
// cheapest: the walk (walk.h), or the bulk path (bulk.h) over its visits or over all its bytes.
//
// No path checks for room. Where the room might not do, a tile writes to the lane's scratch, and
// its output is copied only if it fits.
#include <string.h>

#include "kernels/cpu/lane.h"
#include "kernels/cpu/literal.h"
#include "kernels/cpu/walk.h"
#include "kernels/scalar.h"

enum { SMALLEST_TILE = 32 };  // below this the interpreter is as fast

enum path { PATH_WALK, PATH_BULK_VISITS, PATH_BULK_WHOLE };

// The costs are rough counts of instructions, for a visit and for a block.
static enum path choose_path(const struct table *table, const struct tile *tile, bool may_extend) {
  if (!table->has_bulk_path) return PATH_WALK;
  size_t block_cost = table->vector->bulk_cost + (table_has_grams(table) ? 0 : 250);
  size_t whole = blocks_for(tile->size) * block_cost;
  // Skippable bytes can be left out only if none is copied, and no visit extends to one.
  if (!table->copies_skipped && !may_extend) {
    return tile->visit_count * (5 + block_cost / BLOCK) < whole ? PATH_BULK_VISITS
                                                                : PATH_BULK_WHOLE;
  }
  if (table->counter_dfa.exists) return PATH_BULK_WHOLE;  // a walk is slow at every step
  return tile->visit_count * (table->program->most_bytes ? 45 : 25) < whole ? PATH_WALK
                                                                            : PATH_BULK_WHOLE;
}

static struct tally run_nested_tile(struct cpu_lane *lane, const struct table *table,
                                    struct carry carry, const struct tile_output *out) {
  struct tile *tile = &lane->tile;
  if (table->has_bulk_path) {
    struct tally tally;
    bulk_open(&lane->bulk, table, tile, true);
    if (bulk_run(&lane->bulk, table, tile, carry, out, &tally)) return tally;
  }
  const uint64_t end = tile->position + tile->size;
  if (!out) return scalar_run(table->program, tile->chunk, carry, end, NULL);
  struct output output = {.bytes = out->bytes,
                          .byte_room = SIZE_MAX,
                          .marks = out->marks,
                          .mark_room = SIZE_MAX,
                          .mark_width = sizeof *out->marks,
                          .byte_base = out->byte_base};
  return scalar_run(table->program, tile->chunk, carry, end, &output);
}

static struct tally run_tile(struct call *call, uint32_t size, const struct tile_output *out) {
  struct cpu_lane *lane = call->lane;
  const struct table *table = call->table;
  const struct carry carry = call->total.carry;
  struct tile *tile = &lane->tile;
  tile_open(tile, &lane->lane.chunk, carry.position, size);
  if (table->is_literal) {
    // Spans and records are counted so seldom that they are just written and dropped.
    struct tile_output scratch = {.bytes = lane->scratch_bytes, .marks = lane->scratch_marks};
    if (!out && table->program->literal.shape != LITERAL_STARTS) out = &scratch;
    return literal_tile(table, tile, carry, out);
  }
  if (table->program->nest) return run_nested_tile(lane, table, carry, out);
  tile_find_visits(tile, table);
  struct tally tally;
  if (choose_path(table, tile, call->has_extended) == PATH_BULK_VISITS) {
    bulk_open(&lane->bulk, table, tile, false);
    if (bulk_run(&lane->bulk, table, tile, carry, out, &tally)) return tally;
    call->has_extended = table->extends_visits;
  }
  if (choose_path(table, tile, table->extends_visits) == PATH_BULK_WHOLE) {
    bulk_open(&lane->bulk, table, tile, true);
    if (bulk_run(&lane->bulk, table, tile, carry, out, &tally)) return tally;
  }
  tile_list(tile, table->vector);
  return walk_tile(table, tile, carry, out);
}

static bool surely_fits(size_t size, uint32_t most, size_t room) {
  return most > 0 && size * most + OUTPUT_SLACK <= room;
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
static bool emit_tile(struct call *call, uint32_t size, struct tally *tally) {
  struct cpu_lane *lane = call->lane;
  const struct output *output = call->output;
  const struct program *program = call->table->program;
  bool own_bytes = surely_fits(size, program->most_bytes, output->byte_room);
  bool own_marks = surely_fits(size, program->most_marks, output->mark_room) &&
                   output->mark_width == sizeof(uint64_t);
  struct tile_output out = {.bytes = own_bytes ? output->bytes : lane->scratch_bytes,
                            .marks = own_marks ? output->marks : lane->scratch_marks,
                            .byte_base = output->byte_base};
  *tally = run_tile(call, size, &out);
  if (tally->bytes > output->byte_room || tally->marks > output->mark_room) return false;
  if (!own_bytes && tally->bytes) memcpy(output->bytes, out.bytes, tally->bytes);
  if (!own_marks && tally->marks) copy_marks(output, out.marks, tally->marks);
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
  while (size * program->most_bytes > SCRATCH_SIZE || size * program->most_marks > SCRATCH_SIZE) {
    size /= 2;
  }
  return size;
}

// Halves the tile each time that its output does not fit, and fills the last of the room by bytes.
bool run_tiles(struct call *call, uint64_t end) {
  const struct program *program = call->table->program;
  const struct carry *carry = &call->total.carry;
  uint32_t largest = call->output ? largest_tile(program) : TILE_SIZE;
  while (carry->position < end) {
    uint32_t size = end - carry->position < largest ? (uint32_t)(end - carry->position) : largest;
    uint64_t stop = carry->position + size;
    struct tally tally;
    if (size < SMALLEST_TILE) {
      tally = scalar_run(program, &call->lane->lane.chunk, *carry, stop, call->output);
    } else if (!call->output) {
      tally = run_tile(call, size, NULL);
    } else if (!emit_tile(call, size, &tally)) {
      largest = size / 2;
      continue;
    }
    if (call->output) output_advance(call->output, &tally);
    tally_append(&call->total, &tally);
    if (carry->position < stop) return false;
  }
  return true;
}
