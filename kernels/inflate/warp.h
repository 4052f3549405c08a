// Code for the 32 threads of a warp, written so that the host can run it too, under sanitizers.
//
// Outside EACH_THREAD all threads do the same, and write no memory. Inside it each has its own
// number and its own part of a `spread`, and must not read what another writes there. On the host
// it is a loop.
#pragma once

#include "kernels/program.h"

#define STEP static inline __attribute__((always_inline)) HOST_DEVICE

enum { WARP_THREADS = 32 };

#ifdef __CUDA_ARCH__

#define UNROLL _Pragma("unroll")
#define EACH_THREAD(thread)                                                        \
  for (uint32_t thread = (__syncwarp(), threadIdx.x % WARP_THREADS), due = 1; due; \
       due = 0, __syncwarp())
#define OWN(spread, thread) ((void)(thread), spread).values[0]

// A value for each thread.
typedef struct {
  uint32_t values[1];
} spread;

#else

#define UNROLL
#define EACH_THREAD(thread) for (uint32_t thread = 0; (thread) < WARP_THREADS; (thread)++)
#define OWN(spread, thread) (spread).values[thread]

typedef struct {
  uint32_t values[WARP_THREADS];
} spread;

#endif

STEP uint32_t least(uint32_t one, uint32_t other) {
  return one < other ? one : other;
}

STEP uint32_t most(uint32_t one, uint32_t other) {
  return one > other ? one : other;
}

// By how much `value` passes `limit`, or 0.
STEP uint32_t beyond(uint32_t value, uint32_t limit) {
  return value - least(value, limit);
}

STEP uint32_t bit_count(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

// 32 if there is none.
STEP uint32_t first_bit(uint32_t bits) {
  return bit_count(~bits & (bits - 1));
}

STEP uint32_t bits_reversed(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __brev(bits);
#else
  uint32_t reversed = 0;
  for (int i = 0; i < 32; i++, bits >>= 1) reversed = 2 * reversed + bits % 2;
  return reversed;
#endif
}

STEP void prefetch(const void *address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
#else
  __builtin_prefetch(address);
#endif
}

struct __attribute__((aligned(16), may_alias)) four_words {
  uint32_t words[4];
};

// By one instruction. A plain assignment may be taken apart.
STEP void four_words_store(uint32_t *to, struct four_words four) {
#ifdef __CUDA_ARCH__
  __stcg((uint4 *)to, make_uint4(four.words[0], four.words[1], four.words[2], four.words[3]));
#else
  *(struct four_words *)to = four;
#endif
}

// Returns the old count. On the device, other warps share it.
STEP uint32_t count_up(uint32_t *count) {
#ifdef __CUDA_ARCH__
  return atomicAdd(count, 1);
#else
  return (*count)++;
#endif
}

STEP spread spread_of(uint32_t value) {
  spread all;
  for (size_t i = 0; i < sizeof all / sizeof value; i++) all.values[i] = value;
  return all;
}

// A bit for each thread whose value is not 0.
STEP uint32_t warp_ballot(spread values) {
#ifdef __CUDA_ARCH__
  return __ballot_sync(UINT32_MAX, values.values[0] != 0);
#else
  uint32_t mask = 0;
  EACH_THREAD(thread) mask |= (uint32_t)(OWN(values, thread) != 0) << thread;
  return mask;
#endif
}

STEP uint32_t warp_or(spread values) {
#ifdef __CUDA_ARCH__
  return __reduce_or_sync(UINT32_MAX, values.values[0]);
#else
  uint32_t bits = 0;
  EACH_THREAD(thread) bits |= OWN(values, thread);
  return bits;
#endif
}

STEP uint32_t warp_most(spread values) {
#ifdef __CUDA_ARCH__
  return __reduce_max_sync(UINT32_MAX, values.values[0]);
#else
  uint32_t largest = 0;
  EACH_THREAD(thread) largest = most(largest, OWN(values, thread));
  return largest;
#endif
}

STEP uint32_t warp_pick(spread values, uint32_t thread) {
#ifdef __CUDA_ARCH__
  return __shfl_sync(UINT32_MAX, values.values[0], thread);
#else
  return OWN(values, thread);
#endif
}

// Each thread gets the value of the one that it names, modulo 32.
STEP spread warp_gather(spread values, spread threads) {
#ifdef __CUDA_ARCH__
  return spread_of(__shfl_sync(UINT32_MAX, values.values[0], threads.values[0]));
#else
  EACH_THREAD(thread) OWN(threads, thread) = OWN(values, OWN(threads, thread) % WARP_THREADS);
  return threads;
#endif
}

// Each thread gets the value of the one `distance` in front of it, or else `filler`.
STEP spread warp_shift(spread values, uint32_t distance, uint32_t filler) {
#ifdef __CUDA_ARCH__
  uint32_t value = __shfl_up_sync(UINT32_MAX, values.values[0], distance);
  return spread_of(threadIdx.x % WARP_THREADS < distance ? filler : value);
#else
  spread shifted;
  EACH_THREAD(thread) {
    OWN(shifted, thread) = thread < distance ? filler : OWN(values, thread - distance);
  }
  return shifted;
#endif
}

// The inclusive prefix sums.
STEP spread warp_scan(spread values) {
  UNROLL
  for (uint32_t distance = 1; distance < WARP_THREADS; distance *= 2) {
    spread earlier = warp_shift(values, distance, 0);
    for (size_t i = 0; i < sizeof values / sizeof(uint32_t); i++)
      values.values[i] += earlier.values[i];
  }
  return values;
}
