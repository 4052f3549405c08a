// A warp turns a segment's tokens into symbols, 32 at a time and a thread each.
//
// A symbol is a byte, or a reference to one in front of the segment, which is not known yet. A
// match copies either kind. If its source is among the same 32, pointer jumping finds it. Where
// no segment has references, as in BGZF, the symbols are the output's bytes.
#pragma once

#include "kernels/inflate/work.h"

enum { REFERENCE = INFLATION_HISTORY };

// For a distance from 1 to INFLATION_HISTORY.
STEP uint32_t reference_of(uint32_t distance) {
  return REFERENCE + distance - 1;
}

STEP uint32_t reference_distance(uint32_t symbol) {
  return symbol - REFERENCE + 1;
}

// A segment's symbols. Their width is a constant of each kernel.
struct symbols {
  uint8_t *memory;
  uint32_t width;
};

STEP uint32_t symbols_get(struct symbols symbols, uint32_t at) {
  return symbols.width == 1 ? symbols.memory[at] : ((const uint16_t *)symbols.memory)[at];
}

STEP void symbols_set(struct symbols symbols, uint32_t at, uint32_t value) {
  if (symbols.width == 1) {
    symbols.memory[at] = (uint8_t)value;
  } else {
    ((uint16_t *)symbols.memory)[at] = (uint16_t)value;
  }
}

// The matches of all 32 tokens then wait for memory together, and not in turns. To fetch a match's
// end too costs more than it saves.
STEP void token_prefetch(struct symbols symbols, uint32_t end, uint32_t token) {
  uint32_t length = token & TOKEN_LENGTH, distance = token >> TOKEN_SHIFT;
  if (length <= 1 || distance > end - length) return;
  prefetch(symbols.memory + (size_t)(end - distance - length) * symbols.width);
}

// Writes the symbols from `position` on, 32 or up to `end`. Each thread has its symbol's token.
STEP void symbols_write(struct symbols symbols, uint32_t position, uint32_t end, spread tokens) {
  spread values = tokens, sources = tokens, waits = tokens;
  EACH_THREAD(thread) {
    uint32_t at = position + thread, value = OWN(tokens, thread) >> TOKEN_SHIFT;
    uint32_t distance = at < end && (OWN(tokens, thread) & TOKEN_LENGTH) > 1 ? value : 0;
    if (distance > thread)
      value = distance > at ? reference_of(distance - at) : symbols_get(symbols, at - distance);
    OWN(values, thread) = value;
    OWN(sources, thread) = distance > thread ? thread : thread - distance;
    OWN(waits, thread) = OWN(sources, thread) != thread;
  }
  if (warp_ballot(waits)) {
    UNROLL
    for (uint32_t reach = 1; reach < WARP_THREADS; reach *= 2)
      sources = warp_gather(sources, sources);
    values = warp_gather(values, sources);
  }
  EACH_THREAD(thread) {
    if (position + thread < end) symbols_set(symbols, position + thread, OWN(values, thread));
  }
}

// Each thread has a token, or behind the last one 0. Returns the position behind their symbols.
STEP uint32_t tokens_copy(struct symbols symbols, uint32_t position, spread tokens) {
  spread lengths = tokens, marks = tokens, owners = tokens;
  EACH_THREAD(thread) OWN(lengths, thread) &= TOKEN_LENGTH;
  spread ends = warp_scan(lengths);
  EACH_THREAD(thread) token_prefetch(symbols, position + OWN(ends, thread), OWN(tokens, thread));
  uint32_t size = warp_pick(ends, WARP_THREADS - 1);
  for (uint32_t done = 0, begun = 0; done < size; done += WARP_THREADS) {
    EACH_THREAD(thread) {
      uint32_t offset = OWN(ends, thread) - OWN(lengths, thread) - done;
      OWN(marks, thread) = OWN(lengths, thread) > 0 && offset < WARP_THREADS ? 1U << offset : 0;
    }
    uint32_t starts = warp_or(marks);
    EACH_THREAD(thread) {
      OWN(owners, thread) = begun + bit_count(starts << (WARP_THREADS - 1 - thread)) - 1;
    }
    begun += bit_count(starts);
    symbols_write(symbols, position + done, position + size, warp_gather(tokens, owners));
  }
  return position + size;
}

STEP spread tokens_load(const struct writing *writing, struct link link, uint32_t first) {
  spread tokens = spread_of(0);
  EACH_THREAD(thread) {
    if (first + thread < link.token_count)
      OWN(tokens, thread) = writing->tokens[link.first_token + first + thread];
  }
  return tokens;
}

// The next tokens are loaded a turn ahead, since nothing else hides that wait.
STEP void link_copy(const struct writing *writing, struct link link, bool has_references) {
  const struct symbols symbols = {
      has_references ? (uint8_t *)(writing->symbols + link.begin) : writing->output + link.begin,
      has_references ? 2U : 1U};
  spread next = tokens_load(writing, link, 0);
  for (uint32_t first = 0, position = 0; first < link.token_count; first += WARP_THREADS) {
    spread tokens = next;
    next = tokens_load(writing, link, first + WARP_THREADS);
    position = tokens_copy(symbols, position, tokens);
  }
}
