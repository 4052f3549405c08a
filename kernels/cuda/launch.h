// What the host hands to the kernels, and the one function that launches each of them.
//
// A launch works on a piece of a chunk. A block takes a tile of the piece at a time, each of its
// warps a stripe of the tile, and each thread a span of the stripe. Launchers throw cudaError_t.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <set>

#include "kernels/backend.h"

namespace cleave {

constexpr int WARP = 32;
constexpr int THREADS = 256;
constexpr int WARPS = THREADS / WARP;
constexpr int GROUP = 16;  // bytes in one load
constexpr int SPAN = 128;
constexpr int STRIPE = SPAN * WARP;
constexpr int TILE = SPAN * THREADS;
constexpr int MAX_PIECE = 1 << 30;  // positions and counts in a launch fit in 31 bits
constexpr int MAX_TILES = MAX_PIECE / TILE;

HOST_DEVICE constexpr int divide_up(int size, int unit) {
  return (size + unit - 1) / unit;
}

// Output bytes in the high half and marks in the low, so that one addition sums both.
using Counts = unsigned long long;

HOST_DEVICE constexpr Counts counts_of(uint32_t bytes, uint32_t marks) {
  return Counts{bytes} << 32 | marks;
}
HOST_DEVICE constexpr uint32_t bytes_in(Counts counts) {
  return static_cast<uint32_t>(counts >> 32);
}
HOST_DEVICE constexpr uint32_t marks_in(Counts counts) {
  return static_cast<uint32_t>(counts);
}

// A launch's input. Any aligned group that holds a readable byte may be loaded whole.
struct Piece {
  const uint8_t *data;  // aligned to GROUP
  int size;
  int before, after;                           // readable bytes on each side
  bool ends;                                   // the input ends at size + after
  carry from;                                  // at data[0]
  const uint32_t *planes[PROGRAM_MAX_PLANES];  // a bit a byte, in whole tiles; NULL reads as 0
  const uint8_t *starts;                       // each span's first state, where that is known
};

// A launch's output. Unless it `writes`, the launch only counts.
struct Target {
  bool writes;
  bool narrow;  // marks are 32-bit
  uint8_t *bytes;
  void *marks;
  uint32_t byte_room, mark_room;
  uint64_t mark_base;  // what a mark of 0 stands for
};

HOST_DEVICE inline bool target_holds(const Target &target, Counts counts) {
  return bytes_in(counts) <= target.byte_room && marks_in(counts) <= target.mark_room;
}

// What the kernels of one piece found. It is all zero before they start.
struct Report {
  Counts counts;
  unsigned long long failure;  // ~(position << 8 | reason) of the first failing rule, or 0
  effect counted;              // what the piece did to the counter
  uint32_t consumed;           // by a launch that writes: the bytes whose output fitted
  uint32_t last_start;         // one more than the position of the last RULE_STARTS
  uint32_t delimiter_bytes;    // literal: how many of a delimiter's bytes end the piece
  uint32_t spilled;            // some tile's output was too dense to keep
  uint32_t needs_walker;       // the gram kernel met a failing rule, so its results do not hold
  uint32_t state;              // at the piece's end
  uint32_t window_bits;        // the stack window's, at the piece's end
  int deepest, headroom;       // the stack's greatest depth, and STACK_DEPTH + 1 less its least
  alignas(8) uint8_t ends[PROGRAM_MAX_STATES];  // the same for every first state, when summarizing
};

// The device memory that a lane's launches share, zero between pieces. A chain is the tile states
// of one look-back scan, with the ticket that deals out its tiles.
struct Board {
  enum { STATE_CHAIN, COUNTER_CHAIN, OUTPUT_CHAIN, CHAINS };
  unsigned long long states[CHAINS][MAX_TILES];
  alignas(128) uint32_t tickets[CHAINS];
  alignas(128) Report report;
};

struct Queue {
  cudaStream_t stream;
  Board *board;
  int processors;
  int shared_limit;                        // the most shared memory that a block may ask for
  mutable std::set<const void *> allowed;  // the kernels that have been told so
};

// Copies the report to mapped host memory, and zeroes what a piece of `size` bytes used.
void launch_report(const Queue &queue, int size, Report *host_report);

constexpr int SEARCH_PREFIX = 8;  // delimiter bytes that are compared in registers

struct Delimiter {
  literal rules;
  int size;
  uint32_t repeated[SEARCH_PREFIX];  // each of its first bytes, four times over
  uint8_t bytes[PROGRAM_MAX_DELIMITER];
};

void launch_literal(const Queue &queue, const Piece &piece, const Delimiter &delimiter,
                    const Target &target);

// A pattern or a delimiter, on the device.
struct Matcher {
  const uint8_t *filter;  // by byte: bit 7 - i is set if no run has it at offset i
  const pattern_run *runs;
  const byte_set *sets;
  int run_count;
};

// Sets a bit where a run matches, for the bytes from `first` (0 or -MARGIN) to the piece's end.
void launch_match(const Queue &queue, const Piece &piece, const Matcher &matcher, int first,
                  uint32_t *plane);

// From the starts of a delimiter, which begin at -MARGIN, to a plane of the given kind.
void launch_spread(const Queue &queue, const Piece &piece, const uint32_t *starts,
                   int delimiter_size, plane_kind kind, uint32_t *plane);

// A program's table on the device, in the forms that table.h builds.
struct Table {
  int state_count, class_count, symbol_count;
  const uint8_t *class_of;
  const rule *rules;
  const uint32_t *steps;  // the rules, packed: see step.h
  const uint8_t *next;    // by symbol, then state, in rows of `row` bytes
  int row;
  int pair_count;  // rows that follow in `next`, for two symbols at a step, the first one lowest
  bool marks_in_output;
};

// What a program's output consists of, where each rule that has any has the same.
struct Selection {
  bool applies;
  bool copies, marks, starts;
};

// A small machine's table for four bytes at a time. See grams.cu.
struct Grams {
  enum Kind { STATES, SELECT, REWRITE };
  static constexpr uint32_t FAILS = 8;  // SELECT: added to a next state if a rule fails on the way

