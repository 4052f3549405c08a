// What a connection's ids stand for: its jobs and its buffers.
#pragma once

#include "daemon/jobs/job.h"
#include "daemon/server/connection.h"

// Has a job, a buffer, or neither while its buffer is being made.
struct item {
  uint64_t id;
  LIST_ENTRY(item) link;
  struct connection *connection;
  struct job *job;
  uv_timer_t *deadline;
  struct buffer *buffer;
};

// Returns NULL after telling the client why.
struct item *item_add(struct connection *connection, uint64_t id);

struct item *item_find(struct connection *connection, uint64_t id);
void item_remove(struct item *item);

// Sets *buffer, to NULL for an id of 0. Fails if the id names no buffer.
bool item_find_buffer(struct connection *connection, uint64_t id, struct buffer **buffer,
                      struct failure *failure);

// For a connection that has closed: cancels its jobs, and frees its buffers.
void items_abandon(struct connection *connection);
