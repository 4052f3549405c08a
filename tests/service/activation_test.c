// Socket activation, readiness and the watchdog, with systemd's own tool holding the socket.
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/socket/suite.h"

struct service {
  pid_t pid;
  struct temp_path socket, unused_socket;
  int notices;
};

static int notices_open(const char *path) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
  int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  ck_assert_int_ge(fd, 0);
  ck_assert_int_eq(bind(fd, (struct sockaddr *)&address, sizeof address), 0);
  return fd;
}

// Waits for a notice with this in it; Check's time limit ends a wait in vain.
static void notice_await(const struct service *service, const char *wanted) {
  char notice[512];
  do {
    ssize_t size = recv(service->notices, notice, sizeof notice - 1, 0);
    ck_assert_int_gt(size, 0);
    notice[size] = '\0';
  } while (!strstr(notice, wanted));
}

// Returns false if the tool is not installed.
static bool service_start(struct service *service) {
  service->socket = temp_name("socket");
  service->unused_socket = temp_name("socket");
  struct temp_path notices = temp_name("notices");
  service->notices = notices_open(notices.text);
  char notify[sizeof notices.text + 32];
  snprintf(notify, sizeof notify, "--setenv=NOTIFY_SOCKET=%s", notices.text);
  char *arguments[] = {"systemd-socket-activate",
                       "--listen",
                       service->socket.text,
                       notify,
                       "--setenv=WATCHDOG_USEC=200000",
                       (char *)daemon_path(),
                       "--no-gpu",
                       "--socket",
                       service->unused_socket.text,
                       NULL};
  int error = posix_spawnp(&service->pid, arguments[0], NULL, NULL, arguments, environ);
  if (error == ENOENT) return false;
  ck_assert_int_eq(error, 0);
  return true;
}

START_TEST(the_first_client_starts_the_daemon_which_reports_to_its_manager) {
  struct service service;
  if (!service_start(&service)) SKIP("no systemd-socket-activate");
  struct cleave_client *client;
  while (!(client = cleave_connect(service.socket.text, NULL))) {
    ck_assert_int_eq(waitpid(service.pid, NULL, WNOHANG), 0);
    usleep(10000);
  }
  notice_await(&service, "READY=1");

  size_t count;
  int64_t *offsets = cleave_offsets(client, CLEAVE_MEMORY("a\nbc\n", 5), NULL, &count, NULL);
  ck_assert_ptr_nonnull(offsets);
  ck_assert_uint_eq(count, 3);
  ck_assert(offsets[0] == 0 && offsets[1] == 2 && offsets[2] == 5);
  free(offsets);
  cleave_disconnect(client);
  ck_assert_msg(access(service.unused_socket.text, F_OK) != 0, "it made a socket of its own");
  for (int i = 0; i < 3; i++) notice_await(&service, "WATCHDOG=1");

  ck_assert_int_eq(kill(service.pid, SIGTERM), 0);
  notice_await(&service, "STOPPING=1");
  int status;
  ck_assert_int_eq(waitpid(service.pid, &status, 0), service.pid);
  ck_assert_int_eq(status, 0);
  ck_assert_msg(access(service.socket.text, F_OK) == 0, "it removed the manager's socket");
  close(service.notices);
}
END_TEST

void activation_add_tests(TCase *tests) {
  tcase_add_test(tests, the_first_client_starts_the_daemon_which_reports_to_its_manager);
}
