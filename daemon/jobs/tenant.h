// One connection, as its jobs see it. All that it holds is charged to its user.
#pragma once

#include "daemon/devices/buffer.h"
#include "daemon/jobs/service.h"
#include "daemon/memory/ring.h"

struct tenant {
  struct service *service;
  struct account *account;
  struct group group;
  struct charge connection;
  struct ring ring;
  struct buffer_owner buffers;
};

// `user` is the group of `uid`.
struct tenant *tenant_open(struct service *service, struct group *user, uid_t uid,
                           struct failure *failure);

// Call it once the tenant has no work left.
void tenant_close(struct tenant *tenant);

// Gives up the parts of its ring that have been idle for so many ticks, and first announces each.
void tenant_trim(struct tenant *tenant, uint64_t ticks,
                 void (*announce)(void *context, const struct segment *segment), void *context);
