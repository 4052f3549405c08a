// Small things that all of the daemon uses.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#include "kernels/failure.h"

#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

#define MICROSECOND ((uint64_t)1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

static inline uint64_t smaller(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b) {
  return a > b ? a : b;
}

static inline uint64_t clamp(uint64_t value, uint64_t low, uint64_t high) {
  return larger(low, smaller(value, high));
}

static inline uint64_t round_up(uint64_t value, uint64_t unit) {
  return (value + unit - 1) / unit * unit;
}

// Stops at UINT64_MAX, where a client's two numbers would wrap.
static inline uint64_t capped_sum(uint64_t a, uint64_t b) {
  return a + smaller(b, UINT64_MAX - a);
}

// How far `a` lies past `b`, or 0.
static inline uint64_t excess(uint64_t a, uint64_t b) {
  return a > b ? a - b : 0;
}

// In nanoseconds.
static inline uint64_t clock_now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * SECOND + time.tv_nsec;
}

static inline bool fail_memory(struct failure *failure) {
  fail(failure, FAILURE_LIMIT, "the daemon is out of memory");
  return false;
}

// Zeroed memory from the heap.
static inline void *allocate(size_t size, struct failure *failure) {
  void *memory = calloc(1, size);
  if (!memory) fail_memory(failure);
  return memory;
}

static inline bool fail_input_changed(struct failure *failure) {
  fail(failure, FAILURE_IO, "the input changed while it was read");
  return false;
}
