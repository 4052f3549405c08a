// The first stage of a nested program: runs its nest over a piece, for the stack's two planes.
#include <algorithm>

#include "kernels/cuda/lane.h"

namespace cleave {
namespace {

constexpr int LEVELS = StackWindow::LEVELS;

uint32_t read_window(const carry &carry, int first) {
  uint32_t bits = 0;
  for (int level = first; level < std::min(first + LEVELS, int{STACK_DEPTH}); level++) {
    bits |= (carry.stack[level / 32] >> (level % 32) & 1) << (level - first);
  }
  return bits;
}

// Levels at and above the carry's depth become 0.
void write_window(carry &carry, int first, uint32_t bits) {
  for (int level = first; level < std::min(first + LEVELS, int{STACK_DEPTH}); level++) {
    uint32_t bit = level < carry.counter ? bits >> (level - first) & 1 : 0;
    uint32_t &word = carry.stack[level / 32];
    word = (word & ~(1U << (level % 32))) | bit << (level % 32);
  }
}

// The first level of the window that has the top of a stack of this depth.
int window_at(int64_t depth) {
  return static_cast<int>(std::clamp<int64_t>(depth - 1, 0, STACK_DEPTH - 1)) / LEVELS * LEVELS;
}

}  // namespace

carry add_stack_planes(Lane &lane, const Prepared &prepared, Piece &piece) {
  const carry &from = piece.from;
  Piece inner = piece;
  inner.from.state = from.nest_state;
  StackWindow window = {};
  window.pushes_one = prepared.program->pushes_one;
  for (int i = 0; i < PROGRAM_MAX_PLANES; i++) {
    piece.planes[i] = window.planes[i] = lane.reserve_plane(lane.planes[i], piece);
  }
  carry to = from;
  auto run_window = [&](int first) {
    window.first = first;
    window.bits = read_window(from, first);
    lane.begin_piece();
    if (!window.adds) add_starts(lane, prepared.nest, inner, nullptr);
    launch_stack(lane.queue, lane.pass(inner, prepared.nest), window);
    Report report = lane.end_piece(inner);
    to.nest_state = report.state;
    to.counter = effect_on_counter(report.counted, from.counter);
    write_window(to, first, report.window_bits);
    window.adds = true;
    return report;
  };
  int top = window_at(from.counter);
  Report report = run_window(top);
  int last = window_at(report.deepest);
  for (int first = window_at(STACK_DEPTH + 1 - report.headroom); first <= last; first += LEVELS) {
    if (first != top) run_window(first);
  }
  return to;
}

}  // namespace cleave
