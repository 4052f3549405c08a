// Wrappers of the C library's allocations and system calls. BUILD lists the same names.
#include <errno.h>
#include <iconv.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/frame.h"
#include "tests/service/inject/plan.h"

// clang-format off
#define MEMORY(...) WRAP(FAULT_MEMORY, ENOMEM, NULL, __VA_ARGS__)
MEMORY(void *, malloc, (size_t size), (size))
MEMORY(void *, calloc, (size_t count, size_t size), (count, size))
MEMORY(void *, realloc, (void *old, size_t size), (old, size))
MEMORY(void *, reallocarray, (void *old, size_t count, size_t size), (old, count, size))
MEMORY(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size))
MEMORY(FILE *, open_memstream, (char **text, size_t *size), (text, size))
WRAP(FAULT_MEMORY, ENOMEM, (iconv_t)-1, iconv_t, iconv_open, (const char *to, const char *from), (to, from))

#define SYSTEM(cause, ...) WRAP(FAULT_SYSTEM, cause, -1, __VA_ARGS__)
SYSTEM(EMFILE, int, socket, (int domain, int type, int protocol), (domain, type, protocol))
SYSTEM(ENOMEM, int, bind, (int fd, const void *address, socklen_t size), (fd, address, size))
SYSTEM(ENOMEM, int, listen, (int fd, int backlog), (fd, backlog))
SYSTEM(EACCES, int, connect, (int fd, const void *address, socklen_t size), (fd, address, size))
SYSTEM(EMFILE, int, accept4, (int fd, void *address, socklen_t *size, int flags), (fd, address, size, flags))
SYSTEM(ENOBUFS, int, getsockopt, (int fd, int level, int name, void *value, socklen_t *size), (fd, level, name, value, size))
SYSTEM(ENOMEM, ssize_t, recvmsg, (int fd, struct msghdr *message, int flags), (fd, message, flags))
SYSTEM(EMFILE, int, memfd_create, (const char *name, unsigned flags), (name, flags))
SYSTEM(ENOSPC, int, ftruncate, (int fd, off_t size), (fd, size))
SYSTEM(ENOMEM, int, fcntl, (int fd, int command, long argument), (fd, command, argument))
SYSTEM(ENOMEM, int, madvise, (void *address, size_t size, int advice), (address, size, advice))
SYSTEM(EIO, int, fstat, (int fd, struct stat *status), (fd, status))
WRAP(FAULT_SYSTEM, EAGAIN, EAGAIN, int, pthread_create, (pthread_t *thread, const void *options, void *(*run)(void *), void *argument), (thread, options, run, argument))

#define FILES(cause, ...) WRAP(FAULT_FILES, cause, -1, __VA_ARGS__)
FILES(ENOMEM, int, poll, (struct pollfd *fds, nfds_t count, int timeout), (fds, count, timeout))
FILES(EIO, ssize_t, read, (int fd, void *to, size_t size), (fd, to, size))
FILES(ENOSPC, ssize_t, write, (int fd, const void *from, size_t size), (fd, from, size))
FILES(ENOSPC, int, mkostemp, (char *name, int flags), (name, flags))
FILES(ENOSPC, int, fsync, (int fd), (fd))
FILES(ENOSPC, int, rename, (const char *from, const char *to), (from, to))
// clang-format on

// A chunk, and not the few bytes at a file's end that a job reads first.
enum { LEAST_HANGING_READ = 32 << 10 };

void *__real_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset);
int __real_close(int fd);
int __real_munmap(void *address, size_t size);
ssize_t __real_pread(int fd, void *to, size_t size, off_t offset);
ssize_t __real_sendmsg(int fd, const struct msghdr *message, int flags);

static void hang_at(off_t offset) {
  if (fault_plan->reads_hang_from == 0 || offset < fault_plan->reads_hang_from) return;
  fault_plan->hanging_calls++;
  while (fault_plan->reads_hang_from > 0) usleep(1000);
}

int __wrap_close(int fd) {
  struct stat status;
  if (fault_plan && fault_plan->closes_hang && __real_fstat(fd, &status) == 0)
    hang_at(status.st_size);
  return __real_close(fd);
}

ssize_t __wrap_pread(int fd, void *to, size_t size, off_t offset) {
  if (size >= LEAST_HANGING_READ) hang_at(offset);
  if (!fault_strikes(FAULT_SYSTEM, "pread")) return __real_pread(fd, to, size, offset);
  errno = EIO;
  return -1;
}

void *__wrap_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset) {
  if (fault_strikes(FAULT_SYSTEM, "mmap")) {
    errno = ENOMEM;
    return MAP_FAILED;
  }
  void *memory = __real_mmap(address, size, protection, flags, fd, offset);
  if (memory != MAP_FAILED) fault_plan->mapped_bytes += (int64_t)size;
  return memory;
}

int __wrap_munmap(void *address, size_t size) {
  fault_plan->mapped_bytes -= (int64_t)size;
  return __real_munmap(address, size);
}

static void die_after_sending(int fd, struct msghdr message, size_t size) {
  message.msg_iov = &(struct iovec){message.msg_iov->iov_base, size};
  if (size > 0) __real_sendmsg(fd, &message, MSG_NOSIGNAL);
  kill(getpid(), SIGKILL);
}

// Sends one frame at a time, and dies in front of one or in its middle.
static ssize_t send_until_death(int fd, struct msghdr message, int flags) {
  uint32_t size;
  memcpy(&size, message.msg_iov->iov_base, sizeof size);
  size += FRAME_HEADER_SIZE;
  if (--fault_plan->steps_until_death == 0) die_after_sending(fd, message, 0);
  if (--fault_plan->steps_until_death == 0) die_after_sending(fd, message, size / 2);
  message.msg_iov = &(struct iovec){message.msg_iov->iov_base, size};
  return __real_sendmsg(fd, &message, flags);
}

ssize_t __wrap_sendmsg(int fd, const struct msghdr *message, int flags) {
  if (fault_plan->steps_until_death > 0) return send_until_death(fd, *message, flags);
  if (!fault_strikes(FAULT_SYSTEM, "sendmsg")) return __real_sendmsg(fd, message, flags);
  errno = ENOBUFS;
  return -1;
}
