// Turns bytes into symbols one at a time, for the kernels that take any program.
#pragma once

#include "kernels/cuda/step.h"
#include "kernels/cuda/stripe.cuh"

namespace cleave {

// The table of byte classes, in shared memory. The caller synchronizes.
__device__ inline const uint8_t *share_classes(const Table &table) {
  __shared__ uint8_t class_of[256];
  copy_table(class_of, table.class_of, 256);
  return class_of;
}

// The planes' bits for the group at `at`, the first plane's in the low half.
__device__ inline uint32_t group_contexts(const Piece &piece, int at) {
  uint32_t bits = 0;
#pragma unroll
  for (int i = 0; i < PROGRAM_MAX_PLANES; i++) {
    const auto *plane = reinterpret_cast<const uint16_t *>(piece.planes[i]);
    if (plane) bits |= uint32_t{plane[at / GROUP]} << (16 * i);
  }
  return bits;
}

// What the contexts add to the classes of a group's word, a byte each.
__device__ inline uint32_t word_contexts(const Table &table, uint32_t contexts, int word) {
  auto spread = [](uint32_t bits) { return (bits & 15) * 0x00204081U & 0x01010101U; };
  contexts >>= 4 * word;
  return (spread(contexts) + 2 * spread(contexts >> 16)) * table.class_count;
}

struct Ignore {
  __device__ void operator()(int, int) const {}
};

// Calls visit(symbol, byte, index) for `size` bytes of `groups`, which stand at `begin` in the
// piece.
// After each group it calls end_group(its number, its size).
template <class Visit, class EndGroup = Ignore>
__device__ void walk(const Piece &piece, const Table &table, const uint8_t *class_of,
                     const uint4 *groups, int begin, int size, Visit visit,
                     EndGroup end_group = {}) {
  if (size <= 0) return;
  uint4 next = groups[0];
  int group = 0;
#pragma unroll 1
  for (; group < size / GROUP; group++) {
    uint32_t words[4] = {next.x, next.y, next.z, next.w};
    if ((group + 1) * GROUP < size) next = groups[group + 1];
    uint32_t contexts = group_contexts(piece, begin + group * GROUP);
    uint32_t added[4] = {};
    if (contexts != 0) {
#pragma unroll
      for (int i = 0; i < 4; i++) added[i] = word_contexts(table, contexts, i);
    }
#pragma unroll
    for (int i = 0; i < GROUP; i++) {
      uint32_t byte = byte_of(words[i / 4], i % 4);
      visit(class_of[byte] + byte_of(added[i / 4], i % 4), byte, group * GROUP + i);
    }
    end_group(group, GROUP);
  }
#pragma unroll 1
  for (int i = group * GROUP; i < size; i++) {
    uint32_t byte = reinterpret_cast<const uint8_t *>(groups)[i];
    uint32_t added = word_contexts(table, group_contexts(piece, begin + i), i % GROUP / 4);
    visit(class_of[byte] + byte_of(added, i % 4), byte, i);
  }
  if (size % GROUP) end_group(group, size % GROUP);
}

constexpr uint32_t CODE_LOW_BITS = 0x55555555;

// A word for each group of this thread's span: its steps' codes, with the first byte's highest.
struct SpanCodes {
  __device__ uint32_t &operator[](int group) const {
    __shared__ uint32_t words[SPAN_GROUPS][THREADS];
    return words[group][threadIdx.x];
  }
};

// A thread's span in its stripe, walked through the packed rules from the span's first state.
struct SpanWalk {
  const Pass &pass;
  const uint8_t *class_of;
  const uint32_t *steps;

  // The rules go to shared memory if steps_size gave them room there. The caller synchronizes.
  __device__ SpanWalk(const Pass &pass, int steps_size)
      : pass(pass), class_of(share_classes(pass.table)), steps(pass.table.steps) {
    if (steps_size == 0) return;
    auto *shared = reinterpret_cast<uint32_t *>(dynamic_shared() + STRIPES_SIZE);
    copy_table(shared, steps, pass.table.state_count * pass.table.symbol_count);
    steps = shared;
  }

  // Calls visit(step, rule index, byte, index in the span), and reports the piece's last state.
  template <class Visit, class EndGroup = Ignore>
  __device__ void run(int tile, Visit visit, EndGroup end_group = {}) const {
    const Piece &piece = pass.piece;
    int begin = span_begin(tile);
    if (begin >= piece.size) return;
    uint32_t state = piece.starts[begin / SPAN];
    auto take = [&](uint32_t symbol, uint32_t byte, int index) {
      uint32_t rule = state * pass.table.symbol_count + symbol;
      uint32_t step = steps[rule];
      state = step & 0xff;
      visit(step, rule, byte, index);
    };
    walk(piece, pass.table, class_of, own_stripe().own_span(), begin, min(SPAN, piece.size - begin),
         take, end_group);
    if (is_last_span(piece, tile)) pass.board->report.state = state;
  }

  __device__ void collect(int tile, const SpanCodes &codes) const {
    if (span_begin(tile) + SPAN > pass.piece.size) {
      for (int group = 0; group < SPAN_GROUPS; group++) codes[group] = 0;
    }
    uint32_t word = 0;
    run(
        tile,
        [&](uint32_t step, uint32_t, uint32_t, int) { word = __funnelshift_l(step, word, 2); },
        [&](int group, int size) { codes[group] = word << (2 * (GROUP - size)); });
  }
};

// How much shared memory the packed rules take, or 0 if they must stay in global memory.
inline int steps_size(const Queue &queue, const Table &table) {
  int size = table.state_count * table.symbol_count * static_cast<int>(sizeof(uint32_t));
  return STRIPES_SIZE + size <= queue.shared_limit ? size : 0;
}

}  // namespace cleave
