// A span's steps of the counter. One walk notes them, two bits a byte, and all that follows visits
// only the bytes that have one.
#pragma once

#include "kernels/cuda/scan.cuh"
#include "kernels/cuda/walk.cuh"

namespace cleave {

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

static_assert(COUNTER_UP == 1 && COUNTER_DOWN == 2 && COUNTER_RESET == 3);

__device__ inline Word span_change(const SpanCodes &codes) {
  uint32_t steps = 0;
  bool resets = false;
#pragma unroll
  for (int group = 0; group < SPAN_GROUPS; group++) {
    uint32_t ups = codes[group] & CODE_LOW_BITS;
    uint32_t downs = codes[group] >> 1 & CODE_LOW_BITS;
    uint32_t both = ups & downs;
    uint32_t since = (both & -both) - 1;  // the codes after the last reset, or all
    steps = (both ? 0 : steps) + __popc(ups & since) - __popc(downs & since);
    resets |= both != 0;
  }
  return (steps & JoinChanges::STEPS) | (resets ? JoinChanges::RESETS : 0);
}

// Scans the spans' changes, and returns the counter at this span's start.
__device__ inline int64_t enter_level(const Pass &pass, int tile, const SpanCodes &codes) {
  Word own = span_change(codes);
  Word before = scan_tiles<JoinChanges>(pass.board->states[Board::COUNTER_CHAIN], tile, own);
  if (is_last_span(pass.piece, tile)) {
    pass.board->report.counted = JoinChanges::unpack(JoinChanges{}(before, own));
  }
  return effect_on_counter(JoinChanges::unpack(before), pass.piece.from.counter);
}

// Calls visit(index in the span, enum counter_step) for each step, in order. It is one loop, since
// a loop for each group would keep the warp as long as the busiest of its threads, every time.
template <class Visit>
__device__ void for_each_step(const SpanCodes &codes, Visit visit) {
  uint32_t groups = 0;  // those with steps that are still to be read
#pragma unroll
  for (int i = 0; i < SPAN_GROUPS; i++) groups |= codes[i] ? 1U << i : 0;
  int group = 0;
  for (uint32_t left = 0; (left | groups) != 0;) {
    if (left == 0) {
      group = __ffs(static_cast<int>(groups)) - 1;
      groups &= groups - 1;
      left = codes[group];
    }
    int index = __clz(static_cast<int>(left)) / 2;
    int shift = 30 - 2 * index;
    visit(group * GROUP + index, left >> shift);
    left &= low_bits(shift);
  }
}

// The context that a step leaves, and whether the step's own byte has it already.
struct Stepped {
  uint32_t context;
  bool covers_byte;
};

// Replaces each group's codes by its bits of both planes, the first plane's in the low half.
// `context` is the one at the span's start, and take(index in the span, step) returns a Stepped.
template <class Take>
__device__ void fill_planes(const SpanCodes &codes, uint32_t context, Take take) {
  constexpr uint32_t HALVES = 0x10001;
  auto to_halves = [](uint32_t bits) { return bits * 0x8001 & HALVES; };
  uint32_t entered = to_halves(context) * 0xff;  // by group, the context at its start
  uint32_t flipped = 0;                          // by byte of this group, how it differs from that
  int group = 0;
  for_each_step(codes, [&](int index, uint32_t step) {
    Stepped stepped = take(index, step);
    uint32_t change = to_halves(context ^ stepped.context);
    context = stepped.context;
    if (index / GROUP != group) flipped = 0;
    group = index / GROUP;
    flipped ^= change * ((stepped.covers_byte ? 0xffffU : 0xfffeU) << (index % GROUP) & 0xffff);
    entered ^= change * (0xfeU << group);
    codes[group] = flipped;
  });
#pragma unroll
  for (int i = 0; i < SPAN_GROUPS; i++) codes[i] ^= (entered >> i & HALVES) * 0xffff;
}

// Stores one plane of a span after fill_planes. `adds` keeps set bits.
__device__ inline void store_plane(uint32_t *plane, int which, int tile, const SpanCodes &codes,
                                   bool adds) {
  uint4 *to = reinterpret_cast<uint4 *>(plane) + span_begin(tile) / SPAN;
  uint4 old = adds ? *to : uint4{};
  auto word = [&](int i) {
    return __byte_perm(codes[2 * i], codes[2 * i + 1], which ? 0x7632 : 0x5410);
  };
  *to = make_uint4(old.x | word(0), old.y | word(1), old.z | word(2), old.w | word(3));
}

}  // namespace cleave
