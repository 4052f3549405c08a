// What the command needs of the library beyond cleave.h.
#pragma once

#include "client/include/cleave.h"

enum { DEFAULT_MAX_RECORD_SIZE = 64 << 20 };

struct connect_options {
  const char *socket_path;  // as for cleave_connect
  bool needs_service;       // never start a private daemon
  uint64_t deadline_ms;     // for the daemon's hello, or 0
};

struct cleave_client *client_connect(struct connect_options options, struct cleave_error *error);
