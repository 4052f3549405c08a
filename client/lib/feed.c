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

// Some descriptors cannot be read into any gap of the circle. With O_DIRECT a device needs aligned
// memory, and a pipe drops the part of a packet that a read has no room for. A packet is a page at
// most, and only its writer knows that it is one.
enum { LARGEST_PAGE = 64 << 10, SPILL_SIZE = 256 << 10 };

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
  int flags = fcntl(fd, F_GETFL);
  if ((flags & O_ACCMODE) == O_WRONLY) {
    return error_set(error, CLEAVE_ERROR_IO, "the input is not open for reading");
  }
  if (!feed_open_memory(job, NULL, 0, error)) return false;
  job->feed->is_direct = flags & O_DIRECT;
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

static void feed_copy(struct feed *feed, uint8_t *to, size_t room) {
  size_t size = MIN(room, feed->size);
  memcpy(to, feed->data, size);
  feed->data += size;
  feed->size -= size;
  feed_announce(feed, size, feed->fd < 0 && feed->size == 0);
}

// Returns 0 where it has dealt with the input's end or a failure, or there is nothing to read yet.
static size_t feed_read(struct feed *feed, uint8_t *to, size_t room) {
  ssize_t size = read(feed->fd, to, room);
  if (size > 0) return (size_t)size;
  if (size == 0) {
    feed_announce(feed, 0, true);
  } else if (errno != EINTR && errno != EAGAIN) {
    struct cleave_error why;
    error_set(&why, CLEAVE_ERROR_IO, "cannot read the input: %s", strerror(errno));
    job_abandon(feed->job, &why);
  }
  return 0;
}

static void feed_fill_spill(struct feed *feed) {
  if (!feed->spill) feed->spill = aligned_alloc(LARGEST_PAGE, SPILL_SIZE);
  if (!feed->spill) {
    struct cleave_error why;
    error_no_memory(&why);
    job_abandon(feed->job, &why);
    return;
  }
  feed->data = feed->spill;
  feed->size = feed_read(feed, feed->spill, SPILL_SIZE);
}

void feed_pump(struct feed *feed) {
  struct mapping circle = feed->job->memory;
  size_t at = feed->written % circle.size;
  size_t room = MIN(feed_room(feed), circle.size - at);
  room = MIN(room, howmany(circle.size, STEPS_PER_CIRCLE));

  if (feed_must_read(feed) && (feed->is_direct || room < (size_t)getpagesize())) {
    feed_fill_spill(feed);
    if (feed->size == 0) return;
  }
  if (!feed_must_read(feed)) {
    feed_copy(feed, circle.bytes + at, room);
    return;
  }
  size_t size = feed_read(feed, circle.bytes + at, room);
  if (size > 0) feed_announce(feed, size, false);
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
  free(feed->spill);
  free(feed);
}
