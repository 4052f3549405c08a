#include "daemon/jobs/tenant.h"

#include <inttypes.h>
#include <stdlib.h>

#include "daemon/jobs/reclaim.h"
#include "daemon/jobs/scheduler.h"

// A user is small, and stays until the daemon ends.
static struct user *user_find_or_add(struct scheduler *scheduler, uid_t uid) {
  struct user *user = scheduler->users;
  while (user && user->uid != uid) user = user->next;
  if (user) return user;
  user = calloc(1, sizeof *user);
  if (!user) return NULL;
  user->uid = uid;
  turn_init(&user->turn, &scheduler->root);
  TAILQ_INIT(&user->queue);
  TAILQ_INIT(&user->window_queue);
  user->next = scheduler->users;
  scheduler->users = user;
  return user;
}

void users_destroy(struct user *users) {
  while (users) {
    struct user *next = users->next;
    free(users);
    users = next;
  }
}

static bool tenant_join(struct tenant *tenant, uid_t uid, struct failure *failure) {
  struct scheduler *scheduler = tenant->scheduler;
  struct user *user = user_find_or_add(scheduler, uid);
  if (!user) return fail_memory(failure);
  if (user->connections >= scheduler->settings->user_connections) {
    return fail(failure, FAILURE_LIMIT,
                "this user is at the limit of %" PRIu64 " connections (cleaved --user-connections)",
                user->connections);
  }
  user->connections++;
  if (uid != NO_USER) scheduler->totals.connections++;
  tenant->user = user;
  turn_init(&tenant->turn, &user->turn);
  return true;
}

struct tenant *tenant_open(struct scheduler *scheduler, uid_t uid, struct failure *failure) {
  struct tenant *tenant = calloc(1, sizeof *tenant);
  if (!tenant) {
    fail_memory(failure);
    return NULL;
  }
  tenant->scheduler = scheduler;
  scheduler_lock(scheduler);
  bool joined = tenant_join(tenant, uid, failure);
  scheduler_unlock(scheduler);
  if (joined) return tenant;
  free(tenant);
  return NULL;
}

void tenant_close(struct tenant *tenant) {
  struct scheduler *scheduler = tenant->scheduler;
  scheduler_lock(scheduler);
  tenant->user->connections--;
  scheduler->totals.connections--;
  struct segment *segments = ring_trim(&tenant->ring, UINT64_MAX, &scheduler->budget);
  scheduler_unlock(scheduler);
  reclaim_segments(scheduler, segments);
  free(tenant);
}
