// Starts a private daemon, which serves one socket and exits when that is closed.
#pragma once

#include <sys/types.h>

#include "client/lib/error.h"

// `path` may be NULL: see cleave_start.
bool daemon_spawn(const char *path, int *socket, pid_t *daemon, struct cleave_error *error);

// Waits for the exit of a daemon whose socket is closed. Does nothing for 0.
void daemon_await(pid_t daemon);

// The variable's value. NULL if it is empty or unset, or if the program is set-user-ID.
const char *environment_get(const char *name);
