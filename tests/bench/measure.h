// The benchmark's tools: a clock, order statistics, all cores at once, and memory.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MAX_REPEATS = 100 };

double seconds_now(void);

// The sample that `share` of the others lie below. Sorts them.
double quantile(double *samples, size_t count, double share);

// GB/s at the median of `repeats` timed runs, which follow the warm-up in seconds[0].
double median_rate(size_t bytes, double *seconds, int repeats);

// The times of a warm-up and then of `repeats` runs, or of fewer once those have taken `budget`.
struct runs {
  int repeats;
  double budget, spent;  // in seconds
  int count;
  double seconds[MAX_REPEATS + 1];
};

void runs_add(struct runs *runs, double seconds);
bool runs_are_over(const struct runs *runs);
double runs_median(struct runs *runs);
double runs_rate(struct runs *runs, size_t bytes);

// Calls task(context, i) for each i below `count`, on all cores.
void parallel_for(size_t count, void (*task)(void *context, size_t i), void *context);

// Ends the benchmark if `pointer` is NULL.
void *must_have(void *pointer);

// Zeroed and already paged in, so that no timed run pays for that.
void *pages_allocate(size_t size);
void pages_free(void *pages, size_t size);

static inline size_t size_min(size_t a, size_t b) {
  return a < b ? a : b;
}

static inline size_t pieces_in(size_t size, size_t piece) {
  return (size + piece - 1) / piece;
}

#ifdef __cplusplus
}
#endif
