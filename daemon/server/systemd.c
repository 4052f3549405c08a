#include "daemon/server/systemd.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "daemon/base/basics.h"

enum { FIRST_PASSED_FD = 3 };

static uint64_t environment_number(const char *name, uint64_t otherwise) {
  const char *text = getenv(name);
  return text ? strtoull(text, NULL, 10) : otherwise;
}

int systemd_socket(void) {
  bool is_ours = environment_number("LISTEN_PID", 0) == (uint64_t)getpid();
  return is_ours && environment_number("LISTEN_FDS", 0) > 0 ? FIRST_PASSED_FD : -1;
}

uint64_t systemd_watchdog_interval(void) {
  uint64_t pid = (uint64_t)getpid(), limit = environment_number("WATCHDOG_USEC", 0);
  if (limit == 0 || environment_number("WATCHDOG_PID", pid) != pid) return 0;
  return larger(limit / 1000 / 3, 1);
}

void systemd_notify(const char *notice) {
  const char *path = getenv("NOTIFY_SOCKET");
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  size_t length = path ? strlen(path) : 0;
  if (length == 0 || length >= sizeof address.sun_path) return;
  memcpy(address.sun_path, path, length + 1);
  if (path[0] == '@') address.sun_path[0] = '\0';  // the abstract namespace

  int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (fd < 0) return;
  sendto(fd, notice, strlen(notice), MSG_NOSIGNAL, (struct sockaddr *)&address,
         (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length));
  close(fd);
}
