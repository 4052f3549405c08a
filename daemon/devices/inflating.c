#include "daemon/devices/inflating.h"

#include "daemon/base/basics.h"

// The call of one long file, or those of several shorter ones.
#define MOST_SCRATCH (1664 * MIB)

void inflating_init(struct inflating *inflating, int device) {
  *inflating = (struct inflating){device, .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .changed = PTHREAD_COND_INITIALIZER};
}

void inflating_destroy(struct inflating *inflating) {
  pthread_cond_destroy(&inflating->changed);
  pthread_mutex_destroy(&inflating->lock);
}

static void inflating_refund(struct inflating *inflating, uint64_t *account, uint64_t size) {
  pthread_mutex_lock(&inflating->lock);
  *account -= size;
  pthread_cond_broadcast(&inflating->changed);
  pthread_mutex_unlock(&inflating->lock);
}

// A lost GPU fails the job's next call anyway.
uint8_t *inflating_allocate(struct inflating *inflating, size_t size) {
  pthread_mutex_lock(&inflating->lock);
  bool fits = inflating->held + size <= INFLATING_MOST_HELD;
  if (fits) inflating->held += size;
  pthread_mutex_unlock(&inflating->lock);
  struct failure ignored;
  uint8_t *memory = fits ? inflation_allocate(inflating->device, size, &ignored) : NULL;
  if (fits && !memory) inflating_refund(inflating, &inflating->held, size);
  return memory;
}

void inflating_free(struct inflating *inflating, uint8_t *memory, size_t size) {
  inflation_free(inflating->device, memory);
  inflating_refund(inflating, &inflating->held, size);
}

bool inflating_run(struct inflating *inflating, struct inflation *inflation,
                   struct failure *failure) {
  uint64_t size = smaller(inflation_scratch_size(inflation), MOST_SCRATCH);
  pthread_mutex_lock(&inflating->lock);
  uint64_t ticket = inflating->tickets++;
  while (ticket != inflating->served || inflating->scratch + size > MOST_SCRATCH)
    pthread_cond_wait(&inflating->changed, &inflating->lock);
  inflating->served++;
  inflating->scratch += size;
  pthread_cond_broadcast(&inflating->changed);
  pthread_mutex_unlock(&inflating->lock);

  bool has_run = inflation_run(inflating->device, inflation, failure);
  inflating_refund(inflating, &inflating->scratch, size);
  return has_run;
}
