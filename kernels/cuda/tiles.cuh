// How blocks take tiles, and how a scan passes from tile to tile by looking back.
#pragma once

#include <algorithm>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>

#include "kernels/cuda/errors.h"
#include "kernels/cuda/launch.h"

namespace cleave {

#ifndef TUNE_PREFETCH
#define TUNE_PREFETCH 4
#endif
#ifndef TUNE_WINDOWS
#define TUNE_WINDOWS 4
#endif

constexpr uint32_t ALL_LANES = 0xffffffff;
constexpr int PREFETCH_DISTANCE = TUNE_PREFETCH << 20;

// Tiles start faster than a look-back of one warp's width could follow them.
constexpr int LOOK_BACK_WINDOWS = TUNE_WINDOWS;

// A tile's state is one word: a value that leaves bits 31 and 63 free, and one of these.
using Word = unsigned long long;
constexpr Word TILE_PARTIAL = Word{1} << 31;    // the value is the tile's own
constexpr Word TILE_INCLUSIVE = Word{1} << 63;  // it covers all earlier tiles too

__device__ inline int lane_id() {
  return static_cast<int>(threadIdx.x % WARP);
}

__device__ inline int warp_id() {
  return static_cast<int>(threadIdx.x / WARP);
}

__device__ inline int thread_id() {
  return static_cast<int>(threadIdx.x);
}

__device__ inline int global_thread_id() {
  return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
}

// A word with its low `count` bits set, where `count` may be below 0 or above 32.
__device__ inline uint32_t low_bits(int count) {
  return __funnelshift_lc(ALL_LANES, 0, max(count, 0));
}

__device__ inline uint32_t byte_of(uint32_t word, int index) {
  return __byte_perm(word, 0, 0x4440 + index);
}

// __byte_perm for a selector whose nibbles are known to be below 8, and so need no masking.
__device__ inline uint32_t permute(uint32_t low, uint32_t high, uint32_t selector) {
  uint32_t result = 0;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selector));
  return result;
}

// Hides a value from the optimiser, which would else keep all that follows from it in registers.
__device__ inline uint32_t opaque(uint32_t value) {
  asm volatile("" : "+r"(value));
  return value;
}

// Fills a table in shared memory. The caller synchronizes.
template <class Item>
__device__ void copy_table(Item *to, const Item *from, int count) {
  for (int i = thread_id(); i < count; i += static_cast<int>(blockDim.x)) to[i] = from[i];
}

// Has a later tile fetched into L2, so that memory stays busy while blocks wait for one another.
__device__ inline void prefetch_ahead(const Piece &piece, int tile, int tile_size) {
#if __CUDA_ARCH__ >= 900
  if (PREFETCH_DISTANCE > 0 && tile < (piece.size - PREFETCH_DISTANCE) / tile_size) {
    const uint8_t *later = piece.data + (tile * tile_size + PREFETCH_DISTANCE);
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(later), "r"(tile_size));
  }
#endif
}

// The block's next tile. Tickets go in order, so a tile only ever waits for ones that are running.
__device__ inline int take_tile(const Piece &piece, uint32_t *ticket, int tile_size = TILE) {
  __shared__ int tile;
  __syncthreads();
  if (threadIdx.x == 0) {
    tile = static_cast<int>(atomicAdd(ticket, 1));
    prefetch_ahead(piece, tile, tile_size);
  }
  __syncthreads();
  return tile;
}

__device__ inline Word load_state(const Word *state) {
  Word word = 0;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(state));
  return word;
}

__device__ inline void store_state(Word *state, Word word) {
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(state), "l"(word));
}

// Joins a warp's values, of which lane 0 has the latest, for lane 0.
template <class Join>
__device__ Word join_warp(Join join, Word value) {
  __shared__ cub::WarpReduce<Word>::TempStorage storage;
  return cub::WarpReduce<Word>(storage).Reduce(
      value, [join](Word later, Word earlier) { return join(earlier, later); });
}

// A Join is an associative operator with an IDENTITY. A value `forgets` if nothing before it
// matters.
struct AddCounts {
  static constexpr Word IDENTITY = 0;
  __device__ static bool forgets(Word) {
    return false;
  }
  __device__ Word operator()(Word earlier, Word later) const {
    return earlier + later;
  }
};

__device__ inline Word join_warp(AddCounts, Word value) {
  return counts_of(__reduce_add_sync(ALL_LANES, bytes_in(value)),
                   __reduce_add_sync(ALL_LANES, marks_in(value)));
}

// CUB's prefix callback: the block's first warp publishes the tile's value, and gathers all before.
template <class Join>
struct LookBack {
  Word *states;
  int tile;

  __device__ Word peek(int other) const {
    return other < 0 ? TILE_INCLUSIVE | Join::IDENTITY : load_state(states + other);
  }

  // Joins one window's tiles, back to the first inclusive one. Returns whether there was one.
  __device__ bool gather(int other, Word word, Word &prefix) const {
    for (;; word = peek(other)) {
      uint32_t inclusive = __ballot_sync(ALL_LANES, (word & TILE_INCLUSIVE) != 0);
      bool needed = ((inclusive ^ (inclusive - 1)) >> lane_id() & 1) != 0;
      if (__any_sync(ALL_LANES, needed && word == 0)) continue;
      Word value = needed ? word & ~(TILE_PARTIAL | TILE_INCLUSIVE) : Join::IDENTITY;
      prefix = Join{}(join_warp(Join{}, value), prefix);
      return inclusive != 0;
    }
  }

  __device__ Word operator()(Word own) const {
    if (lane_id() == 0) {
      store_state(states + tile, own | (Join::forgets(own) ? TILE_INCLUSIVE : TILE_PARTIAL));
    }
    Word prefix = Join::IDENTITY;
    bool found = false;
    for (int other = tile - 1 - lane_id(); !found; other -= LOOK_BACK_WINDOWS * WARP) {
      Word words[LOOK_BACK_WINDOWS];
#pragma unroll
      for (int i = 0; i < LOOK_BACK_WINDOWS; i++) words[i] = peek(other - i * WARP);
#pragma unroll
      for (int i = 0; i < LOOK_BACK_WINDOWS; i++) {
        if (!found) found = gather(other - i * WARP, words[i], prefix);
      }
    }
    if (lane_id() == 0) store_state(states + tile, Join{}(prefix, own) | TILE_INCLUSIVE);
    return prefix;
  }
};

// The join of every earlier thread's value, in this tile and all before it. Once a tile.
template <class Join>
__device__ Word scan_tiles(Word *states, int tile, Word own) {
  using Scan = cub::BlockScan<Word, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage storage;
  LookBack<Join> look_back{states, tile};
  Word before = 0;
  Scan(storage).ExclusiveScan(own, before, Join{}, look_back);
  return before;
}

// Launches enough blocks to fill the GPU, where each takes `units` of work until none is left.
template <class... Parameters, class... Arguments>
void launch_blocks(const Queue &queue, void (*kernel)(Parameters...), int units, int dynamic_shared,
                   const Arguments &...arguments) {
  if (dynamic_shared > 0) {
    // Always the same value, since other threads launch this kernel too.
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               queue.shared_limit));
  }
  int blocks = units;
  if (units > queue.processors) {
    int resident = 0;
    check(
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, THREADS, dynamic_shared));
    blocks = std::min(units, std::max(resident, 1) * queue.processors);
  }
  kernel<<<blocks, THREADS, dynamic_shared, queue.stream>>>(arguments...);
  check(cudaGetLastError());
}

}  // namespace cleave
