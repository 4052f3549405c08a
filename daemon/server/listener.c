#include "daemon/server/listener.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static int socket_open(void) {
  return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static bool fail_to_listen(const struct sockaddr_un *address, const char *why,
                           struct failure *failure) {
  return fail(failure, FAILURE_UNAVAILABLE, "cannot listen on %s: %s", address->sun_path, why);
}

static bool remove_if_stale(const struct sockaddr_un *address, struct failure *failure) {
  struct stat status;
  if (lstat(address->sun_path, &status) != 0) return true;
  if (!S_ISSOCK(status.st_mode)) return fail_to_listen(address, "it is not a socket", failure);

  int probe = socket_open();
  if (probe < 0) return fail_to_listen(address, strerror(errno), failure);
  int error = connect(probe, (const struct sockaddr *)address, sizeof *address) == 0 ? 0 : errno;
  close(probe);
  if (error == 0 || error == EAGAIN) {
    return fail_to_listen(address, "another daemon is serving there", failure);
  }
  if (error != ECONNREFUSED) return fail_to_listen(address, strerror(error), failure);
  return unlink(address->sun_path) == 0 || fail_to_listen(address, strerror(errno), failure);
}

int listener_open(const char *path, struct failure *failure) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  size_t length = strlen(path);
  if (length == 0 || length >= sizeof address.sun_path) {
    fail(failure, FAILURE_USAGE, "--socket is %s: a socket's path has 1 to %zu bytes",
         length ? "too long" : "empty", sizeof address.sun_path - 1);
    return -1;
  }
  memcpy(address.sun_path, path, length + 1);
  if (!remove_if_stale(&address, failure)) return -1;

  int fd = socket_open();
  if (fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
      listen(fd, SOMAXCONN) == 0) {
    return fd;
  }
  fail_to_listen(&address, strerror(errno), failure);
  if (fd >= 0) close(fd);
  return -1;
}
