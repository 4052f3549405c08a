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

// The symbol of one byte, which stands at `at`.
__device__ inline uint32_t symbol_at(const Piece &piece, const Table &table,
                                     const uint8_t *class_of, uint32_t byte, int at) {
  uint32_t contexts = group_contexts(piece, at) >> (at % GROUP);
  return class_of[byte] + ((contexts & 1) + (contexts >> 15 & 2)) * table.class_count;
}

// A span's bits of both planes. One load for each span costs far less than one for each group,
// where the threads of a warp are far apart.
struct SpanContexts {
  uint4 bits[PROGRAM_MAX_PLANES] = {};

  __device__ void load(const Piece &piece, int at) {
#pragma unroll
    for (int i = 0; i < PROGRAM_MAX_PLANES; i++) {
      if (piece.planes[i]) bits[i] = reinterpret_cast<const uint4 *>(piece.planes[i])[at / SPAN];
    }
  }

  // As group_contexts, for the span's next group.
  __device__ uint32_t take() {
    uint32_t contexts = __byte_perm(bits[0].x, bits[1].x, 0x5410);
#pragma unroll
    for (uint4 &plane : bits) {
      plane = {__funnelshift_r(plane.x, plane.y, GROUP), __funnelshift_r(plane.y, plane.z, GROUP),
               __funnelshift_r(plane.z, plane.w, GROUP), plane.w >> GROUP};
    }
    return contexts;
  }
};

struct Ignore {
  template <class... Arguments>
  __device__ void operator()(Arguments...) const {}
};

// Calls visit(symbol, index) for `size` bytes of `groups`, which stand at `begin` in the piece,
// where a span begins.
// After each group it calls end_group(its number, its size).
template <class Visit, class EndGroup = Ignore>
__device__ void walk(const Piece &piece, const Table &table, const uint8_t *class_of,
                     const uint4 *groups, int begin, int size, Visit visit,
                     EndGroup end_group = {}) {
  if (size <= 0) return;
  uint4 next = groups[0];
  SpanContexts planes;
  int group = 0;
#pragma unroll 1
  for (; group < size / GROUP; group++) {
    uint32_t words[4] = {next.x, next.y, next.z, next.w};
    if ((group + 1) * GROUP < size) next = groups[group + 1];
    if (group % SPAN_GROUPS == 0) planes.load(piece, begin + group * GROUP);
    uint32_t contexts = planes.take();
    uint32_t added[4] = {};
    if (contexts != 0) {
#pragma unroll
      for (int i = 0; i < 4; i++) added[i] = word_contexts(table, contexts, i);
    }
#pragma unroll
    for (int i = 0; i < GROUP; i++) {
      uint32_t byte = byte_of(words[i / 4], i % 4);
      visit(__dp4a(added[i / 4], 1U << (i % 4 * 8), uint32_t{class_of[byte]}), group * GROUP + i);
    }
    end_group(group, GROUP);
  }
#pragma unroll 1
  for (int i = group * GROUP; i < size; i++) {
    uint32_t byte = reinterpret_cast<const uint8_t *>(groups)[i];
    visit(symbol_at(piece, table, class_of, byte, begin + i), i);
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
  int steps_at;  // where the rules are in dynamic shared memory, or 0 if they are not

  // The caller synchronizes.
  __device__ SpanWalk(const Pass &pass, int steps_at)
      : pass(pass), class_of(share_classes(pass.table)), steps_at(steps_at) {
    if (steps_at == 0) return;
    copy_table(shared_steps(), pass.table.steps, pass.table.state_count * pass.table.symbol_count);
  }

  __device__ uint32_t *shared_steps() const {
    return reinterpret_cast<uint32_t *>(dynamic_shared() + steps_at);
  }

  __device__ uint32_t step_of(uint32_t rule) const {
    return steps_at ? shared_steps()[rule] : pass.table.steps[rule];
  }

  // Calls visit(step, state, symbol, index in the span), and reports the piece's last state.
  template <class Visit, class EndGroup = Ignore>
  __device__ void run(int tile, Visit visit, EndGroup end_group = {}) const {
    // Two copies of the loop, since a load that may be from either memory is slower.
    if (steps_at) return run_on(shared_steps(), tile, visit, end_group);
    run_on(pass.table.steps, tile, visit, end_group);
  }

  template <class Visit, class EndGroup>
  __device__ void run_on(const uint32_t *steps, int tile, Visit visit, EndGroup end_group) const {
    const Piece &piece = pass.piece;
    int begin = span_begin(tile);
    if (begin >= piece.size) return;
    uint32_t step = piece.starts[begin / SPAN];
    uint32_t row_size = pass.table.symbol_count * sizeof step;
    auto take = [&](uint32_t symbol, int index) {
      uint32_t state = step & 0xff;
      // The dot product takes the state from the step's low byte and finds its row, both at once.
      uint32_t offset = __dp2a_lo(row_size, step, symbol * uint32_t{sizeof step});
      step = *reinterpret_cast<const uint32_t *>(reinterpret_cast<const uint8_t *>(steps) + offset);
      visit(step, state, symbol, index);
    };
    walk(piece, pass.table, class_of, own_stripe().own_span(), begin, min(SPAN, piece.size - begin),
         take, end_group);
    if (is_last_span(piece, tile)) pass.board->report.state = step & 0xff;
  }

  // Notes each step's code, and calls visit as `run` does.
  template <class Visit = Ignore, class EndGroup = Ignore>
  __device__ void collect(int tile, const SpanCodes &codes, Visit visit = {},
                          EndGroup end_group = {}) const {
    if (span_begin(tile) + SPAN > pass.piece.size) {
      for (int group = 0; group < SPAN_GROUPS; group++) codes[group] = 0;
    }
    uint32_t word = 0;
    auto take = [&](uint32_t step, uint32_t state, uint32_t symbol, int index) {
      word = __funnelshift_l(step, word, 2);
      visit(step, state, symbol, index);
    };
    run(tile, take, [&](int group, int size) {
      codes[group] = word << (2 * (GROUP - size));
      end_group(group, size);
    });
  }
};

// Launches a kernel that walks spans. Its last argument is `steps_at`, just past `own_size` bytes
// of dynamic shared memory if the packed rules fit there.
template <class Kernel, class... Arguments>
void launch_walk(const Queue &queue, Kernel kernel, int own_size, const Pass &pass,
                 const Arguments &...arguments) {
  int size = pass.table.state_count * pass.table.symbol_count * static_cast<int>(sizeof(uint32_t));
  bool fits = own_size + size <= queue.shared_limit;
  launch_blocks(queue, kernel, divide_up(pass.piece.size, TILE), own_size + (fits ? size : 0), pass,
                arguments..., fits ? own_size : 0);
}

}  // namespace cleave
