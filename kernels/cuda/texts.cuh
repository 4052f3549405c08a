// Copies the texts of a band into a body. All threads of a warp take part in that of a long one.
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

// By one thread, in aligned words. It loads only those that hold a byte of the text.
__device__ inline void copy_short_text(const uint8_t *from, uint32_t size, uint8_t *to) {
  constexpr uint32_t WORD = sizeof(uint32_t);
  const uint32_t head = min(size, static_cast<uint32_t>(-reinterpret_cast<uintptr_t>(to) % WORD));
  const uint32_t words = (size - head) / WORD, tail = head + words * WORD;
#pragma unroll
  for (uint32_t i = 0; i < WORD - 1; i++) {
    if (i < head) to[i] = __ldg(from + i);
    if (tail + i < size) to[tail + i] = __ldg(from + tail + i);
  }
  if (words == 0) return;
  const uint32_t skew = (reinterpret_cast<uintptr_t>(from + head) - 1) % WORD + 1;
  const auto *source = reinterpret_cast<const uint32_t *>(from + head - skew);
  uint32_t low = skew < WORD ? __ldg(source) : 0;
#pragma unroll 4
  for (uint32_t i = 0; i < words; i++) {
    uint32_t high = __ldg(source + i + 1);
    reinterpret_cast<uint32_t *>(to + head)[i] = __funnelshift_rc(low, high, 8 * skew);
    low = high;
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
