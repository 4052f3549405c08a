// The stack of a nested program, as two planes.
//
// One scan gives each span its depth. Knowing that, a push just assigns one bit of the stack and a
// pop assigns none, so a second scan of assignments gives each span its stack. A word holds those
// for a window of levels, which is all that most data has. Deeper data takes a launch for each
// window.
#include "kernels/cuda/events.cuh"

namespace cleave {
namespace {

// The low half tells which levels are assigned, and the high half their bits.
struct JoinPushes {
  static constexpr Word IDENTITY = 0;

  __device__ static bool forgets(Word) {
    return false;
  }
  __device__ Word operator()(Word earlier, Word later) const {
    return (earlier & ~(later << 32)) | later;
  }
};

__device__ uint32_t bits_after(Word pushes, uint32_t bits) {
  return static_cast<uint32_t>(JoinPushes{}(Word{bits} << 32, pushes) >> 32);
}

// A thread's view of the stack as it goes through its span.
struct Cursor {
  const StackWindow &window;
  int depth;
  uint32_t assigned, bits;

  __device__ uint32_t level_bit(int level) const {
    auto place = static_cast<uint32_t>(level - window.first);
    return place < StackWindow::LEVELS ? 1U << place : 0;
  }

  __device__ void take(uint32_t step, int index_in_span) {
    if (step == COUNTER_UP) {
      uint8_t byte = reinterpret_cast<const uint8_t *>(own_stripe().own_span())[index_in_span];
      uint32_t bit = level_bit(depth);
      assigned |= bit;
      bits = byte_set_has(&window.pushes_one, byte) ? bits | bit : bits & ~bit;
    }
    depth = step == COUNTER_RESET ? 0 : depth + (step == COUNTER_UP ? 1 : -1);
  }

  // STACK_EMPTY, which sets no bit, also where another window has the top.
  __device__ uint32_t context() const {
    if (depth > STACK_DEPTH) return STACK_TOO_DEEP;
    uint32_t top = level_bit(depth - 1);
    if (top == 0) return STACK_EMPTY;
    return bits & top ? STACK_TOP_ONE : STACK_TOP_ZERO;
  }
};

// Returns the span's pushes, and widens `reach` by the depths that it has.
__device__ Word span_pushes(Cursor cursor, const SpanCodes &codes, int2 &reach) {
  reach = {min(reach.x, cursor.depth), max(reach.y, cursor.depth)};
  for_each_step(codes, [&](int index, uint32_t step) {
    cursor.take(step, index);
    reach = {min(reach.x, cursor.depth), max(reach.y, cursor.depth)};
  });
  return Word{cursor.bits} << 32 | cursor.assigned;
}

// Replaces each group's codes by its planes.
__device__ void find_tops(Cursor cursor, const SpanCodes &codes) {
  fill_planes(codes, cursor.context(), [&](int index, uint32_t step) {
    cursor.take(step, index);
    return Stepped{cursor.context(), step == COUNTER_UP && cursor.depth > STACK_DEPTH};
  });
}

__device__ void report_reach(Report &report, int2 reach) {
  int least = min(max(__reduce_min_sync(ALL_LANES, reach.x), 0), STACK_DEPTH + 1);
  int most = min(max(__reduce_max_sync(ALL_LANES, reach.y), 0), int{STACK_DEPTH});
  if (lane_id() != 0) return;
  atomicMax(&report.headroom, STACK_DEPTH + 1 - least);
  atomicMax(&report.deepest, most);
}

__global__ __launch_bounds__(THREADS,
                             4) void follow_stack(const __grid_constant__ Pass pass,
                                                  const __grid_constant__ StackWindow window,
                                                  int steps_at) {
  SpanWalk span(pass, steps_at);
  Board *board = pass.board;
  int2 reach = {INT32_MAX, 0};
  for (;;) {
    int tile = take_tile(pass.piece, &board->tickets[Board::COUNTER_CHAIN]);
    if (tile >= divide_up(pass.piece.size, TILE)) break;
    own_stripe().load(pass.piece, stripe_begin(tile));
    SpanCodes codes;
    span.collect(tile, codes);
    // A span cannot come back from further out than this.
    constexpr int64_t FAR = 2 * STACK_DEPTH;
    auto depth = static_cast<int>(max(min(enter_level(pass, tile, codes), FAR), -FAR));
    Word own = span_pushes({window, depth, 0, 0}, codes, reach);
    Word before = scan_tiles<JoinPushes>(board->states[Board::OUTPUT_CHAIN], tile, own);
    uint32_t bits = bits_after(before, window.bits);
    if (is_last_span(pass.piece, tile)) board->report.window_bits = bits_after(own, bits);
    find_tops({window, depth, 0, bits}, codes);
#pragma unroll
    for (int i = 0; i < PROGRAM_MAX_PLANES; i++) {
      store_plane(window.planes[i], i, tile, codes, window.adds);
    }
  }
  report_reach(board->report, reach);
}

}  // namespace

void launch_stack(const Queue &queue, const Pass &pass, const StackWindow &window) {
  launch_walk(queue, follow_stack, STRIPES_SIZE, pass, window);
}

}  // namespace cleave
