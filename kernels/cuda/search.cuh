// Finds a delimiter in a tile, four bytes to an instruction, and keeps a bit for each byte.
#pragma once

#include "kernels/cuda/output.cuh"

namespace cleave {

constexpr int SEARCH_BATCH = 4;  // loads that a thread has in flight
constexpr int MARGIN_GROUPS = MARGIN / GROUP;
constexpr int MARGIN_WORDS = MARGIN / 32;

// A group, and the bytes after it that a delimiter's prefix can reach.
struct Window {
  uint32_t words[6];
};

// In all that follows, PREFIX is 1 or 2 for a delimiter of that size, and SEARCH_PREFIX for others.
template <int PREFIX>
__device__ Window load_window(const Piece &piece, int at, bool own = true, bool next = true) {
  uint4 group = {};
  uint2 after = {};
  if (own) group = __ldg(reinterpret_cast<const uint4 *>(piece.data + at));
  if (PREFIX == 2 && next) {
    after.x = __ldg(reinterpret_cast<const uint32_t *>(piece.data + at + GROUP));
  } else if (PREFIX > 2 && next) {
    after = __ldg(reinterpret_cast<const uint2 *>(piece.data + at + GROUP));
  }
  return {{group.x, group.y, group.z, group.w, after.x, after.y}};
}

template <int PREFIX>
__device__ Window load_window_at_edge(const Piece &piece, int at) {
  int limit = piece.size + piece.after;
  bool own = at + GROUP > -piece.before && at < limit;
  return load_window<PREFIX>(piece, at, own, own && at + GROUP < limit);
}

// A bit for each zero byte of four words.
__device__ inline uint32_t zero_bytes(const uint32_t (&words)[4]) {
  uint32_t flags[4];
#pragma unroll
  for (int i = 0; i < 4; i++) {
    flags[i] = ~(((words[i] & 0x7f7f7f7fU) + 0x7f7f7f7fU) | words[i]) & 0x80808080U;
  }
  // A dot product gathers the flags, on a unit that is otherwise idle.
  uint32_t low = __dp4a(flags[0], 0x08040201U, __dp4a(flags[1], 0x80402010U, 0U));
  uint32_t high = __dp4a(flags[2], 0x08040201U, __dp4a(flags[3], 0x80402010U, 0U));
  return (high * 256 + low) >> 7;
}

template <int PREFIX>
__device__ uint32_t match_prefix(const Window &window, const Delimiter &delimiter) {
  uint32_t differences[4] = {};
#pragma unroll
  for (int k = 0; k < PREFIX; k++) {
    if (k >= 3 && k >= delimiter.size) break;
#pragma unroll
    for (int i = 0; i < 4; i++) {
      uint32_t low = window.words[i + k / 4];
      uint32_t bytes = k % 4 ? __funnelshift_r(low, window.words[i + k / 4 + 1], k % 4 * 8) : low;
      differences[i] |= bytes ^ delimiter.repeated[k];
    }
  }
  return zero_bytes(differences);
}

__device__ inline bool matches_from(const uint8_t *bytes, const Delimiter &delimiter, int first) {
#pragma unroll 1
  for (int i = first; i < delimiter.size; i++) {
    if (bytes[i] != delimiter.bytes[i]) return false;
  }
  return true;
}

// The bits of the group at `at` from which a whole delimiter could be read.
__device__ inline uint32_t readable_starts(const Piece &piece, const Delimiter &delimiter, int at) {
  return low_bits(piece.size + piece.after - delimiter.size + 1 - at) &
         ~low_bits(-piece.before - at);
}

template <int PREFIX>
__device__ uint16_t match_group(const Piece &piece, const Delimiter &delimiter, int at,
                                const Window &window, uint32_t allowed = ALL_LANES) {
  uint32_t starts = match_prefix<PREFIX>(window, delimiter) & allowed;
  if (PREFIX == SEARCH_PREFIX && delimiter.size > PREFIX) {
    for (uint32_t left = starts; left != 0; left &= left - 1) {
      int bit = __ffs(static_cast<int>(left)) - 1;
      if (!matches_from(piece.data + at + bit, delimiter, PREFIX)) starts ^= 1U << bit;
    }
  }
  return static_cast<uint16_t>(starts);
}

// Where the delimiter starts in a tile of WORDS * 32 bytes a thread, and in the margin before it.
template <int WORDS>
struct Matches {
  static constexpr int SIZE = WORDS * 32 * THREADS;
  static constexpr int GROUPS = WORDS * 32 / GROUP;  // for each thread

