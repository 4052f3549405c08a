// Opens and closes connections, to a shared daemon or a private one.
#include "client/lib/connect.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "client/lib/batch.h"
#include "client/lib/buffer.h"
#include "client/lib/deadline.h"
#include "client/lib/spawn.h"

static const char DEFAULT_SOCKET[] = "/run/cleave/cleaved.sock";

enum {
  HELLO_MS = 30000,
  MAX_REPLY_SIZE = 1 << 30,  // a header row can be as long as a record
};

const char *cleave_version(void) {
  return CLEAVE_VERSION;
}

// The time that a daemon has to answer in.
struct patience {
  int ms;
  bool is_deadline;
};

static struct patience patience_for(uint64_t deadline_ms) {
  if (deadline_ms == 0 || deadline_ms > HELLO_MS) return (struct patience){HELLO_MS, false};
  return (struct patience){(int)deadline_ms + DEADLINE_GRACE_MS, true};
}

static bool patience_fail(struct patience patience, struct cleave_error *error) {
  if (patience.is_deadline) {
    return error_set(error, CLEAVE_ERROR_DEADLINE, "the daemon did not answer before the deadline");
  }
  return error_set(error, CLEAVE_ERROR_UNAVAILABLE, "the daemon did not answer in %d seconds",
                   patience.ms / 1000);
}

static bool client_greet(struct cleave_client *client, struct patience patience,
                         struct cleave_error *error) {
  Cleave__Wire__Hello hello = CLEAVE__WIRE__HELLO__INIT;
  hello.has_version = true;
  hello.version = WIRE_VERSION;
  hello.has_features = true;
  hello.features = CLEAVE__WIRE__FEATURE__FEATURE_STORED_2;
  hello.software = "libcleave " CLEAVE_VERSION;
  Cleave__Wire__Request request = request_for(0);
  request.kind_case = CLEAVE__WIRE__REQUEST__KIND_HELLO;
  request.hello = &hello;
  client_send(client, &request);

  struct timer timer = timer_start(patience.ms);
  while (!client->greeted && !client_is_lost(client)) {
    if (!client_turn_until(client, &timer)) return patience_fail(patience, error);
  }
  return client_is_usable(client, error);
}

static void client_ask_why_daemon_ended(struct cleave_client *client, struct cleave_error *error) {
  shutdown(client->socket, SHUT_RDWR);
  int exit_status = daemon_await(client->daemon);
  client->daemon = 0;
  daemon_blame_flags(exit_status, error);
}

// Takes over the socket and the private daemon, if there is one.
static struct cleave_client *client_open(int socket, pid_t daemon, struct patience patience,
                                         struct cleave_error *error) {
  struct cleave_client *client = calloc(1, sizeof *client);
  if (!client) {
    close(socket);
    daemon_await(daemon);
    error_no_memory(error);
    return NULL;
  }
  client->socket = socket;
  client->owner = getpid();
  client->daemon = daemon;
  client->max_frame = FRAME_DEFAULT_MAX_SIZE;
  client->reader.max_size = MAX_REPLY_SIZE;
  TAILQ_INIT(&client->jobs_with_news);
  TAILQ_INIT(&client->timed_jobs);
  if (client_greet(client, patience, error)) return client;
  if (daemon && client->loss.code == CLEAVE_ERROR_UNAVAILABLE) {
    client_ask_why_daemon_ended(client, error);
  }
  cleave_disconnect(client);
  return NULL;
}

// Returns the socket, or -1 with errno set.
static int socket_connect(const char *path, struct patience patience) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  size_t length = strlen(path);
  if (length == 0 || length >= sizeof address.sun_path) {
    errno = length == 0 ? ENOENT : ENAMETOOLONG;
    return -1;
  }
  memcpy(address.sun_path, path, length);
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (fd < 0) return -1;
  // Connecting waits while the daemon's backlog is full. No send ever waits.
  struct timeval limit = {patience.ms / 1000, patience.ms % 1000 * 1000L};
  setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
  if (TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, sizeof address)) == 0) return fd;
  int cause = errno;
  close(fd);
  errno = cause;
  return -1;
}

static struct cleave_client *client_start(const char *daemon_path, struct patience patience,
                                          struct cleave_error *error) {
  int socket;
  pid_t daemon;
  if (!daemon_spawn(daemon_path, &socket, &daemon, error)) return NULL;
  return client_open(socket, daemon, patience, error);
}

struct cleave_client *client_connect(struct connect_options options, struct cleave_error *error) {
  const char *named = options.socket_path ? options.socket_path : environment_get("CLEAVE_SOCKET");
  const char *path = named ? named : DEFAULT_SOCKET;
  struct patience patience = patience_for(options.deadline_ms);
  int socket = socket_connect(path, patience);
  if (socket >= 0) return client_open(socket, 0, patience, error);

  if (errno == EAGAIN) {
    patience_fail(patience, error);
  } else if (named || errno != ENOENT) {
    error_set(error, CLEAVE_ERROR_UNAVAILABLE, "cannot connect to the daemon at %s: %s", path,
              strerror(errno));
  } else if (options.needs_service) {
    error_set(error, CLEAVE_ERROR_UNAVAILABLE,
              "no service is running at %s, so each job starts a private daemon", path);
  } else {
    return client_start(NULL, patience, error);
  }
  return NULL;
}

struct cleave_client *cleave_connect(const char *socket_path, struct cleave_error *error) {
  return client_connect((struct connect_options){.socket_path = socket_path}, error);
}

struct cleave_client *cleave_start(const char *daemon_path, struct cleave_error *error) {
  return client_start(daemon_path, patience_for(0), error);
}

void cleave_disconnect(struct cleave_client *client) {
  if (!client) return;
  // A forked child may hold the socket too, so closing it would not end the connection.
  bool ours = client_is_ours(client, NULL);
  if (ours) shutdown(client->socket, SHUT_RDWR);
  close(client->socket);

  for (size_t i = 0; i < JOB_BUCKETS; i++) {
    while (!LIST_EMPTY(&client->jobs[i])) job_destroy(LIST_FIRST(&client->jobs[i]));
  }
  while (!LIST_EMPTY(&client->buffers)) buffer_destroy(LIST_FIRST(&client->buffers));
  ring_remove_all(client);
  poller_close(&client->poller);
  frame_reader_destroy(&client->reader);
  frame_writer_destroy(&client->writer);
  arena_destroy(&client->arena);
  free(client->watches);
  if (ours) daemon_await(client->daemon);
  free(client);
}
