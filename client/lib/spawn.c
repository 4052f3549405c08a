// Finds cleaved, and starts it on one end of a socket pair.
#include "client/lib/spawn.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const char DAEMON_NAME[] = "cleaved";

enum { CONNECTION_FD = 3 };

const char *environment_get(const char *name) {
  const char *value = secure_getenv(name);
  return value && *value ? value : NULL;
}

// Looks in `folder`, which is relative to the one that holds `file`.
static bool daemon_find_near(const char *file, const char *folder, char path[PATH_MAX]) {
  // Never by a relative name, which would make the working directory choose the program.
  if (!file || file[0] != '/') return false;
  int length = (int)(strrchr(file, '/') - file);
  int size = snprintf(path, PATH_MAX, "%.*s/%s%s", length, file, folder, DAEMON_NAME);
  return size < PATH_MAX && access(path, X_OK) == 0;
}

static const char *daemon_find(char path[PATH_MAX]) {
  const char *named = environment_get("CLEAVE_DAEMON");
  if (named) return named;

  char program[PATH_MAX];
  if (daemon_find_near(realpath("/proc/self/exe", program), "", path)) return path;
  Dl_info library;
  if (dladdr(DAEMON_NAME, &library) && daemon_find_near(library.dli_fname, "../bin/", path)) {
    return path;
  }
  return DAEMON_NAME;
}

// The daemon keeps only stderr. With the writing end of a pipe, it would hide that pipe's end.
static int spawn_set_descriptors(posix_spawn_file_actions_t *actions, int connection) {
  int cause = posix_spawn_file_actions_adddup2(actions, connection, CONNECTION_FD);
  if (!cause) cause = posix_spawn_file_actions_addopen(actions, 0, "/dev/null", O_RDWR, 0);
  if (!cause) cause = posix_spawn_file_actions_adddup2(actions, STDIN_FILENO, STDOUT_FILENO);
  if (!cause) cause = posix_spawn_file_actions_addclosefrom_np(actions, CONNECTION_FD + 1);
  return cause;
}

// In a process group of its own, it leaves Ctrl-C to the client.
static void spawn_set_signals(posix_spawnattr_t *attributes) {
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(attributes, &signals);
  posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
}

// Returns 0 or an errno value.
static int spawn_on(const char *path, int connection, pid_t *daemon) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  spawn_set_signals(&attributes);
  int cause = spawn_set_descriptors(&actions, connection);

  char *arguments[] = {(char *)path, "--connection-fd", (char[]){'0' + CONNECTION_FD, 0}, NULL};
  if (!cause) cause = posix_spawnp(daemon, path, &actions, &attributes, arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return cause;
}

bool daemon_spawn(const char *path, int *socket, pid_t *daemon, struct cleave_error *error) {
  char found[PATH_MAX];
  if (!path) path = daemon_find(found);
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    return error_set(error, CLEAVE_ERROR_UNAVAILABLE, "cannot make a socket: %s", strerror(errno));
  }
  int cause = spawn_on(path, ends[1], daemon);
  close(ends[1]);
  if (cause) {
    close(ends[0]);
    return error_set(error, CLEAVE_ERROR_UNAVAILABLE,
                     "cannot start a private daemon, %s: %s (CLEAVE_DAEMON names the program)",
                     path, strerror(cause));
  }
  *socket = ends[0];
  return true;
}

void daemon_await(pid_t daemon) {
  if (daemon > 0) TEMP_FAILURE_RETRY(waitpid(daemon, NULL, 0));
}
