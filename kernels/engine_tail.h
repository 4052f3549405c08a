// Runs the blank tail (see blank_tail.h) for any engine, on a host copy of the input's last bytes.
#pragma once

#include "kernels/engine.h"

struct tail {
  uint64_t begin;  // of the part of a span that lies in the blank tail; else the span's end
  struct chunk chunk;
  uint8_t bytes[MARGIN];
};

// For the span from `begin` to `end` of the lane's chunk. Copies nothing unless that may reach it.
bool tail_fetch(struct tail *tail, struct lane *lane, const struct program *program, uint64_t begin,
                uint64_t end, struct failure *failure);

// How many of the blank tail's lines start in the span that ends at `end`.
uint32_t tail_line_count(const struct tail *tail, const struct program *program, uint64_t end);

// Goes on to `end` with a count, or with an `output` an emit, if it has come up to the tail.
bool tail_run(const struct tail *tail, struct lane *lane, const struct program *program,
              uint64_t end, const struct output *output, struct tally *tally,
              struct failure *failure);
