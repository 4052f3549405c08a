// The writing end of a feed. Byte n of the input goes to memory[n % size].
#include "client/lib/feed.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

// The daemon works on one step while the next is written.
enum { STEPS_PER_CIRCLE = 4 };

bool feed_open_memory(struct cleave_job *job, const void *data, size_t size,
                      struct cleave_error *error) {
  struct feed *feed = malloc(sizeof *feed);
  if (!feed) return error_no_memory(error);
  *feed = (struct feed){.job = job, .fd = -1, .data = data, .size = size};
  LIST_INSERT_HEAD(&job->client->feeds, feed, in_client);
  job->feed = feed;
  return true;
}

bool feed_open_fd(struct cleave_job *job, int fd, struct cleave_error *error) {
  // The writing end of a pipe never polls as readable, so no read would ever show the mistake.
  if ((fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY) {
    return error_set(error, CLEAVE_ERROR_IO, "the input is not open for reading");
  }
  if (!feed_open_memory(job, NULL, 0, error)) return false;
  job->feed->fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (job->feed->fd >= 0) return true;
  return error_set(error, CLEAVE_ERROR_IO, "cannot keep the input open: %s", strerror(errno));
}

static size_t feed_room(const struct feed *feed) {
  return feed->job->memory.size - (feed->written - feed->taken);
}

bool feed_is_hungry(const struct feed *feed) {
  return !feed->stopped && feed_room(feed) > 0;
}

static void feed_announce(struct feed *feed, size_t size, bool ended) {
  feed->written += size;
  if (ended) feed_stop(feed);

  Cleave__Wire__Fed fed = CLEAVE__WIRE__FED__INIT;
  fed.has_written = true;
  fed.written = feed->written;
  fed.has_ended = fed.ended = ended;
  Cleave__Wire__Request request = request_for(feed->job->id);
  request.kind_case = CLEAVE__WIRE__REQUEST__KIND_FED;
  request.fed = &fed;
  client_send(feed->job->client, &request);
}

void feed_pump(struct feed *feed) {
  struct mapping circle = feed->job->memory;
  size_t at = feed->written % circle.size;
  size_t room = MIN(feed_room(feed), circle.size - at);
  room = MIN(room, howmany(circle.size, STEPS_PER_CIRCLE));

  if (feed->fd < 0) {
    size_t left = feed->size - feed->written;
    size_t size = MIN(room, left);
    memcpy(circle.bytes + at, feed->data + feed->written, size);
    feed_announce(feed, size, size == left);
    return;
  }
  ssize_t size = read(feed->fd, circle.bytes + at, room);
  if (size >= 0) {
    feed_announce(feed, (size_t)size, size == 0);
  } else if (errno != EINTR && errno != EAGAIN) {
    struct cleave_error why;
    error_set(&why, CLEAVE_ERROR_IO, "cannot read the input: %s", strerror(errno));
    job_abandon(feed->job, &why);
  }
}

void feed_stop(struct feed *feed) {
  feed->stopped = true;
  if (feed->fd < 0) return;
  poller_forget_feed(feed->job->client, feed);
  close(feed->fd);
  feed->fd = -1;
}

void feed_close(struct feed *feed) {
  if (!feed) return;
  feed_stop(feed);
  LIST_REMOVE(feed, in_client);
  free(feed);
}
