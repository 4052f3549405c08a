// Starts a private daemon, which serves one socket and exits when that is closed.
#pragma once

#include <sys/types.h>

#include "client/lib/error.h"

// `path` may be NULL: see cleave_start. The daemon gets the flags in $CLEAVED_FLAGS.
bool daemon_spawn(const char *path, int *socket, pid_t *daemon, struct cleave_error *error);

// Waits for the end of a daemon whose socket is closed, and kills one that takes too long.
// Returns its exit status, or -1 if it has none. Does nothing for 0.
int daemon_await(pid_t daemon);

// For a daemon that ended before its hello: names $CLEAVED_FLAGS in the error, if it is set.
void daemon_blame_flags(int exit_status, struct cleave_error *error);

// The variable's value. NULL if it is empty or unset, or if the program is set-user-ID.
const char *environment_get(const char *name);
