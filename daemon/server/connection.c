#include "daemon/server/connection.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/server/items.h"
#include "daemon/server/replies.h"
#include "daemon/server/requests.h"
#include "daemon/workers/routine.h"

// A client that has left this much unread is not heard until it reads.
#define MOST_UNSENT (8 * MIB)

// Replies up to this size never cost a client its connection, and a reader this large is kept.
#define FEW_REPLIES (16 * KIB)
#define KEPT_READER_SIZE (256 * KIB)

enum { HANDLES = 2 };

static void on_ready(uv_poll_t *poll, int status, int events);

bool connection_is_idle(const struct connection *connection) {
  return connection->holders == HANDLES && frame_writer_buffered(&connection->writer) == 0;
}

void connection_hold(struct connection *connection) {
  connection->holders++;
}

void connection_release(struct connection *connection) {
  if (--connection->holders > 0) return;
  struct server *server = connection->server;
  if (connection->tenant) tenant_close(connection->tenant);
  frame_reader_destroy(&connection->reader);
  charge_refund(&connection->frames);
  LIST_REMOVE(connection, link);
  free(connection);
  server_note_closing(server);
}

static void on_handle_closed(uv_handle_t *handle) {
  connection_release(handle->data);
}

static void connection_forget_flush(struct connection *connection) {
  if (connection->is_unflushed) LIST_REMOVE(connection, unflushed_link);
  connection->is_unflushed = false;
}

static void connection_close(struct connection *connection) {
  if (connection->state == CONNECTION_CLOSED) return;
  connection->state = CONNECTION_CLOSED;
  connection_forget_flush(connection);
  items_abandon(connection);
  uv_close((uv_handle_t *)&connection->poll, on_handle_closed);
  uv_close((uv_handle_t *)&connection->timer, on_handle_closed);
  frame_writer_destroy(&connection->writer);

  // Files may still be queued in the socket, and the last close of a file can block.
  shutdown(connection->fd, SHUT_RDWR);
  for (int fd = connection->fd; fd >= 0; fd = frame_reader_take_fd(&connection->reader)) {
    defer_close(connection->user, fd);
  }
  server_note_closing(connection->server);
}

