// The quick loop takes two look-ups a byte and tests nothing. After each round, a stream that is
// found in the trap takes that round again with care.
#include "kernels/cpu/screen.h"

#include <endian.h>
#include <string.h>

enum { ROUND = 32, BURST = sizeof(uint32_t) };  // in bytes of each stream

struct screening {
  const uint16_t *const *columns;
  const uint8_t *lines;
  bool is_full;
};

// Returns the state at `end`.
static size_t run_with_care(struct screening *screening, struct stream *stream, size_t at,
                            size_t end, size_t state) {
  for (; at < end; at++) {
    const uint16_t *column = screening->columns[screening->lines[at]];
    size_t next = column[state];
    if (next == FLAT_TRAP) {
      screening->is_full |= stream->snag_count == STREAM_SNAGS;
      if (screening->is_full) return FLAT_IDLE;
      stream->snags[stream->snag_count++] = (struct snag){(uint32_t)at, (uint32_t)state};
      next = column[FLAT_IDLE];
    }
    state = next;
  }
  return state;
}

// Loads bound this loop, so the bytes come in one.
static inline size_t run_burst(const uint16_t *const *columns, const uint8_t *bytes, size_t state) {
  uint32_t word;
  memcpy(&word, bytes, BURST);
  word = le32toh(word);
#pragma GCC unroll 4
  for (int i = 0; i < BURST; i++) state = columns[(uint8_t)(word >> 8 * i)][state];
  return state;
}

// Takes all streams through their bytes from `done` on, and stops at `size` or before a round that
// ends in the trap. `states` and `nexts` are those before and after the last round taken.
__attribute__((noinline)) static size_t run_quickly(const uint16_t *const *columns,
                                                    const uint8_t *const *starts, size_t done,
                                                    size_t size, uint16_t *states,
                                                    uint16_t *nexts) {
  size_t own[SCREEN_STREAMS];
#pragma GCC unroll 8
  for (int i = 0; i < SCREEN_STREAMS; i++) own[i] = nexts[i];
  bool trapped = false;
  while (done < size && !trapped) {
#pragma GCC unroll 8
    for (int i = 0; i < SCREEN_STREAMS; i++) states[i] = (uint16_t)own[i];
    do {
#pragma GCC unroll 8
      for (int i = 0; i < SCREEN_STREAMS; i++)
        own[i] = run_burst(columns, starts[i] + done, own[i]);
      done += BURST;
    } while (done % ROUND);
#pragma GCC unroll 8
    for (int i = 0; i < SCREEN_STREAMS; i++) trapped |= own[i] == FLAT_TRAP;
  }
#pragma GCC unroll 8
  for (int i = 0; i < SCREEN_STREAMS; i++) nexts[i] = (uint16_t)own[i];
  return done;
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

bool screen_run(struct screen *screen, const struct flat *flat, const uint8_t *lines, size_t size,
                uint8_t restart) {
  struct screening screening = {.columns = flat->columns, .lines = lines};
  const size_t shared = cut_streams(screen, lines, size, restart) / ROUND * ROUND;
  const uint8_t *starts[SCREEN_STREAMS];
  uint16_t befores[SCREEN_STREAMS];
  uint16_t states[SCREEN_STREAMS];
  for (int i = 0; i < SCREEN_STREAMS; i++) {
    starts[i] = lines + screen->streams[i].begin;
    states[i] = FLAT_START;
  }
  for (size_t done = 0; done < shared && !screening.is_full;) {
    done = run_quickly(flat->columns, starts, done, shared, befores, states);
    for (int i = 0; i < SCREEN_STREAMS; i++) {
      if (states[i] != FLAT_TRAP) continue;
      struct stream *stream = &screen->streams[i];
      size_t end = stream->begin + done;
      states[i] = (uint16_t)run_with_care(&screening, stream, end - ROUND, end, befores[i]);
    }
  }
  for (int i = 0; i < SCREEN_STREAMS && !screening.is_full; i++) {
    struct stream *stream = &screen->streams[i];
    run_with_care(&screening, stream, stream->begin + shared, stream->end, states[i]);
  }
  return !screening.is_full;
}
