#include "daemon/jobs/tenant.h"

#include <inttypes.h>

#include "daemon/workers/routine.h"

struct tenant *tenant_open(struct service *service, struct group *user, uid_t uid,
                           struct failure *failure) {
  struct account *account = ledger_account(&service->ledger, uid);
  struct tenant *tenant = account ? malloc(sizeof *tenant) : NULL;
  if (!tenant) {
    fail_memory(failure);
    return NULL;
  }
  *tenant = (struct tenant){
      .service = service,
      .account = account,
      .connection = {account, .resource = RESOURCE_CONNECTIONS},
      .ring.account = account,
      .buffers = {&service->devices, account, .background = service->background},
  };
  uint64_t quota = service->settings->user_connections;
  if (!charge_try_quota(&tenant->connection, 1, quota)) {
    fail(failure, FAILURE_LIMIT,
         "this user is at the limit of %" PRIu64 " connections (cleaved --user-connections)",
         quota);
    free(tenant);
    return NULL;
  }
  group_init(&tenant->group, user);
  group_start(&tenant->group, NULL);
  return tenant;
}

void tenant_close(struct tenant *tenant) {
  struct segment *list = ring_close(&tenant->ring);
  if (list) defer_call(tenant->service->background, segments_destroy, list);
  charge_refund(&tenant->connection);
  free(tenant);
}

void tenant_trim(struct tenant *tenant, uint64_t ticks,
                 void (*announce)(void *context, const struct segment *segment), void *context) {
  struct segment *list = ring_trim(&tenant->ring, ticks);
  for (const struct segment *segment = list; segment; segment = segment->next)
    announce(context, segment);
  if (list) defer_call(tenant->service->background, segments_destroy, list);
}
