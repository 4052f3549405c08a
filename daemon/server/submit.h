// Turns a Submit into a job, and sends that job's events back.
#pragma once

#include "daemon/server/items.h"

// Takes `fd`, which is the frame's descriptor or -1.
void submit_handle(struct connection *connection, const Cleave__Wire__Request *request, int fd);

// The texts of `options` point into `wire`, which may be NULL.
bool options_from_wire(const Cleave__Wire__Options *wire, struct options *options,
                       struct failure *failure);
bool supply_from_wire(struct connection *connection, const Cleave__Wire__Supply *wire,
                      struct supply *supply, struct failure *failure);
