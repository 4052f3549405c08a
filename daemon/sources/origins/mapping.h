// Copies cached parts of a file through a mapping, for bytes that go straight on to a device.
//
// The kernel's own copy in pread draws the target through the core's cache. This one does not,
// which leaves more of the memory's bandwidth to the upload. It may always decline, and pread then
// serves.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

#include "daemon/sources/origins/checksum.h"

// Below this size, a mapping costs more than it saves.
enum { MAPPING_LEAST_COPY = 1 << 20 };

// A part of the file is mapped only while a copy from it runs, so an idle mapping holds nothing.
struct mapping {
  int fd;  // borrowed
  pthread_mutex_t lock;
  LIST_HEAD(, view) views;
};

void mapping_init(struct mapping *mapping, int fd);
void mapping_destroy(struct mapping *mapping);

// Feeds the bytes to `checksum` too. Any number may run at once. If one declines, `to` and the
// checksum may hold anything.
bool mapping_copy(struct mapping *mapping, uint64_t offset, uint8_t *to, size_t size,
                  struct checksum *checksum);
