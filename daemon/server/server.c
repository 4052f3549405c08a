#include "daemon/server/server.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/base/log.h"
#include "daemon/jobs/job.h"
#include "daemon/server/connection.h"
#include "daemon/server/listener.h"
#include "daemon/server/systemd.h"

enum {
  TICK_MS = 1000,
  GPU_RETRY_TICKS = 60,
  LAST_CALL_MS = 2000,  // a read that is stuck does not keep a stopping daemon alive for longer
  ACCEPTS_AT_ONCE = 16,
};

static void server_dismiss_idle(struct server *server) {
  struct connection *connection;
  LIST_FOREACH(connection, &server->connections, link) {
    if (!connection_is_idle(connection)) continue;
    connection_refuse(connection, CLEAVE__WIRE__CODE__CODE_UNAVAILABLE, SHUTTING_DOWN);
  }
}

void server_settle(struct server *server) {
  completions_run(server->service->workers);
  while (!LIST_EMPTY(&server->unflushed)) connection_flush(LIST_FIRST(&server->unflushed));
  if (server->draining) server_dismiss_idle(server);
}

static void on_completions(uv_async_t *async) {
  server_settle(async->data);
}

static void server_notify(void *server) {
  uv_async_send(&((struct server *)server)->completions);
}

static void on_acceptable(uv_poll_t *listener, int status, int events) {
  (void)status;
  (void)events;
  struct server *server = listener->data;
  for (int i = 0; i < ACCEPTS_AT_ONCE; i++) {
    int fd = accept4(server->listener_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd >= 0) {
      connection_open(server, fd);
    } else if (errno != EINTR && errno != ECONNABORTED) {
      if (errno == EAGAIN) return;
      log_line("cannot accept a connection: %s", strerror(errno));
      uv_poll_stop(listener);  // until the next tick, or it would spin
      return;
    }
  }
}

static void server_trim(struct server *server, uint64_t ticks) {
  service_trim(server->service, ticks);
  struct connection *connection;
  LIST_FOREACH(connection, &server->connections, link) connection_trim_ring(connection, ticks);
}

static void on_shortage(struct completion *shortage, unsigned events) {
  struct server *server = CONTAINER_OF(shortage, struct server, shortage);
  if (events & SHORTAGE_OF_ROOM) server_trim(server, 0);
  if (events & SHORTAGE_IN_HEAP) service_trim_heap(server->service);
}

static void on_tick(uv_timer_t *timer) {
  struct server *server = timer->data;
  struct service *service = server->service;
  server_trim(server, service_tick(service));
  server_settle(server);
  if (server->listener_fd < 0 || server->draining) return;

  uv_poll_start(&server->listener, UV_READABLE, on_acceptable);
  if (ledger_figures(&service->ledger).tick % GPU_RETRY_TICKS == 0 &&
      gpus_survey(service->devices.gpus).absent > 0) {
    service_open_gpus(service);
  }
}

static void on_last_call(uv_timer_t *timer) {
  _exit(((struct server *)timer->data)->status);
}

static void on_drain_over(uv_timer_t *timer) {
  server_stop(timer->data, EXIT_DONE, SHUTTING_DOWN);
}

// A socket of systemd's stays, and holds new clients for the next daemon.
static void server_stop_accepting(struct server *server) {
  if (server->draining) return;
  server->draining = true;
  if (server->listener_fd < 0) return;
  systemd_notify("STOPPING=1");
  uv_close((uv_handle_t *)&server->listener, NULL);
  if (server->owns_socket) unlink(server->settings->socket);
  close(server->listener_fd);
  server->listener_fd = -1;
}

// The first signal lets running jobs finish, and a second does not wait for them.
static void on_signal(uv_signal_t *signal, int number) {
  (void)number;
  struct server *server = signal->data;
  if (server->draining || settings_are_private(server->settings)) {
    server_stop(server, EXIT_DONE, SHUTTING_DOWN);
    return;
  }
  log_line("stopping once the running jobs are done");
  server_stop_accepting(server);
  uv_timer_start(&server->last_call, on_drain_over, server->settings->drain_timeout, 0);
  server_settle(server);
  server_note_closing(server);
}

void server_stop(struct server *server, enum exit_status status, const char *why) {
  if (server->stopping) return;
  server->stopping = true;
  server->status = status;
  uv_timer_start(&server->last_call, on_last_call, LAST_CALL_MS, 0);
  server_stop_accepting(server);
  struct connection *connection;
  LIST_FOREACH(connection, &server->connections, link) {
    connection_refuse(connection, CLEAVE__WIRE__CODE__CODE_UNAVAILABLE, "%s", why);
  }
  server_note_closing(server);
}

void server_note_failure(struct server *server, const struct failure *failure) {
  if (failure->kind != FAILURE_DEVICE_LOST || server->stopping) return;
  if (!settings_are_private(server->settings)) log_line("exiting: %s", failure->message);
  server_stop(server, EXIT_DEVICE_LOST, failure->message);
}

