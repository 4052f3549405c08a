// Which bytes of a file have been read, as sorted stretches that neither overlap nor touch.
//
// Only the chunks that are under way leave gaps, so the stretches are few whatever the file's size.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct stretch {
  uint64_t begin, end;
};

// Starts as zeros.
struct coverage {
  struct stretch *stretches;
  size_t count, capacity;
};

void coverage_free(struct coverage *coverage);

// The first covered part of `within`, or an empty one at its end.
struct stretch coverage_find(const struct coverage *coverage, struct stretch within);

// What is left of `stretch` without its covered ends. It may be empty.
struct stretch coverage_trim(const struct coverage *coverage, struct stretch stretch);

// False if there is no memory.
bool coverage_add(struct coverage *coverage, struct stretch stretch);
