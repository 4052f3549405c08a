// The segments go through the DFA interleaved, so that their loads overlap, in rounds that test
// nothing. The trap state is never left, so a test after each round is enough. A segment that is
// found there takes that round again, a byte at a time, to note its hits.
#include "kernels/cpu/prefilter.h"

#include <endian.h>
#include <string.h>

enum { SLICE = 1024, ROUND = BLOCK, STEP = sizeof(uint16_t) };  // in bytes of each segment

struct search {
  struct prefilter *prefilter;
  const struct vector *vector;
  const struct flat_dfa *flat;
  const uint8_t *lines;
  bool is_full;
  size_t states[SEGMENTS];
  // The bytes' columns if the vector `has_permutes`, else the bytes. They are copied even then, so
  // that one register addresses all segments.
  _Alignas(BLOCK) uint8_t slices[SEGMENTS][SLICE];
};

// Returns the state at `end`.
static size_t run_noting_hits(struct search *search, struct segment *segment, size_t at, size_t end,
                              size_t state) {
  const struct flat_dfa *flat = search->flat;
  for (; at < end; at++) {
    const uint32_t *column = flat->nexts + flat->columns.values[search->lines[at]];
    uint32_t next = column[state];
    if (next == FLAT_TRAP) {
      search->is_full |= segment->hit_count == SEGMENT_HITS;
      if (search->is_full) return flat->idle;
      segment->hits[segment->hit_count++] = (struct hit){(uint32_t)at, (uint32_t)state};
      next = column[flat->idle];
    }
    state = next;
  }
  return state;
}

// Loads bound this loop, so two bytes come in one.
INLINE size_t run_two_bytes(const uint32_t *nexts, const uint8_t *column_of, bool are_columns,
                            const uint8_t *bytes, size_t state) {
  uint16_t stored;
  memcpy(&stored, bytes, STEP);
  const size_t both = le16toh(stored), first = both % 256, second = both / 256;
  state = nexts[state + (are_columns ? first : column_of[first])];
  return nexts[state + (are_columns ? second : column_of[second])];
}

INLINE void run_round(const struct search *search, bool are_columns, size_t at, size_t *afters) {
  const struct flat_dfa *flat = search->flat;
  size_t states[SEGMENTS];
#pragma GCC unroll 8
  for (int i = 0; i < SEGMENTS; i++) states[i] = search->states[i];
  for (const size_t end = at + ROUND; at < end; at += STEP) {
#pragma GCC unroll 8
    for (int i = 0; i < SEGMENTS; i++) {
      states[i] = run_two_bytes(flat->nexts, flat->columns.values, are_columns,
                                search->slices[i] + at, states[i]);
    }
  }
#pragma GCC unroll 8
  for (int i = 0; i < SEGMENTS; i++) afters[i] = states[i];
}

// Apart from its caller, so that the states get the registers.
__attribute__((noinline)) static void run_unchecked(const struct search *search, size_t at,
                                                    size_t *afters) {
  if (search->vector->has_permutes) {
    run_round(search, true, at, afters);
  } else {
    run_round(search, false, at, afters);
  }
}

static void fill_slices(struct search *search, size_t offset, size_t size) {
  static const uint8_t no_contexts[SLICE];
  const struct vector *vector = search->vector;
  for (int i = 0; i < SEGMENTS; i++) {
    const uint8_t *bytes = search->lines + search->prefilter->segments[i].begin + offset;
    uint8_t *slice = search->slices[i];
    if (vector->has_permutes) {
      vector->classify(&search->flat->columns, bytes, no_contexts, size / BLOCK, slice);
    } else {
      memcpy(slice, bytes, size);
    }
  }
}

// Runs `size` bytes, in whole rounds, from the same offset in each segment.
static void run_slices(struct search *search, size_t offset, size_t size) {
  fill_slices(search, offset, size);
  for (size_t done = 0; done < size; done += ROUND) {
    size_t afters[SEGMENTS];
    run_unchecked(search, done, afters);
    for (int i = 0; i < SEGMENTS; i++) {
      if (afters[i] == FLAT_TRAP) {
        struct segment *segment = &search->prefilter->segments[i];
        size_t at = segment->begin + offset + done;
        afters[i] = run_noting_hits(search, segment, at, at + ROUND, search->states[i]);
      }
      search->states[i] = afters[i];
    }
  }
}

// Returns the size of the shortest.
static size_t cut_segments(struct prefilter *prefilter, const uint8_t *lines, size_t size,
                           uint8_t restart) {
  size_t shortest = size;
  size_t begin = 0;
  for (size_t i = 0; i < SEGMENTS; i++) {
    size_t from = size * (i + 1) / SEGMENTS;
    if (from < begin) from = begin;
    const uint8_t *last = memchr(lines + from, restart, size - from);
    size_t end = last ? (size_t)(last + 1 - lines) : size;
    struct segment *segment = &prefilter->segments[i];
    segment->begin = (uint32_t)begin;
    segment->end = (uint32_t)end;
    segment->hit_count = 0;
    if (end - begin < shortest) shortest = end - begin;
    begin = end;
  }
  return shortest;
}

bool prefilter_run(struct prefilter *prefilter, const struct vector *vector,
                   const struct flat_dfa *flat, const uint8_t *lines, size_t size,
                   uint8_t restart) {
  struct search search = {.prefilter = prefilter, .vector = vector, .flat = flat, .lines = lines};
  const size_t shared = cut_segments(prefilter, lines, size, restart) / ROUND * ROUND;
  for (int i = 0; i < SEGMENTS; i++) search.states[i] = flat->start;
  for (size_t done = 0; done < shared && !search.is_full; done += SLICE) {
    run_slices(&search, done, shared - done < SLICE ? shared - done : SLICE);
  }
  for (int i = 0; i < SEGMENTS && !search.is_full; i++) {
    struct segment *segment = &prefilter->segments[i];
    run_noting_hits(&search, segment, segment->begin + shared, segment->end, search.states[i]);
  }
  return !search.is_full;
}
