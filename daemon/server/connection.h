// One client's connection: its frames, its time limits, and all that it holds.
//
// A closed connection stays in memory until its jobs and async requests have let go.
#pragma once

#include "daemon/jobs/tenant.h"
#include "daemon/server/server.h"
#include "proto/cleave.pb-c.h"
#include "proto/frame.h"

enum { ITEM_BUCKETS = 251 };

enum connection_state { CONNECTION_GREETING, CONNECTION_SERVING, CONNECTION_CLOSED };

struct connection {
  struct server *server;
  struct group *user;     // whose turn it is that closes its files
  struct tenant *tenant;  // NULL if its user is over the limit
  LIST_ENTRY(connection) link, unflushed_link;
  enum connection_state state;
  uint64_t features;  // as agreed in the hello
  size_t holders;     // its two handles, and its jobs and async requests

  int fd;
  uv_poll_t poll;
  int events;
  uv_timer_t timer;  // for the hello, or for the rest of a frame
  struct frame_reader reader;
  struct frame_writer writer;
  struct charge frames;  // for the reader and the writer
  bool is_unflushed, is_broken;

  LIST_HEAD(, item) items[ITEM_BUCKETS];  // its jobs and buffers, by id
  size_t async_requests;
};

// Takes `fd`, and returns false if it had to close it at once.
bool connection_open(struct server *server, int fd);

// Queues a reply, with a descriptor that it takes, or -1. server_settle sends it.
void connection_send(struct connection *connection, Cleave__Wire__Reply *reply, int fd);
void connection_flush(struct connection *connection);

// Charges its frames, with no limit. That is for replies whose bytes are still charged to a job or
// a request: call it before their refund, which others may take at once.
void connection_recharge(struct connection *connection);

// Sends a last word and closes the connection.
void connection_refuse(struct connection *connection, Cleave__Wire__Code code, const char *format,
                       ...) __attribute__((format(printf, 3, 4)));

// Whether it has no job or async request, and all its replies have been sent.
bool connection_is_idle(const struct connection *connection);

void connection_hold(struct connection *connection);
void connection_release(struct connection *connection);

// Gives up the parts of its ring that have been idle for so many ticks.
void connection_trim_ring(struct connection *connection, uint64_t ticks);
