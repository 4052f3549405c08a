// Child processes, with their output in temporary files.
#include "tests/socket/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/test.h"

enum { MAX_ARGUMENTS = 32, PAUSE_MICROSECONDS = 2000, MAX_PAUSES = 30000 };

const char *daemon_path(void) {
  const char *path = getenv("CLEAVE_DAEMON");
  return path ? path : "daemon/cleaved";
}

const char *command_path(void) {
  const char *path = getenv("CLEAVE_COMMAND");
  return path ? path : "client/cleave";
}

void await_pause(int tries, const char *condition) {
  if (tries == MAX_PAUSES) ck_abort_msg("waited in vain for %s", condition);
  usleep(PAUSE_MICROSECONDS);
}

static int file_create(const char *path) {
  return open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
}

struct process process_start(const char *program, const char *const *arguments, int input,
                             int output, int errors) {
  const char *all[MAX_ARGUMENTS] = {program};
  for (size_t i = 0; arguments[i]; i++) all[i + 1] = arguments[i];
  struct process process = {.output = temp_file("", 0), .errors = temp_file("", 0)};
  int streams[] = {
      input >= 0 ? input : open("/dev/null", O_RDONLY | O_CLOEXEC),
      output >= 0 ? output : file_create(process.output.text),
      errors >= 0 ? errors : file_create(process.errors.text),
  };
  if (streams[0] < 0 || streams[1] < 0 || streams[2] < 0) ck_abort_msg("cannot open a stream");
  process.pid = process_fork();
  if (process.pid == 0) {
    for (int fd = 0; fd < 3; fd++) dup2(streams[fd], fd);
    execv(program, (char *const *)all);
    perror(program);
    _exit(127);
  }
  for (int fd = 0; fd < 3; fd++) close(streams[fd]);
  return process;
}

int process_wait(pid_t pid) {
  int status;
  if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) != pid) return -1;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

struct ending process_finish(const struct process *process) {
  int status = process_wait(process->pid);
  return (struct ending){status, blob_of_file(process->output.text),
                         blob_of_file(process->errors.text)};
}

struct ending command_run(const char *const *arguments, int input) {
  struct process process = process_start(command_path(), arguments, input, -1, -1);
  return process_finish(&process);
}

static bool server_answers(const struct server *server) {
  if (waitpid(server->pid, NULL, WNOHANG) != 0) ck_abort_msg("the daemon did not start");
  struct cleave_client *client = cleave_connect(server->socket.text, NULL);
  bool answered = client != NULL;
  cleave_disconnect(client);
  return answered;
}

// Its log goes to the test's, and with it any report from a sanitizer. Only root could list its
// descriptors if it allowed no dumps.
struct server server_start_program(const char *program, const char *const *flags) {
  struct server server = {.socket = temp_name("socket")};
  const char *arguments[MAX_ARGUMENTS] = {"--socket", server.socket.text, "--allow-dumps"};
  for (size_t i = 0; flags[i]; i++) arguments[i + 3] = flags[i];
  int log = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
  server.pid = process_start(program, arguments, -1, -1, log).pid;
  AWAIT(server_answers(&server));
  return server;
}

struct server server_start(const char *const *flags) {
  return server_start_program(daemon_path(), flags);
}

struct cleave_client *server_connect(const struct server *server) {
  struct cleave_error error;
  struct cleave_client *client = cleave_connect(server->socket.text, &error);
  if (!client) ck_abort_msg("%s", error.message);
  return client;
}

int server_stop(const struct server *server, int signal) {
  kill(server->pid, signal);
  return process_wait(server->pid);
}

// Any other failure on the GPU is for the tests to show.
bool server_has_cuda(const struct server *server, struct cleave_error *why_not) {
  struct cleave_client *client = server_connect(server);
  struct cleave_job *job =
      cleave_submit(client, CLEAVE_MEMORY("a\n", 2),
                    CLEAVE_OPTIONS(.result = CLEAVE_COUNT, .engine = CLEAVE_ENGINE_CUDA), NULL);
  bool has_cuda = cleave_finish(job, why_not) || why_not->code != CLEAVE_ERROR_UNAVAILABLE;
  cleave_disconnect(client);
  return has_cuda;
}

uint64_t server_figure(const struct server *server, const char *key) {
  struct cleave_client *client = server_connect(server);
  char *status = cleave_status(client, CLEAVE_STATUS_JSON, NULL), quoted[64];
  snprintf(quoted, sizeof quoted, "\"%s\":", key);
  const char *at = status ? strstr(status, quoted) : NULL;
  if (!at) ck_abort_msg("the status has no %s", key);
  uint64_t figure = strtoull(at + strlen(quoted), NULL, 10);
  free(status);
  cleave_disconnect(client);
  return figure;
}

pid_t process_fork(void) {
  fflush(stdout);
  pid_t pid = fork();
  if (pid < 0) ck_abort_msg("cannot fork");
  if (pid == 0) prctl(PR_SET_PDEATHSIG, SIGKILL);
  return pid;
}

uint64_t process_resident_size(pid_t pid) {
  char path[64], line[256];
  snprintf(path, sizeof path, "/proc/%d/status", pid);
  FILE *file = fopen(path, "re");
  if (!file) ck_abort_msg("cannot open %s", path);
  uint64_t kib = 0;
  while (fgets(line, sizeof line, file)) {
    if (strncmp(line, "VmRSS:", 6) == 0) kib = strtoull(line + 6, NULL, 10);
  }
  fclose(file);
  if (kib == 0) ck_abort_msg("%s has no VmRSS", path);
  return kib << 10;
}

int process_fd_count(pid_t pid) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/fd", pid);
  DIR *folder = opendir(path);
  if (!folder) ck_abort_msg("cannot list %s", path);
  int count = 0;
  while (readdir(folder)) count++;
  closedir(folder);
  return count;
}
