// Buffered output. A file is written under a hidden name beside its own, and renamed at the end.
#include "client/cli/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DIRECT_WRITE_SIZE = 32 << 10 };

static struct sink *volatile newest_atomic_sink;

void sinks_discard(void) {
  for (const struct sink *sink = newest_atomic_sink; sink; sink = sink->older) {
    if (sink->is_atomic) unlink(sink->temporary);
  }
}

static void temporary_remove_and_die(int number) {
  sinks_discard();
  signal(number, SIG_DFL);
  raise(number);
}

static void temporary_remove_on_signals(void) {
  static const int SIGNALS[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM};
  for (size_t i = 0; i < sizeof SIGNALS / sizeof *SIGNALS; i++) {
    if (signal(SIGNALS[i], temporary_remove_and_die) == SIG_IGN) signal(SIGNALS[i], SIG_IGN);
  }
}

// Returns the descriptor, or -1 with errno set.
static int sink_open_temporary(struct sink *sink, mode_t mode) {
  const char *slash = strrchr(sink->target, '/');
  int length = slash ? (int)(slash - sink->target) + 1 : 0;
  if (snprintf(sink->temporary, PATH_MAX, "%.*s.cleave-XXXXXX", length, sink->target) >= PATH_MAX) {
    errno = ENAMETOOLONG;
    return -1;
  }
  sink->is_atomic = true;
  sink->older = newest_atomic_sink;
  newest_atomic_sink = sink;
  temporary_remove_on_signals();
  int fd = mkostemp(sink->temporary, O_CLOEXEC);
  if (fd >= 0) fchmod(fd, mode);  // a file system without modes is no reason to fail
  return fd;
}

static mode_t mode_of_new_file(void) {
  mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

// Returns the descriptor, or -1 with errno set.
static int sink_open_path(struct sink *sink, const char *path) {
  struct stat status;
  if (stat(path, &status) != 0) {
    if (errno != ENOENT || *path == '\0') return -1;
    snprintf(sink->target, sizeof sink->target, "%s", path);
    status.st_mode = mode_of_new_file();
  } else if (!S_ISREG(status.st_mode)) {
    return open(path, O_WRONLY | O_CLOEXEC);  // a device or a pipe must not be replaced
  } else if (access(path, W_OK) != 0 || !realpath(path, sink->target)) {
    return -1;
  }
  return sink_open_temporary(sink, status.st_mode & 0777);
}

static bool sink_check(const struct sink *sink, struct cleave_error *error) {
  if (!sink->cause) return true;
  return error_set(error, CLEAVE_ERROR_IO, "cannot write %s: %s", sink->name,
                   strerror(sink->cause));
}

bool sink_open(struct sink *sink, const char *path, struct cleave_error *error) {
  signal(SIGXFSZ, SIG_IGN);  // so that passing the file size limit is a failed write
  bool standard = !path || strcmp(path, "-") == 0;
  sink->is_atomic = false;
  sink->used = 0;
  sink->name = standard ? "the output" : path;
  sink->fd = standard ? STDOUT_FILENO : sink_open_path(sink, path);
  sink->cause = sink->fd < 0 ? errno : 0;
  return sink_check(sink, error);
}

static void sink_put(struct sink *sink, const char *bytes, size_t size) {
  while (size > 0 && !sink->cause) {
    ssize_t written = write(sink->fd, bytes, size);
    if (written >= 0) {
      bytes += written;
      size -= (size_t)written;
    } else if (errno == EAGAIN) {
      poll(&(struct pollfd){.fd = sink->fd, .events = POLLOUT}, 1, -1);
    } else if (errno != EINTR) {
      sink->cause = errno;
    }
  }
}

bool sink_flush(struct sink *sink, struct cleave_error *error) {
  sink_put(sink, sink->buffer, sink->used);
  sink->used = 0;
  return sink_check(sink, error);
}

char *sink_reserve(struct sink *sink, size_t size) {
  if (SINK_BUFFER_SIZE - sink->used < size) sink_flush(sink, NULL);
  return sink->buffer + sink->used;
}

void sink_write(struct sink *sink, const void *bytes, size_t size) {
  if (size >= DIRECT_WRITE_SIZE) {
    sink_flush(sink, NULL);
    sink_put(sink, bytes, size);
  } else if (size > 0) {
    memcpy(sink_reserve(sink, size), bytes, size);
    sink->used += size;
  }
}

static void sink_note(struct sink *sink, int result) {
  if (result != 0 && !sink->cause) sink->cause = errno;
}

bool sink_close(struct sink *sink, struct cleave_error *error) {
  sink_flush(sink, NULL);
  // Synced first, or a crash could leave the name on a file that lacks its bytes.
  if (sink->is_atomic && !sink->cause) sink_note(sink, fsync(sink->fd));
  sink_note(sink, close(sink->fd));
  return sink_check(sink, error);
}

bool sink_publish(struct sink *sink, struct cleave_error *error) {
  if (sink->is_atomic) sink_note(sink, rename(sink->temporary, sink->target));
  if (!sink->cause) sink->is_atomic = false;
  return sink_check(sink, error);
}
