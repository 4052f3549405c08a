// Turns events and answers into the protocol's replies.
#pragma once

#include "daemon/jobs/job.h"
#include "daemon/server/connection.h"

void reply_hello(struct connection *connection, uint32_t version);
void reply_events(struct connection *connection, uint64_t id, const struct job_events *events);

// Sends the descriptor of a feed or a buffer, and leaves -1. The client may use `size` bytes.
void reply_memory(struct connection *connection, uint64_t id, int *fd, size_t size);
void reply_gpu_memory(struct connection *connection, uint64_t id, struct exported *exported,
                      uint64_t part, uint64_t quota);

// Says nothing of a segment that the client never heard of.
void reply_ring_gone(struct connection *connection, const struct segment *segment);

// Each of these is a Done. `text` may be NULL.
void reply_success(struct connection *connection, uint64_t id, const char *text);
void reply_failure(struct connection *connection, uint64_t id, const struct failure *failure);
void reply_error(struct connection *connection, uint64_t id, Cleave__Wire__Code code,
                 const char *message);
void reply_out_of_memory(struct connection *connection, uint64_t id);
