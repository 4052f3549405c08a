// Writes the sparse output that a count kept, without reading the input again.
#include "kernels/cuda/output.cuh"

namespace cleave {
namespace {

constexpr int SCAN_THREADS = 1024;

// One block is enough: there is only a count for each tile.
__global__ __launch_bounds__(SCAN_THREADS) void sum_counts(Kept kept, int tiles) {
  using Scan = cub::BlockScan<uint32_t, SCAN_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
  constexpr int ITEMS = 8;
  __shared__ Scan::TempStorage storage;
  uint32_t base = 0;
  for (int first = 0; first < tiles; first += ITEMS * SCAN_THREADS) {
    int own = first + thread_id() * ITEMS;
    uint32_t items[ITEMS];
    uint32_t total = 0;
#pragma unroll
    for (int i = 0; i < ITEMS; i++) items[i] = own + i < tiles ? kept.counts[own + i] : 0;
    Scan(storage).ExclusiveSum(items, items, total);
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
      if (own + i < tiles) kept.offsets[own + i] = base + items[i];
    }
    base += total;
    __syncthreads();
  }
}

__global__ __launch_bounds__(THREADS) void unpack_tiles(Kept kept, Target target,
                                                        Selection selection) {
  constexpr int ITEMS = Kept::SLOT / THREADS;
  uint32_t count = kept.counts[blockIdx.x];
  uint32_t offset = kept.offsets[blockIdx.x];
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
  sum_counts<<<1, SCAN_THREADS, 0, queue.stream>>>(pass.kept, tiles);
  unpack_tiles<<<tiles, THREADS, 0, queue.stream>>>(pass.kept, pass.target, pass.selection);
  check(cudaGetLastError());
}

}  // namespace cleave
