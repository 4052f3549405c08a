// Runs a nested program by screens, and by tiles only at a span's edges and at each snag.
#include <string.h>

#include "kernels/cpu/span.h"

enum { SMALLEST_SCREEN = 1024 };

static const uint8_t *run_data(const struct run *run, uint64_t position) {
  const struct chunk *chunk = &run->lane->lane.chunk;
  return chunk->data + (position - chunk->position);
}

// Just past the next restart byte, or `end`.
static uint64_t line_end(const struct run *run, uint64_t position, uint64_t end) {
  const uint8_t *data = run_data(run, position);
  const uint8_t *last = memchr(data, run->table->program->restart, end - position);
  return last ? position + (last + 1 - data) : end;
}

// Runs a line from its snag on, for as long as it can have output.
static bool run_snag(struct run *run, struct snag snag, uint64_t begin, uint64_t end) {
  const struct flat *flat = &run->table->flat;
  struct carry *carry = &run->total.carry;
  const uint64_t position = begin + snag.offset;
  if (position < carry->position) return true;  // only if the input has changed
  *carry = flat_carry(flat, snag.state, position);
  if (!run_tiles(run, position + 1)) return false;
  return flat->is_idle[carry->state] || run_tiles(run, line_end(run, position, end));
}

// Runs the next `size` bytes, which are whole lines.
static bool run_lines(struct run *run, size_t size) {
  struct screen *screen = &run->lane->screen;
  const uint64_t begin = run->total.carry.position;
  const uint8_t restart = (uint8_t)run->table->program->restart;
  if (!screen_run(screen, run->table->vector, &run->table->flat, run_data(run, begin), size,
                  restart)) {
    return run_tiles(run, begin + size);
  }
  for (int i = 0; i < SCREEN_STREAMS; i++) {
    const struct stream *stream = &screen->streams[i];
    for (uint32_t j = 0; j < stream->snag_count; j++) {
      if (!run_snag(run, stream->snags[j], begin, begin + size)) return false;
    }
  }
  run->total.carry = (struct carry){.position = begin + size};
  return true;
}

bool run_screened(struct run *run, uint64_t end) {
  const struct carry *carry = &run->total.carry;
  while (end - carry->position >= SMALLEST_SCREEN) {
    if (!run_tiles(run, line_end(run, carry->position, end))) return false;
    const uint8_t *data = run_data(run, carry->position);
    const size_t left = end - carry->position;
    const uint8_t *last =
        memrchr(data, run->table->program->restart, left < SCREEN_SIZE ? left : SCREEN_SIZE);
    if (last && !run_lines(run, last + 1 - data)) return false;
  }
  return run_tiles(run, end);
}
