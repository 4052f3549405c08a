#include "daemon/jobs/service.h"

#include <malloc.h>

#include "daemon/devices/buffer.h"
#include "daemon/workers/routine.h"

// Long enough that a client with a steady run of jobs pins its ring only once.
enum { IDLE_TICKS = 10 };

// Less would not compile a machine beside a job's chunks.
#define LEAST_MEMORY (32 * MIB)

struct service *service_create(const struct settings *settings, void (*notify)(void *context),
                               void *context, struct completion *shortage,
                               struct failure *failure) {
  struct service *service = allocate(sizeof *service, failure);
  struct workers *workers =
      service ? workers_create(settings->workers, notify, context, failure) : NULL;
  if (!workers) {
    free(service);
    return NULL;
  }
  service->settings = settings;
  service->workers = workers;
  service->ledger = (struct ledger){workers, shortage, larger(settings->memory, LEAST_MEMORY),
                                    settings->user_running, .most_queued = settings->user_queued};
  ledger_init(&service->ledger);
  service->background = workers_user(workers, NO_USER);
  bool is_open = devices_open(&service->devices, settings, workers_count(workers), failure);
  if (is_open && (service->background || fail_memory(failure))) return service;
  service_destroy(service);
  return NULL;
}

void service_destroy(struct service *service) {
  workers_stop(service->workers);
  pages_destroy(service->cpu_pages.idle);
  pages_destroy(service->gpu_pages.idle);
  devices_close(&service->devices);
  ledger_destroy(&service->ledger);
  workers_destroy(service->workers);
  free(service);
}

// GPU memory is not in the ledger, so a tight one does not hurry it.
static uint64_t oldest_lane_kept(void) {
  return excess(clock_now(), IDLE_TICKS * SECOND);
}

static void trim_gpus(void *gpus) {
  gpus_trim(gpus, oldest_lane_kept());
}

static void trim_programs(void *programs) {
  programs_trim(programs, 0);
}

static void trim_heap(void *unused) {
  (void)unused;
  malloc_trim(0);
}

static void open_gpus(void *gpus) {
  gpus_open_all(gpus);
}

uint64_t service_tick(struct service *service) {
  struct devices *devices = &service->devices;
  workers_tick(service->workers);
  ledger_tick(&service->ledger);
  buffers_collect_closed(devices);
  if (gpus_have_stale_lane(devices->gpus, oldest_lane_kept()))
    defer_call(service->background, trim_gpus, devices->gpus);
  return ledger_figures(&service->ledger).is_tight ? 2 : IDLE_TICKS + 1;
}

void service_trim(struct service *service, uint64_t ticks) {
  struct page_pool *pools[] = {&service->cpu_pages, &service->gpu_pages};
  for (size_t i = 0; i < sizeof pools / sizeof(struct page_pool *); i++) {
    struct pages *list = page_pool_trim(pools[i], &service->ledger, ticks);
    if (list) defer_call(service->background, pages_destroy, list);
  }
  if (ticks == 0) defer_call(service->background, trim_programs, service->devices.programs);
}

void service_trim_heap(struct service *service) {
  defer_call(service->background, trim_heap, NULL);
}

void service_open_gpus(struct service *service) {
  defer_call(service->background, open_gpus, service->devices.gpus);
}
