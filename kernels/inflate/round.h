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

// Moves past a token of 1 to 48 bits, and returns its litlen's entry.
STEP uint32_t token_skip(const struct decoder *decoder, uint32_t *bit) {
  uint32_t bits = stage_peek(decoder, *bit), entry = codes_find_litlen(&decoder->codes, bits);
  *bit += entry_size(entry);
  if (litlen_kind(entry) >= AS_LITERAL) return entry;

  // A length takes 20 bits at most, which leaves enough for the table.
  uint32_t second = decoder->codes.distance_table[lowest(bits >> entry_size(entry), DISTANCE_BITS)];
  if (!second) second = codes_find_long_distance(&decoder->codes, stage_peek(decoder, *bit));
  *bit += entry_size(second);
  return entry;
}

// For one that is no stop.
STEP uint32_t token_take(const struct decoder *decoder, uint32_t *bit) {
  uint32_t bits = stage_peek(decoder, *bit), entry = codes_find_litlen(&decoder->codes, bits);
  *bit += entry_size(entry);
  if (litlen_kind(entry) >= AS_LITERAL) return litlen_value(entry) << TOKEN_SHIFT | 1;
  uint32_t length = entry_read_length(entry, bits);

  entry = decoder->codes.distance_table[lowest(bits >> entry_size(entry), DISTANCE_BITS)];
  bits = stage_peek(decoder, *bit);
  if (!entry) entry = codes_find_long_distance(&decoder->codes, bits);
  *bit += entry_size(entry);
  return entry_read_distance(entry, bits) << TOKEN_SHIFT | length;
}

// A stop means nothing here, as it is likely to be no true token.
STEP uint32_t span_guess_exit(const struct decoder *decoder, uint32_t end) {
  uint32_t bit = end - GUESS_BITS;
  while (bit < end) token_skip(decoder, &bit);
  return bit;
}

// Returns where the span is left, and why if that is at a stop.
STEP uint32_t span_count(const struct decoder *decoder, uint32_t bit, uint32_t end,
                         uint32_t *token_count) {
  for (*token_count = 0; bit < end; ++*token_count) {
    uint32_t entry = token_skip(decoder, &bit);
    if (litlen_kind(entry) == AS_STOP) return bit | AT_END << litlen_value(entry);
  }
  return bit;
}

// A span's tokens on their way to memory. The threads write far apart, so each store is a request
// of its own whatever its size. All but the ends therefore go out by fours.
struct token_writer {
  uint32_t *tokens;
  uint32_t head, body;  // how many precede the first aligned four, and how many are in fours
  struct four_words last;
};

STEP struct token_writer token_writer_of(uint32_t *tokens, uint32_t count) {
  uint32_t head = -(uintptr_t)tokens % sizeof(struct four_words) / sizeof *tokens;
  struct token_writer writer = {tokens, head, beyond(count, head) / 4 * 4, {{0}}};
  return writer;
}

// Tokens come in order.
STEP void token_put(struct token_writer *writer, uint32_t index, uint32_t token) {
  const uint32_t *words = writer->last.words;
  const struct four_words last = {{words[1], words[2], words[3], token}};
  const uint32_t in_body = index - writer->head;
  writer->last = last;
  if (in_body >= writer->body) {
    writer->tokens[index] = token;
  } else if (in_body % 4 == 3) {
    four_words_store(writer->tokens + index - 3, last);
  }
}

// Above any reach, even once a round's size is taken from it.
enum { TOO_FAR = INT32_MAX };

// Returns how far in front of the span its matches reach, or TOO_FAR.
STEP uint32_t span_write(const struct decoder *decoder, uint32_t bit, uint32_t token_count,
                         uint32_t *tokens, uint32_t *size) {
  struct token_writer writer = token_writer_of(tokens, token_count);
  int32_t reach = 0;
  uint32_t farthest = 0;
  *size = 0;
  for (uint32_t i = 0; i < token_count; i++) {
    uint32_t token = token_take(decoder, &bit), length = token & TOKEN_LENGTH;
    token_put(&writer, i, token);
    int32_t lack = (int32_t)(token >> TOKEN_SHIFT) - (int32_t)*size;
    if (length > 1 && lack > reach) reach = lack;
    farthest = most(farthest, token);
    *size += length;
  }
  return farthest >> TOKEN_SHIFT > INFLATION_HISTORY ? (uint32_t)TOO_FAR : (uint32_t)reach;
}

// Its bits count from the stage's start. Threads behind a stop have no tokens.
struct round {
  spread starts, token_counts;
  uint32_t exit;
};

STEP struct round round_count(const struct decoder *decoder, uint32_t first_start) {
  struct round round = {spread_of(NO_START), spread_of(0), 0};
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
                                      &OWN(round.token_counts, thread));
    }
  }
  EACH_THREAD(thread) {
    if (thread > last) OWN(round.token_counts, thread) = 0;
  }
  round.exit = warp_pick(exits, last);
  return round;
}
