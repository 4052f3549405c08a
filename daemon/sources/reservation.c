#include "daemon/sources/reservation.h"

#include "daemon/sources/common.h"

enum { GRANULE = 128 * 1024, MOST_UNUSED = 2 * GRANULE };

static bool reservation_ask(struct reservation *reservation, uint64_t size) {
  const struct source_options *options = reservation->options;
  uint64_t rounded = (size + GRANULE - 1) / GRANULE * GRANULE;
  if (options->reserve && !options->reserve(options->context, rounded)) return false;
  reservation->granted = rounded;
  return true;
}

bool reservation_add(struct reservation *reservation, uint64_t size) {
  uint64_t used = reservation->used + size;
  if (used > reservation->granted && !reservation_ask(reservation, used)) return false;
  reservation->used = used;
  return true;
}

void reservation_remove(struct reservation *reservation, uint64_t size) {
  reservation->used -= size;
  if (reservation->granted - reservation->used > MOST_UNUSED) {
    reservation_ask(reservation, reservation->used);
  }
}

void reservation_clear(struct reservation *reservation) {
  reservation->used = 0;
  if (reservation->granted > 0) reservation_ask(reservation, 0);
}

void *reservation_allocate(struct reservation *reservation, size_t size, enum progress *progress,
                           struct failure *failure) {
  *progress = PROGRESS_BLOCKED;
  if (!reservation_add(reservation, size)) return NULL;
  void *memory = allocate(size, failure);
  if (!memory) reservation_remove(reservation, size);
  *progress = memory ? PROGRESS_DONE : PROGRESS_FAILED;
  return memory;
}
