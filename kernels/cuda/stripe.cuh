// A warp's stripe in shared memory: loaded in whole lines, then read a span to a thread.
#pragma once

#include <cuda_pipeline.h>

#include "kernels/cuda/tiles.cuh"

namespace cleave {

constexpr int SPAN_GROUPS = SPAN / GROUP;
constexpr int SPAN_WORDS = SPAN / 4;
constexpr int SPAN_MASKS = SPAN / 32;

struct Stripe {
  uint4 spans[WARP][SPAN_GROUPS + 1];  // the spare group keeps threads in different banks

  // Loads the stripe that begins at `begin`. Groups past the piece's end keep what they held.
  __device__ void load(const Piece &piece, int begin) {
    int at = begin + lane_id() * GROUP;
    const uint8_t *from = piece.data + at;
    uint4 *to = &spans[lane_id() / SPAN_GROUPS][lane_id() % SPAN_GROUPS];
    int left = piece.size - at;
    __syncwarp();
#pragma unroll
    for (int i = 0; i < SPAN_GROUPS; i++) {
      constexpr int STRIDE = WARP / SPAN_GROUPS * (SPAN_GROUPS + 1);
      if (i * WARP * GROUP < left)
        __pipeline_memcpy_async(to + i * STRIDE, from + i * WARP * GROUP, GROUP);
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncwarp();
  }

  __device__ const uint4 *own_span() const {
    return spans[lane_id()];
  }

  __device__ void read_own_span(uint32_t (&words)[SPAN_WORDS]) const {
#pragma unroll
    for (int i = 0; i < SPAN_GROUPS; i++) {
      uint4 group = own_span()[i];
      words[4 * i] = group.x;
      words[4 * i + 1] = group.y;
      words[4 * i + 2] = group.z;
      words[4 * i + 3] = group.w;
    }
  }

  __device__ uint8_t byte_at(uint32_t position) const {
    return reinterpret_cast<const uint8_t *>(spans)[position + position / SPAN * GROUP];
  }
};

constexpr int STRIPES_SIZE = WARPS * sizeof(Stripe);

// A kernel's dynamic shared memory holds its stripes, and then its table.
__device__ inline uint8_t *dynamic_shared() {
  extern __shared__ uint4 memory[];
  return reinterpret_cast<uint8_t *>(memory);
}

__device__ inline Stripe &own_stripe() {
  return reinterpret_cast<Stripe *>(dynamic_shared())[warp_id()];
}

// Where this thread's span, or this warp's stripe, begins in a tile.
__device__ inline int span_begin(int tile) {
  return tile * TILE + thread_id() * SPAN;
}

__device__ inline bool is_last_span(const Piece &piece, int tile) {
  return (piece.size - 1) / SPAN == tile * THREADS + thread_id();
}

__device__ inline int stripe_begin(int tile) {
  return tile * TILE + warp_id() * STRIPE;
}

}  // namespace cleave
