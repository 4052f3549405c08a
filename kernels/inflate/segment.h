// A warp decodes a segment: blocks, trailers and members' headers, up to the next cell's start.
// It writes no token outside its own bits' share, and stops in front of what it cannot finish.
#pragma once

#include "kernels/inflate/round.h"

struct reading {
  struct segment segment;  // so far
  uint32_t limit;          // in bits
  uint32_t *tokens, token_room;
};

STEP uint32_t decoding_find_limit(const struct decoding *decoding, uint32_t cell) {
  uint32_t limit = least(decoding->bit_count, decoding->starts[cell] + SEGMENT_MOST_BITS);
  for (uint32_t next = cell + 1; next < decoding->cell_count && next * CELL_BITS < limit; next++)
    limit = least(limit, decoding->starts[next]);
  return limit;
}

STEP bool reading_has_room(const struct reading *reading, uint32_t end, uint32_t token_count,
                           uint32_t size) {
  return end <= reading->limit &&
         token_count <= reading->token_room - reading->segment.token_count &&
         size <= SEGMENT_MOST_SIZE - reading->segment.size;
}

STEP void segment_grow(struct segment *segment, uint32_t end, uint32_t token_count, uint32_t size) {
  segment->end = end;
  segment->token_count += token_count;
  segment->size += size;
}

// Each of these takes one part. If it returns false, the reading is of no more use.

STEP bool reading_take_stored(struct reading *reading, const uint32_t *words) {
  uint32_t bit = (reading->segment.end + 3 + 7) / 8 * 8, size = bits_read(words, &bit, 16);
  if ((size ^ bits_read(words, &bit, 16)) != 0xffff) return false;
  if (!reading_has_room(reading, bit + 8 * size, size, size)) return false;
  const uint8_t *bytes = (const uint8_t *)words + bit / 8;
  uint32_t *tokens = reading->tokens + reading->segment.token_count;
  EACH_THREAD(thread) {
    for (uint32_t i = thread; i < size; i += WARP_THREADS)
      tokens[i] = (uint32_t)bytes[i] << TOKEN_SHIFT | 1;
  }
  segment_grow(&reading->segment, bit + 8 * size, size, size);
  return true;
}

// Returns how far in front of the round its matches reach: past INFLATION_HISTORY if one is bad.
STEP uint32_t round_write(const struct round *round, const struct decoder *decoder,
                          spread token_ends, uint32_t *tokens, uint32_t *size) {
  spread reaches = spread_of(0), sizes = reaches;
  EACH_THREAD(thread) {
    uint32_t count = OWN(round->token_counts, thread);
    OWN(reaches, thread) =
        span_write(decoder, OWN(round->starts, thread), count,
                   tokens + OWN(token_ends, thread) - count, &OWN(sizes, thread));
  }
  spread ends = warp_scan(sizes);
  EACH_THREAD(thread) {
    OWN(reaches, thread) = beyond(OWN(reaches, thread), OWN(ends, thread) - OWN(sizes, thread));
  }
  *size = warp_pick(ends, WARP_THREADS - 1);
  return warp_most(reaches);
}

STEP bool reading_take_round(struct reading *reading, struct decoder *decoder,
                             const uint32_t *words, bool *has_ended) {
  struct segment *segment = &reading->segment;
  stage_fill(decoder, words + segment->end / 32);
  struct round round = round_count(decoder, segment->end % 32);
  spread token_ends = warp_scan(round.token_counts);
  uint32_t token_count = warp_pick(token_ends, WARP_THREADS - 1), size;
  uint32_t end = segment->end / 32 * 32 + (round.exit & ~STOPPED);
  if ((round.exit & AT_DAMAGE) || !reading_has_room(reading, end, token_count, 0)) return false;

  uint32_t reach =
      round_write(&round, decoder, token_ends, reading->tokens + segment->token_count, &size);
  if (reach > INFLATION_HISTORY || !reading_has_room(reading, end, token_count, size)) return false;
  reach = beyond(reach, segment->size - segment->member_begin);
  segment->reach = most(segment->reach, reach);
  segment_grow(segment, end, token_count, size);
  *has_ended = round.exit & AT_END;
  return reach == 0 || segment->trailer_count == 0;
}

STEP bool reading_take_block(struct reading *reading, struct decoder *decoder,
                             const uint32_t *words) {
  struct segment *segment = &reading->segment;
  uint32_t first_bits = bits_at(words, segment->end), type = lowest(first_bits >> 1, 2);
  if (first_bits % 2) segment->part = GZIP_TRAILER;
  if (type == STORED_BLOCK) return reading_take_stored(reading, words);
  if (type > DYNAMIC_BLOCK) return false;
  segment->end = codes_read(&decoder->codes, words, segment->end);
  if (segment->end == 0) return false;
  for (bool has_ended = false; !has_ended;) {
    if (!reading_take_round(reading, decoder, words, &has_ended)) return false;
  }
  return true;
}

STEP bool reading_take_trailer(struct reading *reading, const struct decoding *decoding,
                               uint32_t cell) {
  struct segment *segment = &reading->segment;
  uint32_t bit = (segment->end + 7) / 8 * 8;
  if (bit + 64 > reading->limit) return false;
  spread is_noted = spread_of(0);
  EACH_THREAD(thread) {
    uint32_t index = thread == 0 ? count_up(decoding->trailer_count) : UINT32_MAX;
    if (index >= decoding->trailer_room) continue;
    struct trailer trailer = {cell,
                              segment->trailer_count,
                              bit / 8,
                              segment->size,
                              bits_at(decoding->words, bit),
                              bits_at(decoding->words, bit + 32),
                              member_bgzf_size(decoding->words, bit + 64)};
    decoding->trailers[index] = trailer;
    OWN(is_noted, thread) = true;
  }
  segment->end = bit + 64;
  segment->part = GZIP_HEADER;
  segment->trailer_count++;
  segment->member_begin = segment->size;
  return warp_ballot(is_noted);
}

STEP bool reading_take_part(struct reading *reading, struct decoder *decoder,
                            const struct decoding *decoding, uint32_t cell) {
  struct segment *segment = &reading->segment;
  if (segment->part == GZIP_BLOCK) return reading_take_block(reading, decoder, decoding->words);
  if (segment->part == GZIP_TRAILER) return reading_take_trailer(reading, decoding, cell);
  segment->end = member_header_end(decoding->words, segment->end, reading->limit);
  segment->part = GZIP_BLOCK;
  return segment->end > 0;
}

// A part takes 10 bits at least, and a fixed block's tables take as long as a round. So a segment
// of tiny blocks stops early.
enum { SEGMENT_MOST_PARTS = 512 };

STEP void cell_decode(struct decoder *decoder, const struct decoding *decoding, uint32_t cell) {
  uint32_t start = decoding->starts[cell];
  struct segment done = {
      start, start, cell ? (uint32_t)GZIP_BLOCK : decoding->first_part, 0, 0, 0, 0, 0, 0};
  if (start != NO_START) {
    done.bgzf_size = member_bgzf_size(decoding->words, start);
    uint32_t limit = most(start, decoding_find_limit(decoding, cell));
    struct reading reading = {done, limit, decoding->tokens + start / BITS_PER_TOKEN,
                              (limit - start) / BITS_PER_TOKEN};
    for (uint32_t parts = 0; parts < SEGMENT_MOST_PARTS && done.end < limit; parts++) {
      if (!reading_take_part(&reading, decoder, decoding, cell)) break;
      done = reading.segment;
    }
  }
  EACH_THREAD(thread) {
    if (thread == 0) decoding->segments[cell] = done;
  }
}
