// The connection's loop: sends requests, feeds inputs and receives replies, all on one thread.
#include "client/lib/client.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "client/lib/batch.h"
#include "client/lib/deadline.h"
#include "client/lib/feed.h"
#include "client/lib/job.h"

bool client_is_ours(const struct cleave_client *client, struct cleave_error *error) {
  if (client->owner == getpid()) return true;
  return error_set(error, CLEAVE_ERROR_USAGE,
                   "this client was made before a fork: connect again in the child");
}

bool client_is_usable(const struct cleave_client *client, struct cleave_error *error) {
  if (!client) return error_set(error, CLEAVE_ERROR_USAGE, "the client is NULL");
  if (!client_is_ours(client, error)) return false;
  return !client_is_lost(client) || error_copy(error, &client->loss);
}

void client_lose(struct cleave_client *client, const struct cleave_error *why) {
  if (client_is_lost(client)) return;
  client->loss = *why;
  // The socket stays open, so that the daemon leaves the memory of held batches alone.
  frame_writer_destroy(&client->writer);
  for (size_t i = 0; i < JOB_BUCKETS; i++) {
    struct cleave_job *job;
    LIST_FOREACH(job, &client->jobs[i], in_bucket) job_end(job, why);
  }
}

void client_lose_to_memory(struct cleave_client *client) {
  struct cleave_error why;
  error_no_memory(&why);
  client_lose(client, &why);
}

static void client_lose_to(struct cleave_client *client, enum cleave_code code, const char *cause) {
  struct cleave_error why;
  error_set(&why, code, "lost the daemon: %s", cause);
  client_lose(client, &why);
}

static void client_take_frame(struct cleave_client *client, const struct frame *frame) {
  const Cleave__Wire__Reply *reply =
      arena_unpack(&client->arena, &cleave__wire__reply__descriptor, frame->message, frame->size);
  if (reply) {
    client_take_reply(client, reply, frame->fd_count > 0 ? frame->fds[0] : -1);
  } else {
    client_lose_to(client, CLEAVE_ERROR_PROTOCOL, "a reply cannot be decoded");
  }
  for (size_t i = 0; i < frame->fd_count; i++) close(frame->fds[i]);
}

static void client_receive(struct cleave_client *client, bool wait) {
  enum frame_status status = frame_reader_fill(&client->reader, client->socket, wait);
  if (status == FRAME_OK && !TAILQ_EMPTY(&client->timed_jobs)) client->heard_ns = clock_now_ns();
  while (status == FRAME_OK && !client_is_lost(client)) {
    struct frame frame;
    status = frame_reader_next(&client->reader, &frame);
    if (status == FRAME_OK) client_take_frame(client, &frame);
  }
  if (status != FRAME_AGAIN) {
    client_lose_to(client, CLEAVE_ERROR_UNAVAILABLE, frame_status_text(status));
  }
}

static void client_flush(struct cleave_client *client) {
  enum frame_status status = frame_writer_flush(&client->writer, client->socket);
  if (status == FRAME_FAILED && errno == ETOOMANYREFS) {
    poll(NULL, 0, 1);  // this user has too many descriptors in flight, and no event ends that
  } else if (status == FRAME_FAILED) {
    client_lose_to(client, CLEAVE_ERROR_UNAVAILABLE, frame_status_text(status));
  } else if (status == FRAME_CLOSED) {
    // Its last replies are still to be read, and may say why. The end of file comes after them.
    frame_writer_destroy(&client->writer);
    shutdown(client->socket, SHUT_RD);
  }
}

Cleave__Wire__Request request_for(uint64_t id) {
  Cleave__Wire__Request request = CLEAVE__WIRE__REQUEST__INIT;
  request.has_id = id != 0;
  request.id = id;
  return request;
}

static void client_send_with_fd(struct cleave_client *client, const Cleave__Wire__Request *request,
                                int fd) {
  if (client_is_lost(client)) return;
  bool added = fd < 0 ? frame_writer_add(&client->writer, &request->base)
                      : frame_writer_add_with_fd(&client->writer, &request->base, fd, false);
  if (added) {
    client_flush(client);
  } else {
    client_lose_to_memory(client);
  }
}

void client_send(struct cleave_client *client, const Cleave__Wire__Request *request) {
  client_send_with_fd(client, request, -1);
}

