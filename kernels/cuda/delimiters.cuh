// Cuts a field by the planes of delimiters.cu, as field_take would by its bytes.
#pragma once

#include "kernels/cuda/grid.h"

namespace cleave {

using Plane = uint32_t DelimiterWord::*;

template <Plane PLANE>
__device__ bool is_marked(const DelimiterWord *words, uint32_t bit) {
  return __ldg(&(words[bit / 32].*PLANE)) >> bit % 32 & 1;
}

// The first mark from `bit` on, or `end`.
template <Plane PLANE>
__device__ uint32_t next_mark(const DelimiterWord *words, uint32_t bit, uint32_t end) {
  uint32_t marks = __ldg(&(words[bit / 32].*PLANE)) >> bit % 32;
  while (!marks && (bit = (bit | 31) + 1) < end) marks = __ldg(&(words[bit / 32].*PLANE));
  return marks ? min(bit + __ffs(static_cast<int>(marks)) - 1, end) : end;
}

// From behind an opening quote.
__device__ inline uint32_t closing_quote(const DelimiterWord *words, uint32_t bit, uint32_t end,
                                         uint32_t &doubled) {
  for (;; bit += 2, doubled++) {
    bit = next_mark<&DelimiterWord::quotes>(words, bit, end);
    if (bit + 1 >= end || !is_marked<&DelimiterWord::quotes>(words, bit + 1)) return bit;
  }
}

// `bit` is that of the reader's byte. False, with the reader where it was, for an odd field.
__device__ inline bool field_take_marked(const DelimiterWord *words, uint32_t bit,
                                         row_reader &reader, field &field) {
  const uint32_t end = bit + static_cast<uint32_t>(reader.content_end - reader.at);
  const bool quoted = bit < end && is_marked<&DelimiterWord::quotes>(words, bit);
  uint32_t stop, doubled = 0;
  if (quoted) {
    stop = closing_quote(words, bit + 1, end, doubled) + 1;
    if (stop > end || (stop < end && !is_marked<&DelimiterWord::separators>(words, stop)))
      return false;
  } else {
    stop = next_mark<&DelimiterWord::separators>(words, bit, end);
  }
  field = {{{reader.at + quoted, reader.at + (stop - bit - quoted)}, quoted}, doubled, false};
  reader.has_ended = stop == end;
  reader.at += stop - bit + !reader.has_ended;
  return true;
}

}  // namespace cleave