void server_note_closing(struct server *server) {
  if (settings_are_private(server->settings)) {
    // Its client waits for it to end, and the driver takes long to start or to stop in good order.
    enum gpu_state state = gpus_survey(server->service->devices.gpus).state;
    if (state == GPU_OPENING || state == GPU_READY) _exit(server->status);
    server->draining = server->stopping = true;
    uv_timer_start(&server->last_call, on_last_call, LAST_CALL_MS, 0);
  }
  if (server->draining && LIST_EMPTY(&server->connections)) uv_stop(&server->loop);
}

static bool fail_loop(struct failure *failure, int error) {
  return fail(failure, FAILURE_UNAVAILABLE, "cannot start the event loop: %s", uv_strerror(error));
}

static void on_watchdog(uv_timer_t *timer) {
  (void)timer;
  systemd_notify("WATCHDOG=1");
}

static void server_report_ready(struct server *server) {
  uint64_t interval = systemd_watchdog_interval();
  if (interval) uv_timer_start(&server->watchdog, on_watchdog, interval, interval);
  systemd_notify("READY=1");
}

static bool server_listen(struct server *server, struct failure *failure) {
  server->listener_fd = systemd_socket();
  server->owns_socket = server->listener_fd < 0;
  if (server->owns_socket) server->listener_fd = listener_open(server->settings->socket, failure);
  if (server->listener_fd < 0) return false;
  int error = uv_poll_init(&server->loop, &server->listener, server->listener_fd);
  if (error) return fail_loop(failure, error);
  server->listener.data = server;
  uv_poll_start(&server->listener, UV_READABLE, on_acceptable);
  log_line("%s listens on %s, with %d workers (%s)", VERSION,
           server->owns_socket ? server->settings->socket : "systemd's socket",
           (int)server->settings->workers, engine_hardware(server->service->devices.cpu));
  service_open_gpus(server->service);
  server_report_ready(server);
  return true;
}

static bool server_adopt(struct server *server, struct failure *failure) {
  int fd = (int)server->settings->connection_fd, domain = 0;
  socklen_t size = sizeof domain;
  if (getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &domain, &size) != 0 || domain != AF_UNIX) {
    return fail(failure, FAILURE_USAGE, "--connection-fd %d is not a Unix socket", fd);
  }
  return connection_open(server, fd) || fail_memory(failure);
}

static bool server_start(struct server *server, struct failure *failure) {
  static const int stop_signals[] = {SIGTERM, SIGINT};
  int error = uv_async_init(&server->loop, &server->completions, on_completions);
  if (error) return fail_loop(failure, error);
  uv_timer_init(&server->loop, &server->tick);
  uv_timer_init(&server->loop, &server->watchdog);
  uv_timer_init(&server->loop, &server->last_call);
  server->completions.data = server->tick.data = server->last_call.data = server;
  uv_timer_start(&server->tick, on_tick, TICK_MS, TICK_MS);
  for (size_t i = 0; i < 2; i++) {
    uv_signal_init(&server->loop, &server->signals[i]);
    server->signals[i].data = server;
    uv_signal_start(&server->signals[i], on_signal, stop_signals[i]);
  }

  server->shortage.handle = on_shortage;
  server->service =
      service_create(server->settings, server_notify, server, &server->shortage, failure);
  if (!server->service) return false;
  struct failure why;
  if (server->settings->require_gpu && !gpus_pick(server->service->devices.gpus, &why)) {
    return fail(failure, FAILURE_UNAVAILABLE, "--require-gpu: %s", why.message);
  }
  return settings_are_private(server->settings) ? server_adopt(server, failure)
                                                : server_listen(server, failure);
}

static void close_handle(uv_handle_t *handle, void *unused) {
  (void)unused;
  if (!uv_is_closing(handle)) uv_close(handle, NULL);
}

// The workers go first, since they may wake the loop until they end.
static void server_destroy(struct server *server) {
  if (server->service) service_destroy(server->service);
  uv_walk(&server->loop, close_handle, NULL);
  uv_run(&server->loop, UV_RUN_DEFAULT);
  uv_loop_close(&server->loop);
  if (server->listener_fd >= 0) close(server->listener_fd);
  arena_destroy(&server->arena);
}

enum exit_status server_run(const struct settings *settings) {
  struct server server = {.settings = settings, .started_at = clock_now(), .listener_fd = -1};
  struct failure failure = {0};
  int error = uv_loop_init(&server.loop);
  if (error) fail_loop(&failure, error);
  if (!error && server_start(&server, &failure)) {
    uv_run(&server.loop, UV_RUN_DEFAULT);
  } else {
    log_line("%s", failure.message);
    server.status = failure.kind == FAILURE_USAGE ? EXIT_USAGE : EXIT_UNAVAILABLE;
  }
  if (!error) server_destroy(&server);
  return server.status;
}