// The descriptor is lent and not duplicated, as closing a copy would drop the caller's file locks.
void client_send_now(struct cleave_job *job, const Cleave__Wire__Request *request, int fd) {
  struct cleave_client *client = job->client;
  client_send_with_fd(client, request, fd);
  while (frame_writer_buffered(&client->writer) > 0 && !job->ended) {
    client_turn(client, CLEAVE_FOREVER);
  }
  // A descriptor still waits in the queue, and its number may soon mean another file.
  if (client->writer.first) {
    client_lose_to(client, CLEAVE_ERROR_UNAVAILABLE, "it took no request until a job's deadline");
  }
}

static bool client_watch(struct cleave_client *client, size_t index, int fd, int events) {
  if (index == client->watch_room) {
    size_t room = 2 * index + 4;
    struct pollfd *watches = reallocarray(client->watches, room, sizeof *watches);
    if (!watches) return false;
    client->watches = watches;
    client->watch_room = room;
  }
  client->watches[index] = (struct pollfd){.fd = fd, .events = (short)events};
  return true;
}

// Returns how many descriptors there are to watch, or 0 if memory ran out.
static size_t client_list_watches(struct cleave_client *client) {
  bool backlog = frame_writer_buffered(&client->writer) > 0;
  if (!client_watch(client, 0, client->socket, backlog ? POLLIN | POLLOUT : POLLIN)) return 0;
  size_t count = 1;
  struct feed *feed;
  LIST_FOREACH(feed, &client->feeds, in_client) {
    feed->watch = feed_must_read(feed) && feed_is_hungry(feed) ? count++ : 0;
    if (feed->watch && !client_watch(client, feed->watch, feed->fd, POLLIN)) return 0;
  }
  return count;
}

// Pumps the hungry feeds that have bytes at hand, or that were last polled as readable.
static bool client_pump(struct cleave_client *client, bool polled) {
  bool pumped = false;
  struct feed *feed;
  LIST_FOREACH(feed, &client->feeds, in_client) {
    bool ready =
        polled ? feed->watch && client->watches[feed->watch].revents : !feed_must_read(feed);
    if (ready && feed_is_hungry(feed)) {
      feed_pump(feed);
      pumped = true;
    }
  }
  return pumped;
}

static void client_exchange(struct cleave_client *client, int timeout_ms) {
  bool had_backlog = frame_writer_buffered(&client->writer) > 0;
  slots_flush(client);
  if (client_pump(client, false)) timeout_ms = 0;
  if (client_is_lost(client)) return;
  if (had_backlog && frame_writer_buffered(&client->writer) == 0) timeout_ms = 0;

  size_t count = client_list_watches(client);
  if (count == 0) {
    client_lose_to_memory(client);
  } else if (count == 1 && client->watches[0].events == POLLIN && timeout_ms <= 0) {
    client_receive(client, timeout_ms < 0);  // the common case needs no poll
  } else if (poll(client->watches, count, timeout_ms) >= 0) {
    client_pump(client, true);
    if (client->watches[0].revents && !client_is_lost(client)) {
      client_flush(client);
      client_receive(client, false);
    }
  } else if (errno != EINTR) {
    client_lose_to(client, CLEAVE_ERROR_UNAVAILABLE, strerror(errno));
  }
}

int64_t clock_now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000 * NANOSECONDS_PER_MS + now.tv_nsec;
}

// Rounded up, so that a sleep of this length is enough.
static int timeout_of(int64_t ns) {
  return ns > 0 ? (int)MIN(howmany(ns, NANOSECONDS_PER_MS), INT_MAX) : 0;
}

void client_turn(struct cleave_client *client, int timeout_ms) {
  int64_t due_ns = deadlines_due(client);
  int64_t now_ns = due_ns ? clock_now_ns() : 0;
  int left_ms = timeout_of(due_ns - now_ns);
  if (due_ns && (timeout_ms < 0 || left_ms < timeout_ms)) timeout_ms = left_ms;
  client_exchange(client, timeout_ms);
  deadlines_expire(client, now_ns);
}

struct timer timer_start(int timeout_ms) {
  struct timer timer = {.timeout_ms = timeout_ms};
  if (timeout_ms > 0) timer.end_ns = clock_now_ns() + (int64_t)timeout_ms * NANOSECONDS_PER_MS;
  return timer;
}

bool client_turn_until(struct cleave_client *client, struct timer *timer) {
  if (timer->tried && timer->timeout_ms > 0) {
    timer->timeout_ms = timeout_of(timer->end_ns - clock_now_ns());
  }
  if (timer->tried && timer->timeout_ms == 0) return false;
  timer->tried = true;
  client_turn(client, timer->is_busy ? 0 : timer->timeout_ms);
  return true;
}
