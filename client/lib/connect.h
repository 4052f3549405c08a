// What the command needs of a connection beyond cleave_connect.
#pragma once

#include "client/include/cleave.h"

struct connect_options {
  const char *socket_path;  // as for cleave_connect
  bool needs_service;       // never start a private daemon
  uint64_t deadline_ms;     // for the daemon's hello, or 0
};

struct cleave_client *client_connect(struct connect_options options, struct cleave_error *error);
