// Runs a nested program through the prefilter, and by tiles only at a span's edges and at each hit.
#include <string.h>

#include "kernels/cpu/lane.h"

enum { SMALLEST_PREFILTER = 1024 };

static const uint8_t *run_data(const struct call *call, uint64_t position) {
  const struct chunk *chunk = &call->lane->lane.chunk;
  return chunk->data + (position - chunk->position);
}

// Just past the next restart byte, or `end`.
static uint64_t line_end(const struct call *call, uint64_t position, uint64_t end) {
  const uint8_t *data = run_data(call, position);
  const uint8_t *last = memchr(data, call->table->program->restart, end - position);
  return last ? position + (last + 1 - data) : end;
}

// Runs a line from its hit on, for as long as it can have output.
static bool run_hit(struct call *call, struct hit hit, uint64_t begin, uint64_t end) {
  const struct flat_dfa *flat = &call->table->flat;
  struct carry *carry = &call->total.carry;
  const uint64_t position = begin + hit.offset;
  if (position < carry->position) return true;  // only if the input has changed
  *carry = flat_carry(flat, hit.state, position);
  if (!run_tiles(call, position + 1)) return false;
  return flat->is_idle[carry->state] || run_tiles(call, line_end(call, position, end));
}

// Runs the next `size` bytes, which are whole lines.
static bool run_lines(struct call *call, size_t size) {
  struct prefilter *prefilter = &call->lane->prefilter;
  const uint64_t begin = call->total.carry.position;
  const uint8_t restart = (uint8_t)call->table->program->restart;
  if (!prefilter_run(prefilter, call->table->vector, &call->table->flat, run_data(call, begin),
                     size, restart)) {
    return run_tiles(call, begin + size);
  }
  for (int i = 0; i < SEGMENTS; i++) {
    const struct segment *segment = &prefilter->segments[i];
    for (uint32_t j = 0; j < segment->hit_count; j++) {
      if (!run_hit(call, segment->hits[j], begin, begin + size)) return false;
    }
  }
  call->total.carry = (struct carry){.position = begin + size};
  return true;
}

bool run_prefiltered(struct call *call, uint64_t end) {
  const struct carry *carry = &call->total.carry;
  while (end - carry->position >= SMALLEST_PREFILTER) {
    if (!run_tiles(call, line_end(call, carry->position, end))) return false;
    const uint8_t *data = run_data(call, carry->position);
    const size_t left = end - carry->position;
    const uint8_t *last =
        memrchr(data, call->table->program->restart, left < PREFILTER_SIZE ? left : PREFILTER_SIZE);
    if (last && !run_lines(call, last + 1 - data)) return false;
  }
  return run_tiles(call, end);
}
