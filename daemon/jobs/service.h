// All that the daemon's jobs share: the workers, the ledger and the devices. For the loop thread.
#pragma once

#include "daemon/devices/devices.h"
#include "daemon/memory/pages.h"

enum ending { ENDED_WELL, ENDED_FAILED, ENDED_CANCELLED, ENDED_LATE, ENDINGS };

struct engine_totals {
  uint64_t jobs, input_bytes, nanoseconds;
};

struct totals {
  uint64_t ended[ENDINGS];
  struct engine_totals cpu, gpu;
};

struct service {
  const struct settings *settings;
  struct workers *workers;
  struct group *background;  // for work that is no client's
  struct ledger ledger;
  struct page_pool cpu_pages, gpu_pages;
  struct devices devices;
  struct totals totals;
};

// `notify` has the loop thread call completions_run. The handler of `shortage` should call
// service_trim and tenant_trim with 0 for SHORTAGE_OF_ROOM, and service_trim_heap for the other.
struct service *service_create(const struct settings *settings, void (*notify)(void *context),
                               void *context, struct completion *shortage, struct failure *failure);

// Runs what is still to run, then stops the workers. Every tenant must have been closed.
void service_destroy(struct service *service);

// Once a second. Returns for how many ticks idle memory should now be kept.
uint64_t service_tick(struct service *service);

// Gives up the pages that have been idle for so many ticks, and with 0 the unused programs too.
void service_trim(struct service *service, uint64_t ticks);

// Has a worker give the system the pages that malloc holds free.
void service_trim_heap(struct service *service);

// Has a worker try each GPU that is not open yet.
void service_open_gpus(struct service *service);
