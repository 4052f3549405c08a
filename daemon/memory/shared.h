// Memory that the daemon shares with one client: a mapped memfd, sealed so that it cannot shrink.
#pragma once

#include "daemon/base/basics.h"

struct shared {
  uint8_t *memory;  // NULL before it is made and after it is destroyed
  size_t size;
  int fd;  // -1 once it is handed over
};

// The largest piece that can be made, which `ulimit -f` bounds.
uint64_t shared_most_size(void);

enum client_access { CLIENT_READS, CLIENT_WRITES };

bool shared_create(struct shared *shared, const char *name, size_t size, enum client_access access,
                   struct failure *failure);

// Gives a descriptor of its own for the client, or -1, and keeps the daemon's. From then on
// shared_is_in_use tells whether any process still has the client's, open or mapped.
int shared_lend(const struct shared *shared, struct failure *failure);
bool shared_is_in_use(const struct shared *shared);

// Frees the pages of memory that the client writes, even if it still maps them.
void shared_take_back(const struct shared *shared);

void shared_destroy(struct shared *shared);
