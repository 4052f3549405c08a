// Memory that the daemon shares with one client: a mapped memfd, sealed so that it cannot shrink.
#pragma once

#include "daemon/jobs/basics.h"

struct shared {
  uint8_t *memory;  // NULL before it is made and after it is destroyed
  size_t size;
  int fd;  // -1 once it is handed over
};

enum client_access { CLIENT_READS, CLIENT_WRITES };

bool shared_create(struct shared *shared, const char *name, size_t size, enum client_access access,
                   struct failure *failure);

// Hands over the descriptor, for sending to the client.
int shared_take_fd(struct shared *shared);

void shared_destroy(struct shared *shared);
