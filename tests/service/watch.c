#include "tests/service/watch.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tests/socket/pack.h"

enum { MAX_FLAGS = 24, FIRST_OTHER_UID = 60000 };

// The daemon sees the effective user. Files stay root's to open, the socket among them.
static bool user_become(uid_t uid) {
  int death_signal = 0;
  prctl(PR_GET_PDEATHSIG, &death_signal);
  if (getuid() != 0 || seteuid(uid) != 0) return false;
  setfsuid(0);
  prctl(PR_SET_PDEATHSIG, death_signal);  // a change of user clears these two
  prctl(PR_SET_DUMPABLE, 1);
  return true;
}

bool host_has_other_users(void) {
  return user_become(FIRST_OTHER_UID) && user_become(0);
}

struct cleave_client *server_connect_as(const struct server *server, int user) {
  bool is_other = user > 0 && user_become(FIRST_OTHER_UID + user);
  struct cleave_client *client = server_connect(server);
  if (is_other) ck_assert(user_become(0));
  return client;
}

int server_open_socket(const struct server *server) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  memcpy(address.sun_path, server->socket.text, sizeof server->socket.text);
  int fd = socket(AF_UNIX, SOCK_STREAM, 0);
  ck_assert(fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0);
  return fd;
}

// The CUDA driver opens devices and events of its own as it goes, so those do not count.
static int server_client_fds(const struct server *server) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/fd", server->pid);
  DIR *folder = opendir(path);
  if (!folder) ck_abort_msg("cannot list %s", path);
  int count = 0;
  for (const struct dirent *entry; (entry = readdir(folder));) {
    char target[64] = "";
    int at = dirfd(folder);
    if (at < 0 || readlinkat(at, entry->d_name, target, sizeof target - 1) < 0) continue;
    count += strstr(target, "socket:") || strstr(target, "memfd:") || strstr(target, "cleave-test");
  }
  closedir(folder);
  return count;
}

bool server_status_has(const struct server *server, const char *text) {
  struct cleave_client *client = server_connect(server);
  char *status = cleave_status(client, CLEAVE_STATUS_JSON, NULL);
  bool has = status && strstr(status, text);
  free(status);
  cleave_disconnect(client);
  return has;
}

void assert_charged_within(struct cleave_client *client, uint64_t limit) {
  static const char KEY[] = "\"memory_bytes\":";
  char *status = cleave_status(client, CLEAVE_STATUS_JSON, NULL);
  ck_assert(status && strstr(status, KEY));
  ck_assert_uint_le(strtoull(strstr(status, KEY) + strlen(KEY), NULL, 10), limit);
  free(status);
}

void assert_serves(const struct server *server) {
  struct cleave_client *client = server_connect(server);
  struct cleave_job *job =
      job_start(client, CLEAVE_MEMORY("a|bc|", 5), CLEAVE_OPTIONS(.delimiter = {"|", 1}));
  struct outcome outcome = outcome_of(job, CLEAVE_OFFSETS);
  assert_done(&outcome.error);
  blob_assert_equal(outcome.values, blob_of((int64_t[]){0, 2, 5}, 3 * sizeof(int64_t)), "offsets");
  cleave_disconnect(client);
}

// Connections close in the background, so this takes the fewest descriptors of a few looks.
static int server_idle_fds(const struct server *server) {
  AWAIT(server_figure(server, "connections") == 1);
  int fewest = server_client_fds(server);
  for (int look = 0; look < 5; look++) {
    usleep(2000);
    int count = server_client_fds(server);
    if (count < fewest) fewest = count;
  }
  return fewest;
}

struct watch watch_start(const char *program, const char *const *flags) {
  const char *all[MAX_FLAGS] = {test_engine == CLEAVE_ENGINE_CUDA ? "--require-gpu" : "--no-gpu",
                                "--max-zstd-window=256M"};  // for server_least_charge
  for (size_t i = 0; flags[i]; i++) all[i + 2] = flags[i];
  struct watch watch = {.server = server_start_program(program, all)};
  assert_serves(&watch.server);
  watch.idle_fds = server_idle_fds(&watch.server);
  watch.idle_size = watch.peak_size = process_resident_size(watch.server.pid);
  watch.idle_charge = server_figure(&watch.server, "memory_bytes");
  return watch;
}

void watch_await_idle(const struct watch *watch) {
  static const char *const HELD[] = {"jobs_running", "jobs_queued", "host_buffer_bytes",
                                     "gpu_buffer_bytes"};
  const struct server *server = &watch->server;
  AWAIT(server_client_fds(server) <= watch->idle_fds);
  for (size_t i = 0; i < sizeof HELD / sizeof *HELD; i++) AWAIT(!server_figure(server, HELD[i]));
}

void watch_sample(struct watch *watch) {
  uint64_t size = process_resident_size(watch->server.pid);
  if (size > watch->peak_size) watch->peak_size = size;
}

void watch_assert_growth(const struct watch *watch, uint64_t most) {
  uint64_t growth = watch->peak_size - watch->idle_size;
  ck_assert_msg(IS_SANITIZED || growth <= most, "it grew by %d MiB, and may by %d",
                (int)(growth / MIB), (int)(most / MIB));
}

void watch_stop(const struct watch *watch) {
  watch_await_idle(watch);
  AWAIT(server_figure(&watch->server, "connections") == 1);
  ck_assert_int_eq(server_stop(&watch->server, SIGTERM), 0);
}

static uint64_t server_peak_size(const struct server *server) {
  char path[64], line[256];
  snprintf(path, sizeof path, "/proc/%d/status", server->pid);
  FILE *file = fopen(path, "re");
  if (!file) ck_abort_msg("cannot open %s", path);
  uint64_t kib = 0;
  while (fgets(line, sizeof line, file)) {
    if (strncmp(line, "VmHWM:", 6) == 0) kib = strtoull(line + 6, NULL, 10);
  }
  fclose(file);
  ck_assert_uint_gt(kib, 0);
  return kib << 10;
}

// A job that asks for too much makes the daemon give up all that it keeps for reuse. This one has
// the program that assert_serves left there.
static uint64_t server_least_charge(const struct server *server) {
  struct cleave_client *client = server_connect(server);
  int file = file_of_packed_run('|', 1, 28);
  struct cleave_job *job =
      job_start(client, CLEAVE_FD(file), CLEAVE_OPTIONS(.delimiter = {"|", 1}));
  struct outcome outcome = outcome_of(job, CLEAVE_OFFSETS);
  assert_error(&outcome.error, CLEAVE_ERROR_LIMIT, "at once");
  close(file);
  cleave_disconnect(client);
  return server_figure(server, "memory_bytes");
}

void watch_stop_within_bound(const struct watch *watch) {
  const struct server *server = &watch->server;
  watch_await_idle(watch);
  if (!IS_SANITIZED) {
    ck_assert_uint_le(server_peak_size(server),
                      server_figure(server, "memory_limit_bytes") + 64 * MIB);
  }
  AWAIT(server_least_charge(server) <= watch->idle_charge);
  watch_stop(watch);
}
