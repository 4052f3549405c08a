#include "daemon/memory/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

uint64_t shared_most_size(void) {
  struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  return limit.rlim_cur;
}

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

  const char *why =
      errno == EFBIG ? "that is over the daemon's limit on file size (ulimit -f)" : strerror(errno);
  fail(failure, FAILURE_LIMIT, "cannot make %zu bytes of shared memory: %s", size, why);
  if (shared->memory) munmap(shared->memory, shared->size);
  if (shared->fd >= 0) close(shared->fd);
  shared->memory = NULL;
  return false;
}

// A lock by flock(2) lasts as long as its open file, which each mapping holds too.
int shared_lend(const struct shared *shared, struct failure *failure) {
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", shared->fd);
  int fd = open(path, O_RDWR | O_CLOEXEC);
  if (fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) == 0) return fd;
  fail(failure, FAILURE_LIMIT, "cannot share the buffer: %s", strerror(errno));
  if (fd >= 0) close(fd);
  return -1;
}

bool shared_is_in_use(const struct shared *shared) {
  return flock(shared->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

void shared_take_back(const struct shared *shared) {
  fallocate(shared->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, (off_t)shared->size);
}

void shared_destroy(struct shared *shared) {
  if (!shared->memory) return;
  munmap(shared->memory, shared->size);
  if (shared->fd >= 0) close(shared->fd);
  shared->memory = NULL;
}
