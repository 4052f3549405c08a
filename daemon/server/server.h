// The loop thread: it accepts connections, passes requests to jobs, and their events back.
//
// It never touches a client's file and never waits for the GPU.
#pragma once

#include <uv.h>

#include "daemon/jobs/service.h"
#include "proto/arena.h"

#define VERSION "0.2.0"
#define SOFTWARE "cleaved " VERSION
#define SHUTTING_DOWN "the daemon is shutting down"

enum exit_status { EXIT_DONE, EXIT_DEVICE_LOST, EXIT_USAGE, EXIT_UNAVAILABLE };

struct server {
  const struct settings *settings;
  struct service *service;
  struct completion shortage;
  uint64_t started_at;

  uv_loop_t loop;
  uv_async_t completions;
  uv_timer_t tick, watchdog, last_call;
  uv_signal_t signals[2];
  int listener_fd;   // -1 in a private daemon
  bool owns_socket;  // else the service manager does
  uv_poll_t listener;

  LIST_HEAD(, connection) connections;
  LIST_HEAD(, connection) unflushed;
  struct arena arena;  // of the request in hand
  bool draining;       // running jobs go on, and no more are taken
  bool stopping;
  enum exit_status status;
};

// Serves until a signal, or in a private daemon until its connection ends.
enum exit_status server_run(const struct settings *settings);

// Runs the workers' completions, and sends all replies that wait.
void server_settle(struct server *server);

// Tells every client `why`, and ends when their jobs have let go.
void server_stop(struct server *server, enum exit_status status, const char *why);

// A lost GPU context cannot be had again in this process, so it stops the server for a restart.
void server_note_failure(struct server *server, const struct failure *failure);

// Called when a connection is closed, and again when it is freed.
void server_note_closing(struct server *server);
