// A scan that passes from tile to tile. Each tile publishes its own value, and then looks back over
// the earlier ones' until it meets one that covers all before it.
#pragma once

#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>

#include "kernels/cuda/tiles.cuh"

namespace cleave {

// A tile's state is one word: a value that leaves bits 31 and 63 free, and one of these.
using Word = unsigned long long;
constexpr Word TILE_PARTIAL = Word{1} << 31;    // the value is the tile's own
constexpr Word TILE_INCLUSIVE = Word{1} << 63;  // it covers all earlier tiles too

__device__ inline Word load_state(const Word *state) {
  Word word = 0;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(state));
  return word;
}

__device__ inline void store_state(Word *state, Word word) {
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(state), "l"(word));
}

// A Join is an associative operator with an IDENTITY. A value `forgets` if no earlier one matters.
struct AddCounts {
  static constexpr Word IDENTITY = 0;
  __device__ static bool forgets(Word) {
    return false;
  }
  __device__ Word operator()(Word earlier, Word later) const {
    return earlier + later;
  }
};

// Joins a warp's values, of which lane 0 has the latest, for lane 0.
template <class Join>
__device__ Word join_warp(Join join, Word value) {
  __shared__ cub::WarpReduce<Word>::TempStorage storage;
  return cub::WarpReduce<Word>(storage).Reduce(
      value, [join](Word later, Word earlier) { return join(earlier, later); });
}

__device__ inline Word join_warp(AddCounts, Word value) {
  return counts_of(__reduce_add_sync(ALL_LANES, bytes_in(value)),
                   __reduce_add_sync(ALL_LANES, marks_in(value)));
}

// The join of all tiles before `tile`, for lane 0. The warp reads a window of 32 at a time, back to
// the first inclusive one; more windows at once were slower.
template <class Join>
__device__ Word look_back(const Word *states, int tile) {
  Word prefix = Join::IDENTITY;
  for (int other = tile - 1 - lane_id();;) {
    Word word = other < 0 ? TILE_INCLUSIVE | Join::IDENTITY : load_state(states + other);
    uint32_t inclusive = __ballot_sync(ALL_LANES, (word & TILE_INCLUSIVE) != 0);
    bool needed = ((inclusive ^ (inclusive - 1)) >> lane_id() & 1) != 0;
    if (__any_sync(ALL_LANES, needed && word == 0)) continue;
    Word value = needed ? word & ~(TILE_PARTIAL | TILE_INCLUSIVE) : Join::IDENTITY;
    prefix = Join{}(join_warp(Join{}, value), prefix);
    if (inclusive != 0) return prefix;
    other -= WARP;
  }
}

// The scan of one tile, in two steps. Other work between them hides the wait for earlier tiles.
// A block opens one scan of each Join for each ticket, and closes one.
template <class Join>
struct TileScan {
  int tile = -1;
  Word before = 0;  // the earlier threads' values in this tile
  Word total = 0;

  __device__ static TileScan open(Word *states, int tile, Word own) {
    using Scan = cub::BlockScan<Word, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename Scan::TempStorage storage;
    TileScan scan = {tile};
    Scan(storage).ExclusiveScan(own, scan.before, Word{Join::IDENTITY}, Join{}, scan.total);
    Word kind = Join::forgets(scan.total) ? TILE_INCLUSIVE : TILE_PARTIAL;
    if (threadIdx.x == 0) store_state(states + tile, scan.total | kind);
    return scan;
  }

  // The join of every earlier thread's value, in this tile and all before it.
  __device__ Word close(Word *states) const {
    __shared__ Word earlier;
    if (warp_id() == 0) {
      Word prefix = look_back<Join>(states, tile);
      if (threadIdx.x == 0) {
        store_state(states + tile, Join{}(prefix, total) | TILE_INCLUSIVE);
        earlier = prefix;
      }
    }
    __syncthreads();
    return Join{}(earlier, before);
  }
};

template <class Join>
__device__ Word scan_tiles(Word *states, int tile, Word own) {
  return TileScan<Join>::open(states, tile, own).close(states);
}

}  // namespace cleave
