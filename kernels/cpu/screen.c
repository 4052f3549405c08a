// All streams go through a strip of bytes side by side, in rounds that test nothing. After each, a
// stream that is found in the trap takes that round again with care.
#include "kernels/cpu/screen.h"

#include <endian.h>
#include <string.h>

enum { STRIP = 1024, ROUND = BLOCK, BURST = sizeof(uint16_t) };  // in bytes of each stream

struct screening {
  struct screen *screen;
  const struct vector *vector;
  const struct flat *flat;
  const uint8_t *lines;
  bool is_full;
  size_t states[SCREEN_STREAMS];
  // The bytes' columns if the vector `has_permutes`, else the bytes. They are copied even then, so
  // that one register addresses all streams.
  _Alignas(BLOCK) uint8_t strips[SCREEN_STREAMS][STRIP];
};

// Returns the state at `end`.
static size_t run_with_care(struct screening *screening, struct stream *stream, size_t at,
                            size_t end, size_t state) {
  const struct flat *flat = screening->flat;
  for (; at < end; at++) {
    const uint32_t *column = flat->nexts + flat->columns.values[screening->lines[at]];
    uint32_t next = column[state];
    if (next == FLAT_TRAP) {
      screening->is_full |= stream->snag_count == STREAM_SNAGS;
      if (screening->is_full) return flat->idle;
      stream->snags[stream->snag_count++] = (struct snag){(uint32_t)at, (uint32_t)state};
      next = column[flat->idle];
    }
    state = next;
  }
  return state;
}

// Loads bound this loop, so two bytes come in one.
INLINE size_t run_burst(const uint32_t *nexts, const uint8_t *column_of, bool are_columns,
                        const uint8_t *bytes, size_t state) {
  uint16_t stored;
  memcpy(&stored, bytes, BURST);
  const size_t both = le16toh(stored), first = both % 256, second = both / 256;
  state = nexts[state + (are_columns ? first : column_of[first])];
  return nexts[state + (are_columns ? second : column_of[second])];
}

INLINE void run_round(const struct screening *screening, bool are_columns, size_t at,
                      size_t *afters) {
  const struct flat *flat = screening->flat;
  size_t states[SCREEN_STREAMS];
#pragma GCC unroll 8
  for (int i = 0; i < SCREEN_STREAMS; i++) states[i] = screening->states[i];
  for (const size_t end = at + ROUND; at < end; at += BURST) {
#pragma GCC unroll 8
    for (int i = 0; i < SCREEN_STREAMS; i++) {
      states[i] = run_burst(flat->nexts, flat->columns.values, are_columns,
                            screening->strips[i] + at, states[i]);
    }
  }
#pragma GCC unroll 8
  for (int i = 0; i < SCREEN_STREAMS; i++) afters[i] = states[i];
}

// Apart from its caller, so that the states get the registers.
__attribute__((noinline)) static void run_quickly(const struct screening *screening, size_t at,
                                                  size_t *afters) {
  if (screening->vector->has_permutes) {
    run_round(screening, true, at, afters);
  } else {
    run_round(screening, false, at, afters);
  }
}

static void fill_strips(struct screening *screening, size_t offset, size_t size) {
  static const uint8_t no_contexts[STRIP];
  const struct vector *vector = screening->vector;
  for (int i = 0; i < SCREEN_STREAMS; i++) {
    const uint8_t *bytes = screening->lines + screening->screen->streams[i].begin + offset;
    uint8_t *strip = screening->strips[i];
    if (vector->has_permutes) {
      vector->classify(&screening->flat->columns, bytes, no_contexts, size / BLOCK, strip);
    } else {
      memcpy(strip, bytes, size);
    }
  }
}

// Runs `size` bytes, in whole rounds, from the same offset in each stream.
static void run_strips(struct screening *screening, size_t offset, size_t size) {
  fill_strips(screening, offset, size);
  for (size_t done = 0; done < size; done += ROUND) {
    size_t afters[SCREEN_STREAMS];
    run_quickly(screening, done, afters);
    for (int i = 0; i < SCREEN_STREAMS; i++) {
      if (afters[i] == FLAT_TRAP) {
        struct stream *stream = &screening->screen->streams[i];
        size_t at = stream->begin + offset + done;
        afters[i] = run_with_care(screening, stream, at, at + ROUND, screening->states[i]);
      }
      screening->states[i] = afters[i];
    }
  }
}

// Returns the size of the shortest.
static size_t cut_streams(struct screen *screen, const uint8_t *lines, size_t size,
                          uint8_t restart) {
  size_t shortest = size;
  size_t begin = 0;
  for (size_t i = 0; i < SCREEN_STREAMS; i++) {
    size_t from = size * (i + 1) / SCREEN_STREAMS;
    if (from < begin) from = begin;
    const uint8_t *last = memchr(lines + from, restart, size - from);
    size_t end = last ? (size_t)(last + 1 - lines) : size;
    struct stream *stream = &screen->streams[i];
    stream->begin = (uint32_t)begin;
    stream->end = (uint32_t)end;
    stream->snag_count = 0;
    if (end - begin < shortest) shortest = end - begin;
    begin = end;
  }
  return shortest;
}

bool screen_run(struct screen *screen, const struct vector *vector, const struct flat *flat,
                const uint8_t *lines, size_t size, uint8_t restart) {
  struct screening screening = {.screen = screen, .vector = vector, .flat = flat, .lines = lines};
  const size_t shared = cut_streams(screen, lines, size, restart) / ROUND * ROUND;
  for (int i = 0; i < SCREEN_STREAMS; i++) screening.states[i] = flat->start;
  for (size_t done = 0; done < shared && !screening.is_full; done += STRIP) {
    run_strips(&screening, done, shared - done < STRIP ? shared - done : STRIP);
  }
  for (int i = 0; i < SCREEN_STREAMS && !screening.is_full; i++) {
    struct stream *stream = &screen->streams[i];
    run_with_care(&screening, stream, stream->begin + shared, stream->end, screening.states[i]);
  }
  return !screening.is_full;
}
