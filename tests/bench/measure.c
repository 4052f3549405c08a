// The benchmark's tools.
#include "tests/bench/measure.h"

#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { HUGE_PAGE = 2 << 20 };

double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int sample_compare(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

double quantile(double *samples, size_t count, double share) {
  qsort(samples, count, sizeof *samples, sample_compare);
  return samples[size_min((size_t)(share * (double)count), count - 1)];
}

double median_rate(size_t bytes, double *seconds, int repeats) {
  return (double)bytes / 1e9 / quantile(seconds + 1, repeats, 0.5);
}

void runs_add(struct runs *runs, double seconds) {
  if (runs->count > 0) runs->spent += seconds;
  runs->seconds[runs->count++] = seconds;
}

bool runs_are_over(const struct runs *runs) {
  return runs->count > runs->repeats || runs->spent >= runs->budget;
}

double runs_median(struct runs *runs) {
  return quantile(runs->seconds + 1, runs->count - 1, 0.5);
}

double runs_rate(struct runs *runs, size_t bytes) {
  return median_rate(bytes, runs->seconds, runs->count - 1);
}

struct crew {
  void (*task)(void *context, size_t i);
  void *context;
  size_t count;
  atomic_size_t next;
};

static void *crew_work(void *argument) {
  struct crew *crew = argument;
  for (size_t i = crew->next++; i < crew->count; i = crew->next++) crew->task(crew->context, i);
  return NULL;
}

void parallel_for(size_t count, void (*task)(void *context, size_t i), void *context) {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) err(1, "sched_getaffinity");
  size_t workers = size_min(CPU_COUNT(&cores), count);
  struct crew crew = {.task = task, .context = context, .count = count};
  pthread_t threads[CPU_SETSIZE];
  for (size_t i = 1; i < workers; i++) {
    if (pthread_create(&threads[i], NULL, crew_work, &crew) != 0) errx(1, "out of threads");
  }
  crew_work(&crew);
  for (size_t i = 1; i < workers; i++) pthread_join(threads[i], NULL);
}

void *must_have(void *pointer) {
  if (!pointer) errx(1, "out of memory");
  return pointer;
}

static void page_touch(void *pages, size_t i) {
  memset((char *)pages + i * HUGE_PAGE, 0, HUGE_PAGE);
}

void *pages_allocate(size_t size) {
  size_t count = pieces_in(size, HUGE_PAGE);
  void *pages =
      mmap(NULL, count * HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) err(1, "cannot allocate %zu bytes", size);
  madvise(pages, count * HUGE_PAGE, MADV_HUGEPAGE);
  parallel_for(count, page_touch, pages);
  return pages;
}

void pages_free(void *pages, size_t size) {
  if (pages) munmap(pages, pieces_in(size, HUGE_PAGE) * HUGE_PAGE);
}
