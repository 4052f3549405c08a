// Reads a frame as a request, and hands it to whatever serves its kind.
#pragma once

#include "daemon/server/connection.h"

// Takes the frame's descriptors. A request that breaks the protocol ends the connection.
void request_handle(struct connection *connection, struct frame *frame);
