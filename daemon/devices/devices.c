#include "daemon/devices/devices.h"

#include "daemon/devices/buffer.h"

bool devices_open(struct devices *devices, const struct settings *settings, size_t worker_count,
                  struct failure *failure) {
  *devices = (struct devices){.settings = settings, .closed_lock = PTHREAD_MUTEX_INITIALIZER};
  devices->cpu = engine_open_cpu(CPU_BEST, failure);
  if (!devices->cpu) return false;
  devices->gpus = gpus_create(settings);
  devices->programs = programs_create(devices->cpu);
  devices->workspaces = calloc(worker_count, sizeof *devices->workspaces);
  if (!devices->gpus || !devices->programs || !devices->workspaces) return fail_memory(failure);
  devices->workspace_count = worker_count;
  return true;
}

void devices_close(struct devices *devices) {
  buffers_abandon_closed(devices);
  for (size_t i = 0; i < devices->workspace_count; i++) {
    sized_lane_close(&devices->workspaces[i].cpu_lane);
  }
  free(devices->workspaces);
  programs_destroy(devices->programs);
  gpus_destroy(devices->gpus);
  engine_close(devices->cpu);
}
