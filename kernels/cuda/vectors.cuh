// A small machine's span as a vector: byte s is the state in which it ends if it begins in state s.
// One byte permutation then applies a span to four states at once.
#pragma once

#include "kernels/cuda/scan.cuh"
#include "kernels/cuda/stripe.cuh"

namespace cleave {

struct JoinVectors {
  static constexpr Word IDENTITY = 0x0706050403020100;

  // The vector of a step, whose next states are a nibble each, and then of `later`.
  __device__ static Word after_step(uint32_t next_states, Word later) {
    auto low = static_cast<uint32_t>(later);
    auto high = static_cast<uint32_t>(later >> 32);
    return Word{permute(low, high, next_states >> 16)} << 32 | permute(low, high, next_states);
  }

  // Tables give a state that the machine lacks the steps of state 0, so that it merges too.
  __device__ static bool forgets(Word vector) {
    return vector == (vector & 0xff) * 0x0101010101010101;
  }

  __device__ Word operator()(Word earlier, Word later) const {
    auto low = static_cast<uint32_t>(earlier);
    auto high = static_cast<uint32_t>(earlier >> 32);
    return after_step(__byte_perm(low + (low >> 4), high + (high >> 4), 0x6420), later);
  }
};

__device__ inline uint32_t vector_apply(Word vector, uint32_t state) {
  return static_cast<uint32_t>(vector >> (8 * state)) & 0xff;
}

// Scans the spans' vectors, and returns this span's first state.
__device__ inline uint32_t enter_span(const Pass &pass, int tile, Word own) {
  Word before = scan_tiles<JoinVectors>(pass.board->states[Board::STATE_CHAIN], tile, own);
  uint32_t state = vector_apply(before, pass.piece.from.state);
  int begin = span_begin(tile);
  if (pass.starts && begin < pass.piece.size)
    pass.starts[begin / SPAN] = static_cast<uint8_t>(state);
  if (is_last_span(pass.piece, tile)) {
    *reinterpret_cast<Word *>(pass.board->report.ends) = JoinVectors{}(before, own);
  }
  return state;
}

}  // namespace cleave
