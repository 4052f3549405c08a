// Finds cleaved, and starts it on one end of a socket pair.
#include "client/lib/spawn.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/lib/words.h"

static const char DAEMON_NAME[] = "cleaved";
static const char FLAGS_VARIABLE[] = "CLEAVED_FLAGS";
static const char NULL_DEVICE[] = "/dev/null";

enum {
  CONNECTION_FD = 3,
  FIXED_ARGUMENTS = 3,  // in front of the flags: the program, --connection-fd and its value
  EXIT_BAD_USAGE = 2,
  EXIT_WAIT_MS = 3000,
};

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
  if (!cause) cause = posix_spawn_file_actions_addopen(actions, 0, NULL_DEVICE, O_RDWR, 0);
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

// One block, for the caller to free. The fixed arguments are left to fill in.
static char **arguments_with_flags(struct cleave_error *error) {
  const char *flags = environment_get(FLAGS_VARIABLE);
  if (!flags) flags = "";
  size_t size = strlen(flags) + 1, count = FIXED_ARGUMENTS + size / 2 + 1;
  char **arguments = malloc(count * sizeof *arguments + size);
  if (!arguments) {
    error_no_memory(error);
    return NULL;
  }
  char *text = memcpy(arguments + count, flags, size);
  if (words_split(text, arguments + FIXED_ARGUMENTS)) return arguments;
  free(arguments);
  error_set(error, CLEAVE_ERROR_USAGE, "%s has a quote that is not closed: %s", FLAGS_VARIABLE,
            flags);
  return NULL;
}

// Returns 0 or an errno value.
static int spawn_on(const char *path, char **arguments, int connection, pid_t *daemon) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  spawn_set_signals(&attributes);
  int cause = spawn_set_descriptors(&actions, connection);

  char *fixed[FIXED_ARGUMENTS] = {(char *)path, "--connection-fd",
                                  (char[]){'0' + CONNECTION_FD, 0}};
  memcpy(arguments, fixed, sizeof fixed);
  if (!cause) cause = posix_spawnp(daemon, path, &actions, &attributes, arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return cause;
}

// posix_spawn gives the same errno for the program and for a file that it opens.
static bool spawn_fail(const char *path, int cause, struct cleave_error *error) {
  if (access(NULL_DEVICE, R_OK | W_OK) != 0) {
    return error_set(error, CLEAVE_ERROR_UNAVAILABLE,
                     "cannot start a private daemon, which needs %s: %s", NULL_DEVICE,
                     strerror(errno));
  }
  return error_set(error, CLEAVE_ERROR_UNAVAILABLE,
                   "cannot start a private daemon, %s: %s (CLEAVE_DAEMON names the program)", path,
                   strerror(cause));
}

static bool spawn_connected(const char *path, char **arguments, int *socket, pid_t *daemon,
                            struct cleave_error *error) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    return error_set(error, CLEAVE_ERROR_UNAVAILABLE, "cannot make a socket: %s", strerror(errno));
  }
  int cause = spawn_on(path, arguments, ends[1], daemon);
  close(ends[1]);
  if (cause) {
    close(ends[0]);
    return spawn_fail(path, cause, error);
  }
  *socket = ends[0];
  return true;
}

bool daemon_spawn(const char *path, int *socket, pid_t *daemon, struct cleave_error *error) {
  char found[PATH_MAX];
  if (!path) path = daemon_find(found);
  char **arguments = arguments_with_flags(error);
  bool spawned = arguments && spawn_connected(path, arguments, socket, daemon, error);
  free(arguments);
  return spawned;
}

// A daemon that was stopped would never see that its socket is closed. It keeps nothing that a
// kill could spoil.
static void daemon_hurry(pid_t daemon) {
  kill(daemon, SIGCONT);
  struct pollfd end = {.fd = (int)syscall(SYS_pidfd_open, daemon, 0), .events = POLLIN};
  if (end.fd < 0) return;
  if (TEMP_FAILURE_RETRY(poll(&end, 1, EXIT_WAIT_MS)) == 0) kill(daemon, SIGKILL);
  close(end.fd);
}

int daemon_await(pid_t daemon) {
  if (daemon <= 0) return -1;
  int status;
  // If the caller's own code has waited for the daemon, its number may be another process's.
  pid_t ended = waitpid(daemon, &status, WNOHANG);
  if (ended == 0) {
    daemon_hurry(daemon);
    ended = (pid_t)TEMP_FAILURE_RETRY(waitpid(daemon, &status, 0));
  }
  return ended == daemon && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

void daemon_blame_flags(int exit_status, struct cleave_error *error) {
  const char *flags = environment_get(FLAGS_VARIABLE);
  if (!flags) return;
  error_set(error, exit_status == EXIT_BAD_USAGE ? CLEAVE_ERROR_USAGE : CLEAVE_ERROR_UNAVAILABLE,
            "the private daemon did not start with %s='%s': its reason is on stderr",
            FLAGS_VARIABLE, flags);
}
