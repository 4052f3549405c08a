// What the kernels for tables share. A band is the 32 slots of a column that one warp takes.
#pragma once

#include <cub/block/block_scan.cuh>

#include "kernels/cuda/grid.h"

namespace cleave {

static_assert(int{BAND} == WARP);

constexpr unsigned ALL_THREADS = ~0U;
constexpr int CONVERT_THREADS = 128;
constexpr int TALLY_THREADS = 512;

__device__ inline uint32_t thread_in_warp() {
  return threadIdx.x % WARP;
}

__device__ inline uint32_t warp_inclusive_sum(uint32_t value) {
  for (uint32_t distance = 1; distance < WARP; distance *= 2) {
    uint32_t earlier = __shfl_up_sync(ALL_THREADS, value, distance);
    if (thread_in_warp() >= distance) value += earlier;
  }
  return value;
}

// Finishes the warp's cells that are undecided. They are rare, so they take turns with one scratch.
__device__ __forceinline__ cell_result break_ties(cell_result result, const column &column,
                                                  raw_cell cell, const value_options &options,
                                                  cell_value &value) {
  __shared__ uint32_t scratch[CONVERT_THREADS / WARP][TIE_SCRATCH_LIMBS];
  for (unsigned ties = __ballot_sync(ALL_THREADS, result == CELL_UNDECIDED); ties;
       ties &= ties - 1) {
    if (thread_in_warp() == __ffs(static_cast<int>(ties)) - 1U) {
      result = cell_break_tie(cell, column.type, column.spelling, &options,
                              scratch[threadIdx.x / WARP], &value);
    }
    __syncwarp();
  }
  return result;
}

// A block tallies a column whose bands begin at `first_band`, and turns their sizes into starts.
// One scan adds up the valid slots in its high half, and the sizes. Returns the total size.
__device__ inline uint32_t tally_bands(const Grid &grid, const column &column, size_t first_band,
                                       uint32_t length) {
  using Scan = cub::BlockScan<uint64_t, TALLY_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  bool has_sizes = type_has_offsets(column.type);
  uint64_t total = 0;
  for (uint32_t first = 0; first * WARP < length; first += TALLY_THREADS) {
    bool is_band = (first + threadIdx.x) * WARP < length;
    size_t index = first_band + first + threadIdx.x;
    uint64_t own = 0, before, sum;
    if (is_band) own = static_cast<uint64_t>(__popc(grid.validity[index])) << 32;
    if (is_band && has_sizes) own |= grid.starts[index];
    Scan(storage).ExclusiveSum(own, before, sum);
    if (is_band && has_sizes) grid.starts[index] = static_cast<uint32_t>(total + before);
    total += sum;
    __syncthreads();
  }
  if (threadIdx.x == 0) {
    column_tally &tally = grid.tallies[column.place];
    tally.length = length;
    tally.null_count = length - static_cast<uint32_t>(total >> 32);
    tally.text_size = static_cast<uint32_t>(total);
  }
  return static_cast<uint32_t>(total);
}

__device__ inline void note_found(const Grid &grid, uint8_t verdict) {
  if (verdict && (verdict & ~grid.findings->found)) atomicOr(&grid.findings->found, verdict);
}

}  // namespace cleave