  Kind kind;   // the most that this table can do
  int count;   // 0 if there is no such table
  int stride;  // from one part of `entries` to the next; a launch may use only the first `count`
  // By gram, with a nibble for each state: the next states, and then by gram again the outputs.
  // A tiny machine has both in one word, with the outputs in the high half. For REWRITE the byte
  // selectors follow, by gram and then state.
  const uint32_t *entries;
  uint32_t constants;  // REWRITE: the bytes of text that selectors can pick
};

constexpr int TINY_STATES = 4;
constexpr int SMALL_STATES = 8;
constexpr int GRAM = 4;

HOST_DEVICE constexpr uint32_t grams_of_length(uint32_t symbols, int length) {
  uint32_t count = 1;
  for (int i = 0; i < length; i++) count *= symbols;
  return count;
}

// A table has the whole grams, and then the short ones by length, from the empty one up.
HOST_DEVICE constexpr uint32_t first_short_gram(uint32_t symbols, int length) {
  uint32_t first = grams_of_length(symbols, GRAM);
  for (int i = 0; i < length; i++) first += grams_of_length(symbols, i);
  return first;
}

// Sparse output, packed by a count for the emit that follows it.
struct Kept {
  static constexpr int SLOT = TILE / 64 * 5;  // items a tile; under a quarter of the input's size
  static constexpr int BAND = 1024;           // tiles whose counts are summed together
  static constexpr int BANDS = MAX_TILES / BAND;
  uint32_t *counts;   // by tile; NULL to keep nothing
  uint32_t *offsets;  // by tile, within its band
  uint32_t *band_counts;
  uint16_t *positions;
  uint8_t *bytes;
};

// All that a kernel for a table needs. One that finds states fills `starts`, if that is not NULL.
struct Pass {
  Piece piece;
  Table table;
  Grams grams;
  Selection selection;
  Target target;
  Kept kept;
  uint8_t *starts;
  Board *board;
};

// Finds the states, unless the piece has them, and does what else the gram table can.
void launch_grams(const Queue &queue, const Pass &pass);

// These find each span's first state, or without `starts` Report.ends.
void launch_small_states(const Queue &queue, const Pass &pass);
void launch_large_states(const Queue &queue, const Pass &pass, uint8_t *scratch);
size_t large_states_scratch(const Table &table, int size);

struct CounterPlanes {
  plane tests[PROGRAM_MAX_PLANES];
  uint32_t *bits[PROGRAM_MAX_PLANES];  // NULL where a plane is not wanted
  uint32_t modulus;
};

// The levels of the stack that one launch follows.
struct StackWindow {
  static constexpr int LEVELS = 31;
  int first;
  uint32_t bits;  // at the piece's start
  bool adds;      // to the planes of an earlier window
  byte_set pushes_one;
  uint32_t *planes[PROGRAM_MAX_PLANES];
};

// These need piece.starts.
void launch_counter(const Queue &queue, const Pass &pass, const CounterPlanes &planes);
void launch_stack(const Queue &queue, const Pass &pass, const StackWindow &window);
void launch_walker(const Queue &queue, const Pass &pass);

// Writes what pass.kept holds.
void launch_unpack(const Queue &queue, const Pass &pass);

}  // namespace cleave
