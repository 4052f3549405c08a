// The one descriptor that a caller's own loop polls: an epoll set of the socket, the pipes that
// have room to be fed into, an alarm for deadlines, and an event for work that needs no waiting.
// Made only on request.
#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "client/lib/deadline.h"
#include "client/lib/feed.h"

static bool poller_change(const struct poller *poller, int operation, int fd, uint32_t events) {
  return epoll_ctl(poller->epoll, operation, fd, &(struct epoll_event){.events = events}) == 0;
}

void poller_forget_feed(struct cleave_client *client, struct feed *feed) {
  // A forked child shares the set with its parent.
  if (feed->in_poller && client_is_ours(client, NULL)) {
    poller_change(&client->poller, EPOLL_CTL_DEL, feed->fd, 0);
  }
  feed->in_poller = false;
}

// Returns whether some feed is hungry that epoll cannot watch: memory, or a file such as in /proc.
static bool poller_update_feeds(struct cleave_client *client) {
  bool unwatched = false;
  struct feed *feed;
  LIST_FOREACH(feed, &client->feeds, in_client) {
    if (!feed_is_hungry(feed)) {
      poller_forget_feed(client, feed);
    } else if (!feed_must_read(feed)) {
      unwatched = true;
    } else if (!feed->in_poller) {
      feed->in_poller = poller_change(&client->poller, EPOLL_CTL_ADD, feed->fd, EPOLLIN);
      if (!feed->in_poller) unwatched = true;
    }
  }
  return unwatched;
}

static void poller_update_socket(struct cleave_client *client) {
  struct poller *poller = &client->poller;
  uint32_t events = frame_writer_buffered(&client->writer) > 0 ? EPOLLIN | EPOLLOUT : EPOLLIN;
  if (client_is_lost(client)) events = 0;
  if (events == poller->socket_events) return;
  poller_change(poller, events ? EPOLL_CTL_MOD : EPOLL_CTL_DEL, client->socket, events);
  poller->socket_events = events;
}

// Setting the alarm also silences it.
static void poller_set_alarm(struct poller *poller, int64_t due_ns) {
  if (due_ns == poller->alarm_ns) return;
  poller->alarm_ns = due_ns;
  const int64_t second = 1000 * (int64_t)NANOSECONDS_PER_MS;
  struct itimerspec time = {.it_value = {due_ns / second, due_ns % second}};
  timerfd_settime(poller->alarm, TFD_TIMER_ABSTIME, &time, NULL);
}

void poller_update(struct cleave_client *client) {
  struct poller *poller = &client->poller;
  if (!poller->open) return;
  poller_update_socket(client);
  poller_set_alarm(poller, deadlines_due(client));
  bool has_work = poller_update_feeds(client) || !TAILQ_EMPTY(&client->jobs_with_news);
  if (has_work == poller->signalled) return;
  poller->signalled = has_work;
  if (has_work) {
    eventfd_write(poller->event, 1);
  } else {
    eventfd_read(poller->event, &(eventfd_t){0});
  }
}

void poller_close(struct poller *poller) {
  if (!poller->open) return;
  if (poller->epoll >= 0) close(poller->epoll);
  if (poller->event >= 0) close(poller->event);
  if (poller->alarm >= 0) close(poller->alarm);
  poller->open = false;
}

static bool poller_open(struct poller *poller, int socket, struct cleave_error *error) {
  *poller = (struct poller){
      .open = true,
      .epoll = epoll_create1(EPOLL_CLOEXEC),
      .event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
      .alarm = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC),
      .socket_events = EPOLLIN,
  };
  if (poller->epoll >= 0 && poller->event >= 0 && poller->alarm >= 0 &&
      poller_change(poller, EPOLL_CTL_ADD, poller->alarm, EPOLLIN) &&
      poller_change(poller, EPOLL_CTL_ADD, poller->event, EPOLLIN) &&
      poller_change(poller, EPOLL_CTL_ADD, socket, EPOLLIN)) {
    return true;
  }
  error_set(error, CLEAVE_ERROR_LIMIT, "cannot make a descriptor to poll: %s", strerror(errno));
  poller_close(poller);
  return false;
}

int cleave_poll_fd(struct cleave_client *client, struct cleave_error *error) {
  if (!client_is_usable(client, error)) return -1;
  if (!client->poller.open && !poller_open(&client->poller, client->socket, error)) return -1;
  poller_update(client);
  return client->poller.epoll;
}
