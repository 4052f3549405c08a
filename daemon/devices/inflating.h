// Shares a GPU's memory among the jobs that it inflates for.
//
// What a job holds from call to call may be held for long, so nobody waits for it: a job that gets
// none inflates on the CPU meanwhile. A call's own scratch memory is soon back, and is waited for.
#pragma once

#include <pthread.h>

#include "kernels/inflate/inflate.h"

#define INFLATING_MOST_HELD (UINT64_C(1280) << 20)

struct inflating {
  int device;
  pthread_mutex_t lock;
  pthread_cond_t changed;
  uint64_t held, scratch;
  uint64_t tickets, served;  // calls start in order, so that small ones starve no large one
};

void inflating_init(struct inflating *inflating, int device);
void inflating_destroy(struct inflating *inflating);

// NULL if there is no room.
uint8_t *inflating_allocate(struct inflating *inflating, size_t size);
void inflating_free(struct inflating *inflating, uint8_t *memory, size_t size);

bool inflating_run(struct inflating *inflating, struct inflation *inflation,
                   struct failure *failure);
