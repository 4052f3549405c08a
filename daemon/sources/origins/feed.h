// Input that a client pushes: a circle of bytes, written by the client and read by one job.
//
// Byte n of the input stands at memory[n % size]. The loop thread moves `written` and sets `ended`
// after it; the job moves `taken`, which gives the client credit. Neither count is in shared
// memory.
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

struct feed {
  const uint8_t *memory;
  size_t size;
  _Atomic uint64_t written;
  _Atomic uint64_t taken;
  atomic_bool ended;
};
