// The memory that one source may hold. Each part of the source adds its share before it allocates.
#pragma once

#include "daemon/sources/source.h"

// Starts as zeros and the options.
struct reservation {
  const struct source_options *options;
  uint64_t used;
  uint64_t granted;  // by the options' `reserve`: a little more, so that it is seldom asked
};

// If this fails nothing has changed, and the caller returns PROGRESS_BLOCKED.
bool reservation_add(struct reservation *reservation, uint64_t size);

// These two come after the memory is freed.
void reservation_remove(struct reservation *reservation, uint64_t size);
void reservation_clear(struct reservation *reservation);

// Adds `size` and allocates it. If it gives NULL, `*progress` is blocked or failed. The bytes stay
// counted until the source closes.
void *reservation_allocate(struct reservation *reservation, size_t size, enum progress *progress,
                           struct failure *failure);