void connection_refuse(struct connection *connection, Cleave__Wire__Code code, const char *format,
                       ...) {
  if (connection->state == CONNECTION_CLOSED) return;
  char message[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  reply_error(connection, 0, code, message);
  frame_writer_flush(&connection->writer, connection->fd);
  connection_close(connection);
}

void connection_send(struct connection *connection, Cleave__Wire__Reply *reply, int fd) {
  if (connection->state == CONNECTION_CLOSED || connection->is_broken) {
    if (fd >= 0) close(fd);
    return;
  }
  // With a reply missing nothing after it can be trusted, so the connection ends at its flush.
  connection->is_broken =
      fd >= 0 ? !frame_writer_add_with_fd(&connection->writer, &reply->base, fd, true)
              : !frame_writer_add(&connection->writer, &reply->base);
  if (!connection->is_unflushed) {
    LIST_INSERT_HEAD(&connection->server->unflushed, connection, unflushed_link);
  }
  connection->is_unflushed = true;
}

// The writer grows by copying, so it may soon hold its unsent bytes twice.
static size_t connection_frames_size(const struct connection *connection) {
  const struct frame_writer *writer = &connection->writer;
  return frame_reader_size(&connection->reader) +
         larger(frame_writer_size(writer), 2 * frame_writer_buffered(writer));
}

void connection_recharge(struct connection *connection) {
  size_t size = connection_frames_size(connection);
  if (connection->tenant && size != connection->frames.amount)
    charge_set(&connection->frames, size);
}

// Closes the connection if its user has no room for its frames.
static void connection_charge_or_refuse(struct connection *connection) {
  size_t size = connection_frames_size(connection);
  if (size == connection->frames.amount || charge_try_now(&connection->frames, size)) return;
  connection_refuse(connection, CLEAVE__WIRE__CODE__CODE_LIMIT,
                    "there is no memory left for this user's requests (cleaved --memory)");
}

static void connection_watch(struct connection *connection) {
  size_t unsent = frame_writer_buffered(&connection->writer);
  int events = (unsent > 0 ? UV_WRITABLE : 0) | (unsent < MOST_UNSENT ? UV_READABLE : 0);
  if (events != connection->events) uv_poll_start(&connection->poll, events, on_ready);
  connection->events = events;
}

void connection_flush(struct connection *connection) {
  connection_forget_flush(connection);
  enum frame_status status = frame_writer_flush(&connection->writer, connection->fd);
  if (connection->is_broken || (status != FRAME_OK && status != FRAME_AGAIN)) {
    connection_close(connection);
    return;
  }
  connection_recharge(connection);
  connection_watch(connection);
}

static void on_timeout(uv_timer_t *timer) {
  struct connection *connection = timer->data;
  const struct settings *settings = connection->server->settings;
  if (connection->state == CONNECTION_GREETING) {
    connection_refuse(connection, CLEAVE__WIRE__CODE__CODE_PROTOCOL,
                      "no hello came within %" PRIu64 " ms (cleaved --hello-timeout)",
                      settings->hello_timeout);
  } else if (connection->events & UV_READABLE) {
    connection_refuse(connection, CLEAVE__WIRE__CODE__CODE_PROTOCOL,
                      "half a frame stood for %" PRIu64 " ms (cleaved --frame-timeout)",
                      settings->frame_timeout);
  }
}

// The limit runs from a frame's first byte, so a client cannot drip it in for ever.
static void connection_time_frame(struct connection *connection, bool took_frames) {
  if (connection->state != CONNECTION_SERVING) return;
  if (frame_reader_buffered(&connection->reader) == 0) {
    uv_timer_stop(&connection->timer);
  } else if (took_frames || !uv_is_active((uv_handle_t *)&connection->timer)) {
    uint64_t limit = connection->server->settings->frame_timeout;
    uv_timer_start(&connection->timer, on_timeout, limit, limit);
  }
}

static void connection_end_reading(struct connection *connection, enum frame_status status) {
  if (status == FRAME_CLOSED || status == FRAME_FAILED) {
    connection_close(connection);
  } else if (status == FRAME_TOO_LARGE) {
    connection_refuse(connection, CLEAVE__WIRE__CODE__CODE_LIMIT,
                      "a frame is over the limit of %zu bytes (cleaved --max-frame)",
                      connection->reader.max_size);
  } else {
    connection_refuse(connection,
                      status == FRAME_LOST_FDS ? CLEAVE__WIRE__CODE__CODE_LIMIT
                                               : CLEAVE__WIRE__CODE__CODE_PROTOCOL,
                      "%s", frame_status_text(status));
  }
}

// A client may stay idle for long after one large request.
static void connection_shrink_reader(struct connection *connection) {
  struct frame_reader *reader = &connection->reader;
  if (frame_reader_buffered(reader) > 0 || frame_reader_size(reader) <= KEPT_READER_SIZE) return;
  frame_reader_destroy(reader);
  connection_recharge(connection);
}

// One read a turn, so that a client who never stops sending cannot keep the loop to itself.
static void connection_read(struct connection *connection) {
  size_t size = frame_reader_size(&connection->reader);
  enum frame_status status = frame_reader_fill(&connection->reader, connection->fd, false);
  if (frame_reader_size(&connection->reader) != size) connection_charge_or_refuse(connection);
  bool took_frames = false;
  while (status == FRAME_OK && connection->state != CONNECTION_CLOSED) {
    struct frame frame;
    status = frame_reader_next(&connection->reader, &frame);
    if (status != FRAME_OK) break;
    request_handle(connection, &frame);
    took_frames = true;
    if (frame_writer_buffered(&connection->writer) > FEW_REPLIES)
      connection_charge_or_refuse(connection);
  }
  if (status != FRAME_OK && status != FRAME_AGAIN) connection_end_reading(connection, status);
  connection_shrink_reader(connection);
  connection_time_frame(connection, took_frames);
}

static void on_ready(uv_poll_t *poll, int status, int events) {
  struct connection *connection = poll->data;
  if (status < 0) connection_close(connection);
  if (status == 0 && (events & UV_WRITABLE)) connection_flush(connection);
  if ((events & UV_READABLE) && connection->state != CONNECTION_CLOSED) connection_read(connection);
  server_settle(connection->server);
}

bool connection_open(struct server *server, int fd) {
  struct ucred peer;
  socklen_t size = sizeof peer;
  struct connection *connection = calloc(1, sizeof *connection);
  if (!connection || getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
      !(connection->user = workers_user(server->service->workers, peer.uid)) ||
      uv_poll_init(&server->loop, &connection->poll, fd) != 0) {
    free(connection);
    close(fd);
    return false;
  }
  connection->server = server;
  connection->fd = fd;
  connection->holders = HANDLES;
  connection->reader.max_size = server->settings->max_frame;
  uv_timer_init(&server->loop, &connection->timer);
  connection->poll.data = connection->timer.data = connection;
  LIST_INSERT_HEAD(&server->connections, connection, link);

  uv_timer_start(&connection->timer, on_timeout, server->settings->hello_timeout, 0);
  connection_watch(connection);
  struct failure failure;
  connection->tenant = tenant_open(server->service, connection->user, peer.uid, &failure);
  if (connection->tenant) {
    connection->frames.account = connection->tenant->account;
  } else {
    connection_refuse(connection, CLEAVE__WIRE__CODE__CODE_LIMIT, "%s", failure.message);
  }
  return true;
}

static void announce_ring_gone(void *connection, const struct segment *segment) {
  reply_ring_gone(connection, segment);
}

void connection_trim_ring(struct connection *connection, uint64_t ticks) {
  if (connection->tenant) tenant_trim(connection->tenant, ticks, announce_ring_gone, connection);
}
