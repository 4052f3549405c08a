// Commands, and the daemon. It listens in a directory of its own, and ends with the benchmark.
#include "tests/bench/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/bench/gpu.h"

enum { MAX_ARGUMENTS = 64, START_SECONDS = 30 };

struct daemon {
  pid_t pid;  // 0 once it has ended
  char directory[32], socket[48];
  size_t gpu_memory_before;
};

bool process_run(char *const *arguments, int input, char *printed, size_t room,
                 struct failure *failure) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return fail(failure, FAILURE_IO, "pipe: %s", strerror(errno));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (input >= 0) posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t pid;
  int error = posix_spawnp(&pid, arguments[0], &actions, NULL, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);

  size_t size = 0;
  for (ssize_t got; (got = read(ends[0], printed + size, room - 1 - size)) > 0;) size += got;
  printed[size] = '\0';
  close(ends[0]);
  if (error) return fail(failure, FAILURE_IO, "cannot run %s: %s", arguments[0], strerror(error));
  int status = -1;
  waitpid(pid, &status, 0);
  if (input >= 0) lseek(input, 0, SEEK_SET);
  return status == 0 || fail(failure, FAILURE_IO, "%s failed", arguments[0]);
}

bool fail_as_client(struct failure *failure, const struct cleave_error *error) {
  return fail(failure, FAILURE_IO, "%s", error->message);
}

const char *daemon_socket(const struct daemon *daemon) {
  return daemon->socket;
}

struct cleave_client *daemon_connect(const struct daemon *daemon, struct failure *failure) {
  struct cleave_error error;
  struct cleave_client *client = cleave_connect(daemon->socket, &error);
  if (!client) fail_as_client(failure, &error);
  return client;
}

static bool daemon_runs(struct daemon *daemon) {
  if (daemon->pid > 0 && waitpid(daemon->pid, NULL, WNOHANG) != 0) daemon->pid = 0;
  return daemon->pid > 0;
}

void daemon_stop(struct daemon *daemon) {
  if (!daemon) return;
  if (daemon_runs(daemon)) {
    kill(daemon->pid, SIGTERM);
    waitpid(daemon->pid, NULL, 0);
  }
  unlink(daemon->socket);
  rmdir(daemon->directory);
  free(daemon);
}

static bool daemon_start(struct daemon *daemon, const struct settings *settings,
                         struct failure *failure) {
  strcpy(daemon->directory, "/tmp/cleave-bench-XXXXXX");
  if (!mkdtemp(daemon->directory)) return fail(failure, FAILURE_IO, "/tmp: %s", strerror(errno));
  snprintf(daemon->socket, sizeof daemon->socket, "%s/socket", daemon->directory);
  char *arguments[MAX_ARGUMENTS + 1] = {(char *)settings->daemon, "--socket", daemon->socket};
  size_t count = 3;
  if (geteuid() != 0) arguments[count++] = "--allow-dumps";  // else only root can reset its VmHWM
  for (size_t i = 0; settings->daemon_flags[i]; i++) {
    if (count == MAX_ARGUMENTS) return fail(failure, FAILURE_USAGE, "too many daemon flags");
    arguments[count++] = settings->daemon_flags[i];
  }
  daemon->gpu_memory_before = gpu_memory_used();
  daemon->pid = fork();
  if (daemon->pid == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    execvp(arguments[0], arguments);
    _exit(127);
  }
  for (double end = seconds_now() + START_SECONDS; daemon_runs(daemon); usleep(2000)) {
    struct cleave_client *client = daemon_connect(daemon, failure);
    bool connected = client != NULL;
    cleave_disconnect(client);
    if (connected || seconds_now() > end) return connected;
  }
  return fail(failure, FAILURE_IO, "%s did not start; --daemon names it", settings->daemon);
}

static FILE *daemon_open_file(const struct daemon *daemon, const char *name, const char *mode) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/%s", daemon->pid, name);
  return fopen(path, mode);
}

bool daemon_prepare(struct bench *bench, struct failure *failure) {
  if (!bench->daemon || !daemon_runs(bench->daemon)) {
    daemon_stop(bench->daemon);
    bench->daemon = must_have(calloc(1, sizeof *bench->daemon));
    if (!daemon_start(bench->daemon, &bench->settings, failure)) return false;
  }
  FILE *file = daemon_open_file(bench->daemon, "clear_refs", "we");
  if (file) {
    fputs("5", file);  // resets VmHWM
    fclose(file);
  }
  return true;
}

void daemon_note_memory(const struct daemon *daemon, struct result *result) {
  result->gpu_mib = ((double)gpu_memory_used() - (double)daemon->gpu_memory_before) / (1 << 20);
  FILE *file = daemon_open_file(daemon, "status", "re");
  if (!file) return;
  for (char line[256]; fgets(line, sizeof line, file);) {
    if (strncmp(line, "VmHWM:", 6) == 0) result->host_mib = strtod(line + 6, NULL) / 1024;
  }
  fclose(file);
}
