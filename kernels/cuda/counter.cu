// The counter: a scan of what each span does to it, and then the planes that test its level.
#include "kernels/cuda/events.cuh"

namespace cleave {
namespace {

__device__ uint32_t level_context(const CounterPlanes &planes, int64_t level) {
  uint32_t context = 0;
#pragma unroll
  for (int i = 0; i < PROGRAM_MAX_PLANES; i++) {
    if (planes.tests[i].low <= level && level <= planes.tests[i].high) context |= 1U << i;
  }
  return context;
}

// Replaces each group's codes by its planes.
__device__ void test_levels(const CounterPlanes &planes, int64_t level, const SpanCodes &codes) {
  if (planes.modulus) level %= planes.modulus;
  fill_planes(codes, level_context(planes, level), [&](int, uint32_t step) {
    level += step == COUNTER_UP ? 1 : -1;
    if (step == COUNTER_RESET || (planes.modulus && level == planes.modulus)) level = 0;
    return Stepped{level_context(planes, level), step == COUNTER_DOWN};
  });
}

__global__ __launch_bounds__(THREADS,
                             4) void count_levels(const __grid_constant__ Pass pass,
                                                  const __grid_constant__ CounterPlanes planes,
                                                  int steps_at) {
  SpanWalk span(pass, steps_at);
  for (;;) {
    int tile = take_tile(pass.piece, &pass.board->tickets[Board::COUNTER_CHAIN]);
    if (tile >= divide_up(pass.piece.size, TILE)) return;
    own_stripe().load(pass.piece, stripe_begin(tile));
    SpanCodes codes;
    span.collect(tile, codes);
    int64_t level = enter_level(pass, tile, codes);
    if (!planes.bits[0] && !planes.bits[1]) continue;
    test_levels(planes, level, codes);
#pragma unroll
    for (int i = 0; i < PROGRAM_MAX_PLANES; i++) {
      if (planes.bits[i]) store_plane(planes.bits[i], i, tile, codes, false);
    }
  }
}

}  // namespace

void launch_counter(const Queue &queue, const Pass &pass, const CounterPlanes &planes) {
  launch_walk(queue, count_levels, STRIPES_SIZE, pass, planes);
}

}  // namespace cleave
