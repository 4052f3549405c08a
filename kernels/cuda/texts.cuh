// Copies the texts of a band into a body. All threads of a warp take part in each function.
#pragma once

#include "kernels/cuda/bands.cuh"

namespace cleave {

struct Text {
  const uint8_t *from;
  uint32_t written, size;  // with its escapes or doubled quotes, and without
  uint32_t start;          // in the column's text
};

__device__ inline const uint8_t *address_of(const uint8_t *own, int thread) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a shuffle takes no pointer
  return reinterpret_cast<const uint8_t *>(
      __shfl_sync(ALL_THREADS, reinterpret_cast<unsigned long long>(own), thread));
}

__device__ inline Text text_of_thread(Text own, int thread) {
  return {address_of(own.from, thread), __shfl_sync(ALL_THREADS, own.written, thread),
          __shfl_sync(ALL_THREADS, own.size, thread), __shfl_sync(ALL_THREADS, own.start, thread)};
}

// A thread takes a byte of all the short texts laid end to end, and searches for whose it is.
__device__ inline void copy_short_texts(Text text, bool is_short, uint8_t *to) {
  uint32_t size = is_short ? text.size : 0, end = warp_inclusive_sum(size);
  uint32_t total = __shfl_sync(ALL_THREADS, end, WARP - 1);
  const uint8_t *from = text.from - (end - size);
  uint32_t shift = text.start - (end - size);
  for (uint32_t first = 0; first < total; first += WARP) {
    uint32_t at = first + thread_in_warp();
    int owner = 0;
    for (int step = WARP / 2; step > 0; step /= 2) {
      if (__shfl_sync(ALL_THREADS, end, owner + step - 1) <= at) owner += step;
    }
    const uint8_t *source = address_of(from, owner);
    uint32_t place = __shfl_sync(ALL_THREADS, shift, owner) + at;
    if (at < total) to[place] = source[at];
  }
}

constexpr int LOADS = 4;  // that a thread has in flight

// Leaves out every second quote. `quote` is -1 if there is none to leave out.
__device__ inline void copy_long_text(Text text, int quote, uint8_t *to) {
  constexpr int PAST_END = -2;
  uint32_t quotes = 0;
  for (uint32_t first = 0; first < text.written; first += LOADS * WARP) {
    int bytes[LOADS];
#pragma unroll
    for (uint32_t i = 0, at = first + thread_in_warp(); i < LOADS; i++, at += WARP) {
      bytes[i] = at < text.written ? text.from[at] : PAST_END;
    }
#pragma unroll
    for (uint32_t i = 0, at = first + thread_in_warp(); i < LOADS; i++, at += WARP) {
      unsigned mask = __ballot_sync(ALL_THREADS, bytes[i] == quote);
      uint32_t before = quotes + __popc(mask & ((1U << thread_in_warp()) - 1));
      bool is_kept = bytes[i] != PAST_END && !(bytes[i] == quote && before % 2);
      if (is_kept && at - before / 2 < text.size) to[text.start + at - before / 2] = bytes[i];
      quotes += __popc(mask);
    }
  }
}

// Copies the bytes in front of the first backslash, but at most `most`. Returns how many.
__device__ inline uint32_t copy_up_to_escape(const uint8_t *from, uint32_t most, uint8_t *to) {
  uint8_t bytes[LOADS];
  uint32_t own = most;
#pragma unroll
  for (uint32_t i = 0, at = thread_in_warp(); i < LOADS; i++, at += WARP) {
    bytes[i] = at < most ? from[at] : 0;
    if (bytes[i] == '\\') own = min(own, at);
  }
  uint32_t count = __reduce_min_sync(ALL_THREADS, own);
#pragma unroll
  for (uint32_t i = 0, at = thread_in_warp(); i < LOADS; i++, at += WARP) {
    if (at < count) to[at] = bytes[i];
  }
  return count;
}

// A JSON string. All threads decode each escape, and write the same bytes for it.
__device__ inline void copy_escaped_text(Text text, uint8_t *to) {
  slice rest = {text.from, text.from + text.written};
  to += text.start;
  for (const uint8_t *end = to + text.size; to < end && !slice_is_empty(rest);) {
    uint32_t most = min(min(slice_size(rest), static_cast<uint32_t>(end - to)), LOADS * WARP);
    uint32_t count = copy_up_to_escape(rest.at, most, to);
    rest.at += count;
    to += count;
    if (count < most) to = code_write(json_take_code(&rest), to, end);
  }
}

}  // namespace cleave
