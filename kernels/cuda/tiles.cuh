// How blocks are launched and take tiles, and the small things that all kernels use.
#pragma once

#include <algorithm>

#include "kernels/cuda/errors.h"
#include "kernels/cuda/launch.h"

namespace cleave {

constexpr uint32_t ALL_LANES = 0xffffffff;
constexpr int PREFETCH_DISTANCE = 4 << 20;  // 2 MiB does as well, and none a tenth worse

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

__device__ inline uint32_t from_lane(uint32_t value, int lane) {
  return __shfl_sync(ALL_LANES, value, lane);
}

// A word with its low `count` bits set, where `count` may be below 0 or above 32.
__device__ inline uint32_t low_bits(int count) {
  return __funnelshift_lc(ALL_LANES, 0, max(count, 0));
}

__device__ inline uint32_t byte_of(uint32_t word, int index) {
  return __byte_perm(word, 0, 0x4440 + index);
}

// __byte_perm without masking the selector. A nibble of 8 or more gives its byte's sign, 0 or 0xff.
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
__device__ inline void prefetch_ahead(const Piece &piece, int tile) {
#if __CUDA_ARCH__ >= 900
  if (tile < (piece.size - PREFETCH_DISTANCE) / TILE) {
    const uint8_t *later = piece.data + (tile * TILE + PREFETCH_DISTANCE);
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(later), "r"(TILE));
  }
#endif
}

// The block's next tile. Tickets go in order, so a tile only ever waits for ones that are running.
__device__ inline int take_ticket(uint32_t *ticket) {
  __shared__ int tile;
  __syncthreads();
  if (threadIdx.x == 0) tile = static_cast<int>(atomicAdd(ticket, 1));
  __syncthreads();
  return tile;
}

__device__ inline int take_tile(const Piece &piece, uint32_t *ticket) {
  int tile = take_ticket(ticket);
  if (threadIdx.x == 0) prefetch_ahead(piece, tile);
  return tile;
}

// Launches enough blocks to fill the GPU, where each takes `units` of work until none is left.
template <class... Parameters, class... Arguments>
void launch_blocks(const Queue &queue, void (*kernel)(Parameters...), int units, int dynamic_shared,
                   const Arguments &...arguments) {
  // Only once, as lanes take turns in the driver. Always the same value, as they share the kernel.
  const auto *key = reinterpret_cast<const void *>(kernel);
  if (dynamic_shared > 0 && !queue.allowed.count(key)) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               queue.shared_limit));
    queue.allowed.insert(key);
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
