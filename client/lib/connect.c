// Opens and closes connections, to a shared daemon or a private one.
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "client/lib/batch.h"
#include "client/lib/buffer.h"
#include "client/lib/spawn.h"

static const char DEFAULT_SOCKET[] = "/run/cleave/cleaved.sock";

enum {
  HELLO_SECONDS = 30,
  MAX_REPLY_SIZE = 1 << 30,  // a header row can be as long as a record
};

const char *cleave_version(void) {
  return CLEAVE_VERSION;
}

static bool client_greet(struct cleave_client *client, struct cleave_error *error) {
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

  struct timer timer = timer_start(HELLO_SECONDS * 1000);
  while (!client->greeted && !client_is_lost(client)) {
    if (!client_turn_until(client, &timer)) {
      return error_set(error, CLEAVE_ERROR_UNAVAILABLE, "the daemon did not answer in %d seconds",
                       HELLO_SECONDS);
    }
  }
  return client_is_usable(client, error);
}

// Takes over the socket and the private daemon, if there is one.
static struct cleave_client *client_open(int socket, pid_t daemon, struct cleave_error *error) {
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
  if (client_greet(client, error)) return client;
  cleave_disconnect(client);
  return NULL;
}

// Returns the socket, or -1 with errno set.
static int socket_connect(const char *path) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  size_t length = strlen(path);
  if (length == 0 || length >= sizeof address.sun_path) {
    errno = length == 0 ? ENOENT : ENAMETOOLONG;
    return -1;
  }
  memcpy(address.sun_path, path, length);
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (fd < 0) return -1;
  if (TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, sizeof address)) == 0) return fd;
  int cause = errno;
  close(fd);
  errno = cause;
  return -1;
}

struct cleave_client *cleave_connect(const char *socket_path, struct cleave_error *error) {
  const char *named = socket_path ? socket_path : environment_get("CLEAVE_SOCKET");
  const char *path = named ? named : DEFAULT_SOCKET;
  int socket = socket_connect(path);
  if (socket >= 0) return client_open(socket, 0, error);
  if (!named && errno == ENOENT) return cleave_start(NULL, error);
  error_set(error, CLEAVE_ERROR_UNAVAILABLE, "cannot connect to the daemon at %s: %s", path,
            strerror(errno));
  return NULL;
}

struct cleave_client *cleave_start(const char *daemon_path, struct cleave_error *error) {
  int socket;
  pid_t daemon;
  if (!daemon_spawn(daemon_path, &socket, &daemon, error)) return NULL;
  return client_open(socket, daemon, error);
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