  union {
    alignas(GROUP) uint32_t words[MARGIN_WORDS + WORDS * THREADS];
    uint16_t groups[MARGIN_GROUPS + GROUPS * THREADS];
  };

  template <int PREFIX>
  __device__ void search(const Piece &piece, const Delimiter &delimiter, int begin) {
    int margin_at = begin - MARGIN + thread_id() * GROUP;
    bool in_margin = thread_id() < MARGIN_GROUPS;
    Window margin = {};
    if (in_margin && margin_at + GROUP > begin - delimiter.size) {
      margin = load_window_at_edge<PREFIX>(piece, margin_at);
    }
    int reach = PREFIX == 1 ? 0 : MARGIN;
    if (begin + SIZE + reach <= piece.size + piece.after) {
      search_inside<PREFIX>(piece, delimiter, begin);
    } else {
      search_at_edge<PREFIX>(piece, delimiter, begin);
    }
    if (in_margin) {
      uint32_t allowed = readable_starts(piece, delimiter, margin_at) &
                         ~low_bits(begin - delimiter.size - margin_at);
      groups[thread_id()] = match_group<PREFIX>(piece, delimiter, margin_at, margin, allowed);
    }
    __syncthreads();
  }

  template <int PREFIX>
  __device__ void search_inside(const Piece &piece, const Delimiter &delimiter, int begin) {
#pragma unroll 1
    for (int first = thread_id(); first < GROUPS * THREADS; first += SEARCH_BATCH * THREADS) {
      Window windows[SEARCH_BATCH];
#pragma unroll
      for (int i = 0; i < SEARCH_BATCH; i++) {
        windows[i] = load_window<PREFIX>(piece, begin + (first + i * THREADS) * GROUP);
      }
#pragma unroll
      for (int i = 0; i < SEARCH_BATCH; i++) {
        int group = first + i * THREADS;
        groups[MARGIN_GROUPS + group] =
            match_group<PREFIX>(piece, delimiter, begin + group * GROUP, windows[i]);
      }
    }
  }

  template <int PREFIX>
  __device__ void search_at_edge(const Piece &piece, const Delimiter &delimiter, int begin) {
#pragma unroll 1
    for (int group = thread_id(); group < GROUPS * THREADS; group += THREADS) {
      int at = begin + group * GROUP;
      groups[MARGIN_GROUPS + group] =
          match_group<PREFIX>(piece, delimiter, at, load_window_at_edge<PREFIX>(piece, at),
                              readable_starts(piece, delimiter, at));
    }
  }

  // For this thread's bytes: whether the delimiter starts `distance` bytes before each.
  __device__ Mask<WORDS> behind(int distance) const {
    const uint32_t *from = words + MARGIN_WORDS + thread_id() * WORDS - distance / 32;
    Mask<WORDS> mask;
#pragma unroll
    for (int i = 0; i < WORDS; i++) {
      mask.words[i] = __funnelshift_l(from[i - 1], from[i], distance);
    }
    return mask;
  }

  // How far before this thread's bytes the delimiter last started, or 0 if further than `most`.
  __device__ int last_start_within(int most) const {
    const uint32_t *own = words + MARGIN_WORDS + thread_id() * WORDS;
    for (int i = 0; i * 32 < most; i++) {
      uint32_t word = own[-1 - i];
      if (word == 0) continue;
      int distance = i * 32 + __clz(static_cast<int>(word)) + 1;
      return distance <= most ? distance : 0;
    }
    return 0;
  }
};

}  // namespace cleave
