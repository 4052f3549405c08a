#include "daemon/jobs/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool shared_map(struct shared *shared, enum client_access access) {
  if (shared->fd < 0 || ftruncate(shared->fd, shared->size) != 0) return false;
  void *memory = mmap(NULL, shared->size, PROT_READ | PROT_WRITE, MAP_SHARED, shared->fd, 0);
  if (memory == MAP_FAILED) return false;
  shared->memory = memory;

  // The last seal spares the mapping above, so the daemon alone can write or punch holes.
  int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;
  if (access == CLIENT_READS) seals |= F_SEAL_FUTURE_WRITE;
  return fcntl(shared->fd, F_ADD_SEALS, seals) == 0;
}

bool shared_create(struct shared *shared, const char *name, size_t size, enum client_access access,
                   struct failure *failure) {
  *shared = (struct shared){
      .size = larger(size, 1),  // nothing can map no bytes
      .fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING),
  };
  if (shared_map(shared, access)) return true;

  fail(failure, FAILURE_LIMIT, "cannot make %zu bytes of shared memory: %s", size, strerror(errno));
  if (shared->memory) munmap(shared->memory, shared->size);
  if (shared->fd >= 0) close(shared->fd);
  shared->memory = NULL;
  return false;
}

int shared_take_fd(struct shared *shared) {
  int fd = shared->fd;
  shared->fd = -1;
  return fd;
}

void shared_destroy(struct shared *shared) {
  if (!shared->memory) return;
  munmap(shared->memory, shared->size);
  if (shared->fd >= 0) close(shared->fd);
  shared->memory = NULL;
}
