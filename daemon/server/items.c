#include "daemon/server/items.h"

#include <inttypes.h>
#include <stdlib.h>

#include "daemon/server/replies.h"

struct item *item_find(struct connection *connection, uint64_t id) {
  struct item *item = LIST_FIRST(&connection->items[id % ITEM_BUCKETS]);
  while (item && item->id != id) item = LIST_NEXT(item, link);
  return item;
}

struct item *item_add(struct connection *connection, uint64_t id) {
  if (item_find(connection, id)) {
    connection_refuse(connection, CLEAVE__WIRE__CODE__CODE_PROTOCOL,
                      "id %" PRIu64 " is already in use", id);
    return NULL;
  }
  struct item *item = malloc(sizeof *item);
  if (!item) {
    reply_out_of_memory(connection, id);
    return NULL;
  }
  *item = (struct item){.id = id, .connection = connection};
  LIST_INSERT_HEAD(&connection->items[id % ITEM_BUCKETS], item, link);
  return item;
}

static void free_handle(uv_handle_t *handle) {
  free(handle);
}

void item_remove(struct item *item) {
  LIST_REMOVE(item, link);
  if (item->deadline) uv_close((uv_handle_t *)item->deadline, free_handle);
  buffer_release(item->buffer);
  free(item);
}

bool item_find_buffer(struct connection *connection, uint64_t id, struct buffer **buffer,
                      struct failure *failure) {
  struct item *item = id ? item_find(connection, id) : NULL;
  *buffer = item ? item->buffer : NULL;
  return *buffer || id == 0 || fail(failure, FAILURE_USAGE, "there is no buffer %" PRIu64, id);
}

void items_abandon(struct connection *connection) {
  const struct failure gone = {FAILURE_IO, "the client has gone"};
  for (size_t i = 0; i < ITEM_BUCKETS; i++) {
    for (struct item *item = LIST_FIRST(&connection->items[i]), *next; item; item = next) {
      next = LIST_NEXT(item, link);
      if (item->job) job_stop(item->job, ENDED_CANCELLED, &gone);
      if (item->buffer) item_remove(item);
    }
  }
}
