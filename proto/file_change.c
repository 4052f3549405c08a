#include "proto/file_change.h"

#include <sys/vfs.h>
#include <time.h>

enum { FUSE_MAGIC = 0x65735546 };  // in <linux/magic.h> only from Linux 5.17

// An append sets the time before it sets the size, so one that is under way gets this long.
enum { APPEND_WAITS = 10, APPEND_WAIT_NANOSECONDS = 5 * 1000 * 1000 };

static bool times_are_equal(struct timespec a, struct timespec b) {
  return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

enum file_change file_judge_change(int fd, const struct stat *before) {
  for (int waits = 0; waits < APPEND_WAITS; waits++) {
    struct stat now;
    if (fstat(fd, &now) != 0 || now.st_size > before->st_size) return FILE_IN_DOUBT;
    if (now.st_size < before->st_size) return FILE_REWRITTEN;
    if (times_are_equal(now.st_mtim, before->st_mtim)) {
      return times_are_equal(now.st_ctim, before->st_ctim) ? FILE_UNCHANGED : FILE_IN_DOUBT;
    }
    nanosleep(&(struct timespec){.tv_nsec = APPEND_WAIT_NANOSECONDS}, NULL);
  }
  return FILE_REWRITTEN;
}

bool file_is_unchanged(int fd, const struct stat *before) {
  struct stat now;
  return fstat(fd, &now) == 0 && now.st_size == before->st_size &&
         times_are_equal(now.st_ctim, before->st_ctim);
}

bool file_is_on_fuse(int fd) {
  struct statfs system;
  return fstatfs(fd, &system) == 0 && system.f_type == FUSE_MAGIC;
}
