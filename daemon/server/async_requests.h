// The requests, other than jobs, that are too slow for the loop thread. A worker runs each, and a
// Done answers it.
#pragma once

#include "daemon/server/connection.h"

void request_make_buffer(struct connection *connection, uint64_t id,
                         const Cleave__Wire__MakeBuffer *request);
void request_copy_buffer(struct connection *connection, uint64_t id,
                         const Cleave__Wire__CopyBuffer *request);
void request_export_buffer(struct connection *connection, uint64_t id);
void request_view_machine(struct connection *connection, uint64_t id,
                          const Cleave__Wire__AskMachine *request);
