// Buffered output.
#include "client/cli/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { DIRECT_WRITE_SIZE = 32 << 10 };

static bool sink_check(const struct sink *sink, struct cleave_error *error) {
  if (!sink->cause) return true;
  return error_set(error, CLEAVE_ERROR_IO, "cannot write %s: %s", sink->destination.name,
                   strerror(sink->cause));
}

bool sink_open(struct sink *sink, struct cleave_error *error) {
  signal(SIGXFSZ, SIG_IGN);  // so that passing the file size limit is a failed write
  const struct destination *destination = &sink->destination;
  if (destination->kind == DESTINATION_FILE) {
    sink->fd = draft_open(&sink->draft, destination);
  } else if (destination->kind == DESTINATION_DESCRIPTOR) {
    sink->fd = fcntl(destination->fd, F_DUPFD_CLOEXEC, 0);  // closing stderr would hide errors
  } else {
    int append = S_ISREG(destination->status.st_mode) ? O_APPEND : 0;
    sink->fd = open(destination->path, O_WRONLY | O_CLOEXEC | append);
  }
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

void sink_write_escaped(struct sink *sink, const char *text, char ending) {
  for (; *text; text++) {
    char *start = sink_reserve(sink, MAX_ESCAPED_SIZE + 1);
    sink->used += (size_t)(text_escape(start, text, 1) - start);
  }
  sink_write(sink, &ending, 1);
}

static void sink_note(struct sink *sink, int result) {
  if (result != 0 && !sink->cause) sink->cause = errno;
}

bool sink_close(struct sink *sink, struct cleave_error *error) {
  sink_flush(sink, NULL);
  // Synced first, or a crash could leave the name on a file that lacks its bytes.
  if (sink_is_atomic(sink) && !sink->cause) sink_note(sink, fsync(sink->fd));
  sink_note(sink, close(sink->fd));
  return sink_check(sink, error);
}

bool sink_publish(struct sink *sink, struct cleave_error *error) {
  if (!sink_is_atomic(sink) || draft_publish(&sink->draft)) return sink_check(sink, error);
  sink->cause = errno;
  if (sink->draft.is_pending) return sink_check(sink, error);
  return error_set(error, CLEAVE_ERROR_IO, "cannot write %s: %s; the whole result is kept in %s",
                   sink->destination.name, strerror(sink->cause), sink->draft.path);
}
