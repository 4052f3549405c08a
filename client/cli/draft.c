#include "client/cli/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "client/lib/shard/folder.h"

static const char ACCESS_LIST[] = "system.posix_acl_access";
static const int FATAL_SIGNALS[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM};

static struct draft *volatile newest_draft;
static const struct cleave_job *volatile shard_job;

void drafts_discard(void) {
  for (const struct draft *draft = newest_draft; draft; draft = draft->older) {
    if (draft->is_pending) unlink(draft->path);
  }
  // NOLINTNEXTLINE(bugprone-signal-handler): it is made for one
  shard_discard(shard_job);  // last, as it removes the folders that it has made
}

static void drafts_discard_and_die(int number) {
  drafts_discard();
  signal(number, SIG_DFL);
  raise(number);
}

static void drafts_discard_on_signals(void) {
  for (size_t i = 0; i < sizeof FATAL_SIGNALS / sizeof *FATAL_SIGNALS; i++) {
    int number = FATAL_SIGNALS[i];
    if (signal(number, drafts_discard_and_die) == SIG_IGN) signal(number, SIG_IGN);
  }
}

void drafts_watch_shards(const struct cleave_job *job) {
  shard_job = job;
  drafts_discard_on_signals();
}

static mode_t mode_of_new_file(void) {
  mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

// With an access list, the mode's group bits are the list's mask, and alone they would grant more.
static void access_list_copy(const char *from, int to) {
  static char list[XATTR_SIZE_MAX];
  ssize_t size = getxattr(from, ACCESS_LIST, list, sizeof list);
  if (size > 0) {
    fsetxattr(to, ACCESS_LIST, list, (size_t)size, 0);
  } else {
    fremovexattr(to, ACCESS_LIST);  // the folder's default
  }
}

// Returns false if the owner or group cannot be kept. A file system without modes is no failure.
static bool rights_copy(const struct destination *from, int to) {
  const struct stat *old = &from->status;
  struct stat ours;
  bool is_alike = fstat(to, &ours) == 0 && ours.st_uid == old->st_uid && ours.st_gid == old->st_gid;
  if (!is_alike && fchown(to, old->st_uid, old->st_gid) != 0) return false;
  access_list_copy(from->path, to);
  fchmod(to, old->st_mode & ALLPERMS);
  return true;
}

int draft_open(struct draft *draft, const struct destination *destination) {
  const char *target = destination->path;
  if (destination->exists && access(target, W_OK) != 0) return -1;
  int length = (int)(strrchr(target, '/') - target);
  if (snprintf(draft->path, PATH_MAX, "%.*s/.cleave-XXXXXX", length, target) >= PATH_MAX) {
    errno = ENAMETOOLONG;
    return -1;
  }
  draft->target = target;
  draft->is_pending = true;
  draft->older = newest_draft;
  newest_draft = draft;
  drafts_discard_on_signals();

  int fd = mkostemp(draft->path, O_CLOEXEC);
  if (fd < 0) {
    draft->is_pending = false;
  } else if (destination->exists) {
    draft->must_be_copied = !rights_copy(destination, fd);
  } else {
    fchmod(fd, mode_of_new_file());
  }
  return fd;
}

// Room is taken first, so that a full disk leaves the old bytes as they were. Once those are
// touched the draft is the only whole copy, so a failure must not discard it.
static bool draft_overwrite(struct draft *draft, int to, int from) {
  off_t size = lseek(from, 0, SEEK_END);
  if (size < 0) return false;
  if (size > 0 && fallocate(to, FALLOC_FL_KEEP_SIZE, 0, size) != 0 && errno != EOPNOTSUPP) {
    return false;
  }
  draft->is_pending = false;
  for (off_t at = 0; at < size;) {
    errno = EIO;  // if the draft has shrunk
    if (sendfile(to, from, &at, (size_t)(size - at)) <= 0) return false;
  }
  return ftruncate(to, size) == 0 && fsync(to) == 0;
}

// No signal may end this halfway.
static bool draft_copy(struct draft *draft) {
  sigset_t all, before;
  sigfillset(&all);
  int from = open(draft->path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
  int to = from < 0 ? -1 : open(draft->target, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
  sigprocmask(SIG_BLOCK, &all, &before);
  bool copied = to >= 0 && draft_overwrite(draft, to, from) && unlink(draft->path) == 0;
  int cause = errno;
  sigprocmask(SIG_SETMASK, &before, NULL);
  if (from >= 0) close(from);
  if (to >= 0) close(to);
  errno = cause;
  return copied;
}

bool draft_publish(struct draft *draft) {
  bool published =
      draft->must_be_copied ? draft_copy(draft) : rename(draft->path, draft->target) == 0;
  if (published) draft->is_pending = false;
  return published;
}
