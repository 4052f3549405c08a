// Writes the sparse output that a count kept, without reading the input again.
#include "kernels/cuda/output.cuh"

namespace cleave {
namespace {

static_assert(Kept::BANDS <= WARP);

// A block for each band. None waits for another, since unpack_tiles adds the bands up.
__global__ __launch_bounds__(Kept::BAND) void sum_counts(Kept kept, int tiles) {
  using Scan = cub::BlockScan<uint32_t, Kept::BAND, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  int tile = static_cast<int>(blockIdx.x) * Kept::BAND + thread_id();
  uint32_t offset = 0;
  uint32_t total = 0;
  Scan(storage).ExclusiveSum(tile < tiles ? kept.counts[tile] : 0, offset, total);
  if (tile < tiles) kept.offsets[tile] = offset;
  if (threadIdx.x == 0) kept.band_counts[blockIdx.x] = total;
}

__global__ __launch_bounds__(THREADS) void unpack_tiles(Kept kept, Target target,
                                                        Selection selection) {
  constexpr int ITEMS = Kept::SLOT / THREADS;
  uint32_t count = kept.counts[blockIdx.x];
  uint32_t offset = kept.offsets[blockIdx.x];
  int band = static_cast<int>(blockIdx.x) / Kept::BAND;
  offset += __reduce_add_sync(ALL_LANES, lane_id() < band ? kept.band_counts[lane_id()] : 0);
  uint16_t positions[ITEMS] = {};
  uint8_t bytes[ITEMS] = {};
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    uint32_t item = i * THREADS + threadIdx.x;
    if (item >= count) break;
    positions[i] = kept.positions[blockIdx.x * Kept::SLOT + item];
    bytes[i] = kept.bytes[blockIdx.x * Kept::SLOT + item];
  }
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    uint32_t item = i * THREADS + threadIdx.x;
    if (item >= count) break;
    if (selection.marks) store_mark(target, offset + item, blockIdx.x * TILE + positions[i]);
    if (selection.copies) target.bytes[offset + item] = bytes[i];
  }
}

}  // namespace

void launch_unpack(const Queue &queue, const Pass &pass) {
  int tiles = divide_up(pass.piece.size, TILE);
  sum_counts<<<divide_up(tiles, Kept::BAND), Kept::BAND, 0, queue.stream>>>(pass.kept, tiles);
  unpack_tiles<<<tiles, THREADS, 0, queue.stream>>>(pass.kept, pass.target, pass.selection);
  check(cudaGetLastError());
}

}  // namespace cleave
