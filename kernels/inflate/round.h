// A warp decodes the next 4 KiB of a block, each thread a span of 1024 bits.
//
// Only the first thread knows where its first token begins. But a Huffman decoder that starts at a
// wrong bit soon falls into step with the true one. So each thread guesses where it will leave its
// span, and then decodes from where its neighbour left, until no start moves. Each turn settles one
// more thread at least, so a code that never falls into step is only slow.
#pragma once

#include "kernels/inflate/codes.h"

enum { SPAN_BITS = 1024, GUESS_BITS = 512, STAGE_WORDS = WARP_THREADS * SPAN_BITS / 32 + 4 };

// A word is left out after each span, so that neighbouring threads read different banks.
struct decoder {
  struct codes codes;
  uint32_t stage[STAGE_WORDS + STAGE_WORDS / 32 + 1];
};

// Above the bit at which a span was left.
enum { AT_END = 1 << 29, AT_DAMAGE = AT_END << STOP_AT_DAMAGE, STOPPED = AT_END | AT_DAMAGE };

// The word that is left out repeats the next one, so that any two words are neighbours. The loop is
// unrolled so that its loads wait together.
STEP void stage_fill(struct decoder *decoder, const uint32_t *words) {
  EACH_THREAD(thread) {
    UNROLL
    for (uint32_t first = 0; first < STAGE_WORDS; first += WARP_THREADS) {
      uint32_t i = first + thread;
      if (i < STAGE_WORDS) decoder->stage[i + first / 32] = words[i];
    }
    uint32_t next = (thread + 1) * 32;
    decoder->stage[next + thread] = words[next];
  }
}

STEP uint32_t stage_peek(const struct decoder *decoder, uint32_t bit) {
  const uint32_t *words = decoder->stage + bit / 32 + bit / SPAN_BITS;
  return funnel(words[0], words[1], bit);
}

// Returns a token, or with the length 0 a stop in place of its distance. It takes 1 to 48 bits.
STEP uint32_t token_take(const struct decoder *decoder, uint32_t *bit, bool wants_distance) {
  uint32_t bits = stage_peek(decoder, *bit), entry = codes_find_litlen(&decoder->codes, bits);
  uint32_t extra_bits = entry_extra_bits(entry);
  *bit += entry_length(entry);
  if (extra_bits >= AS_LITERAL) return entry >> 8 << TOKEN_SHIFT | (extra_bits == AS_LITERAL);
  bits >>= entry_length(entry);
  uint32_t length = 3 + (entry >> 8) + lowest(bits, extra_bits);
  *bit += extra_bits;

  // A length takes 20 bits at most, which leaves enough for the table.
  entry = decoder->codes.distance_table[lowest(bits >> extra_bits, DISTANCE_BITS)];
  if (!entry) entry = codes_find_long_distance(&decoder->codes, stage_peek(decoder, *bit));
  extra_bits = entry_extra_bits(entry);
  if (extra_bits == AS_STOP) return STOP_AT_DAMAGE << TOKEN_SHIFT;
  *bit += entry_length(entry) + extra_bits;
  if (!wants_distance) return length;
  bits = stage_peek(decoder, *bit - extra_bits);
  uint32_t distance = 1 + (entry >> 8 << extra_bits) + lowest(bits, extra_bits);
  return distance << TOKEN_SHIFT | length;
}

// A stop means nothing here, as it is likely to be no true token.
STEP uint32_t span_guess_exit(const struct decoder *decoder, uint32_t end) {
  uint32_t bit = end - GUESS_BITS;
  while (bit < end) token_take(decoder, &bit, false);
  return bit;
}

// Returns where the span is left, and why if that is at a stop.
STEP uint32_t span_count(const struct decoder *decoder, uint32_t bit, uint32_t end,
                         uint32_t *token_count, uint32_t *size) {
  for (*token_count = *size = 0; bit < end; ++*token_count) {
    uint32_t token = token_take(decoder, &bit, false);
    if (!(token & TOKEN_LENGTH)) return bit | AT_END << (token >> TOKEN_SHIFT);
    *size += token & TOKEN_LENGTH;
  }
  return bit;
}

// `size` bytes precede the span. Returns how far in front of those its matches reach.
STEP uint32_t span_write(const struct decoder *decoder, uint32_t bit, uint32_t token_count,
                         uint32_t size, uint32_t *tokens) {
  int32_t reach = 0;
  for (uint32_t i = 0; i < token_count; i++) {
    uint32_t token = tokens[i] = token_take(decoder, &bit, true), length = token & TOKEN_LENGTH;
    int32_t lack = (int32_t)(token >> TOKEN_SHIFT) - (int32_t)size;
    if (length > 1 && lack > reach) reach = lack;
    size += length;
  }
  return (uint32_t)reach;
}

// Its bits count from the stage's start. Threads behind a stop have no tokens.
struct round {
  spread starts, token_counts, sizes;
  uint32_t exit;
};

STEP struct round round_count(const struct decoder *decoder, uint32_t first_start) {
  struct round round = {spread_of(NO_START), spread_of(0), spread_of(0), 0};
  spread exits = spread_of(0), moves = exits, stops = exits;
  EACH_THREAD(thread) OWN(exits, thread) = span_guess_exit(decoder, (thread + 1) * SPAN_BITS);
  uint32_t last;
  for (;;) {
    spread starts = warp_shift(exits, 1, first_start);
    EACH_THREAD(thread) {
      OWN(moves, thread) =
          OWN(starts, thread) != OWN(round.starts, thread) && !(OWN(starts, thread) & STOPPED);
      OWN(stops, thread) = OWN(exits, thread) & STOPPED;
    }
    last = least(first_bit(warp_ballot(stops)), WARP_THREADS - 1);
    if (first_bit(warp_ballot(moves)) > last) break;
    EACH_THREAD(thread) {
      if (!OWN(moves, thread)) continue;
      OWN(round.starts, thread) = OWN(starts, thread);
      OWN(exits, thread) = span_count(decoder, OWN(starts, thread), (thread + 1) * SPAN_BITS,
                                      &OWN(round.token_counts, thread), &OWN(round.sizes, thread));
    }
  }
  EACH_THREAD(thread) {
    if (thread > last) OWN(round.token_counts, thread) = OWN(round.sizes, thread) = 0;
  }
  round.exit = warp_pick(exits, last);
  return round;
}
