// The counter: a scan of what each span does to it, and then the planes that test its level.
#include "kernels/cuda/walk.cuh"

namespace cleave {
namespace {

// A change to the counter as a word: the steps since any reset, modulo 2^31, and a bit for a reset.
struct JoinChanges {
  static constexpr Word IDENTITY = 0;
  static constexpr Word STEPS = 0x7fffffff;
  static constexpr Word RESETS = Word{1} << 32;

  __device__ static bool forgets(Word change) {
    return (change & RESETS) != 0;
  }
  __device__ Word operator()(Word earlier, Word later) const {
    return forgets(later) ? later : (earlier + later) & (RESETS | STEPS);
  }
  __device__ static effect unpack(Word change) {
    return {static_cast<int32_t>(static_cast<uint32_t>(change) << 1) / 2, 0, forgets(change)};
  }
};

__device__ Word span_change(const SpanWalk &span, int begin) {
  uint32_t steps = 0;
  bool resets = false;
  span.run(begin, [&](uint32_t step, uint32_t, uint32_t, int) {
    uint32_t kind = step >> STEP_COUNTER_SHIFT;
    steps = kind == COUNTER_RESET ? 0 : steps + (kind == COUNTER_UP) - (kind == COUNTER_DOWN);
    resets |= kind == COUNTER_RESET;
  });
  return (steps & JoinChanges::STEPS) | (resets ? JoinChanges::RESETS : 0);
}

__device__ void write_planes(const SpanWalk &span, int begin, const CounterPlanes &planes,
                             int64_t level) {
  if (planes.modulus) level %= planes.modulus;
  uint32_t bits[PROGRAM_MAX_PLANES] = {};
  int last = min(SPAN, span.piece.size - begin) - 1;
  span.run(begin, [&](uint32_t step, uint32_t, uint32_t, int index) {
    uint32_t kind = step >> STEP_COUNTER_SHIFT;
    if (kind == COUNTER_DOWN) level--;
#pragma unroll
    for (int i = 0; i < PROGRAM_MAX_PLANES; i++) {
      if (!planes.bits[i]) continue;
      if (planes.tests[i].low <= level && level <= planes.tests[i].high)
        bits[i] |= 1U << index % 32;
      if (index % 32 == 31 || index == last) {
        planes.bits[i][(begin + index) / 32] = bits[i];
        bits[i] = 0;
      }
    }
    if (kind == COUNTER_UP) level++;
    if (kind == COUNTER_RESET || (planes.modulus && level == planes.modulus)) level = 0;
  });
}

__global__ __launch_bounds__(THREADS, 1024 / THREADS) void count_levels(
    const __grid_constant__ Piece piece, const __grid_constant__ Table table,
    const __grid_constant__ CounterPlanes planes, int steps_size, Board *board) {
  SpanWalk span(piece, table, steps_size);
  for (;;) {
    int tile = take_tile(piece, &board->tickets[Board::COUNTER_CHAIN]);
    if (tile >= divide_up(piece.size, TILE)) return;
    own_stripe().load(piece, stripe_begin(tile));
    int begin = span_begin(tile);
    Word own = span_change(span, begin);
    Word before = scan_tiles<JoinChanges>(board->states[Board::COUNTER_CHAIN], tile, own);
    if (begin < piece.size && begin + SPAN >= piece.size) {
      board->report.counted = JoinChanges::unpack(JoinChanges{}(before, own));
    }
    if (planes.bits[0] || planes.bits[1]) {
      write_planes(span, begin, planes,
                   effect_on_counter(JoinChanges::unpack(before), piece.counter));
    }
  }
}

}  // namespace

void launch_counter(const Queue &queue, const Piece &piece, const Table &table,
                    const CounterPlanes &planes) {
  int size = steps_size(queue, table);
  launch_blocks(queue, count_levels, divide_up(piece.size, TILE), STRIPES_SIZE + size, piece, table,
                planes, size, queue.board);
}

}  // namespace cleave
