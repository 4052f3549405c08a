// Runs the project's programs: daemons to test against, and the command.
//
// A program is at its path from the repository's root, unless $CLEAVE_DAEMON or $CLEAVE_COMMAND
// names another. None outlives the process that started it.
#pragma once

#include <sys/types.h>

#include "client/include/cleave.h"
#include "tests/socket/blob.h"
#include "tests/support/temp.h"

#define ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})

const char *daemon_path(void);
const char *command_path(void);

struct server {
  pid_t pid;
  struct temp_path socket;
};

// Returns once it serves.
struct server server_start(const char *const *flags);
struct server server_start_program(const char *program, const char *const *flags);
struct cleave_client *server_connect(const struct server *server);

bool server_has_cuda(const struct server *server, struct cleave_error *why_not);

// A number from its status in JSON.
uint64_t server_figure(const struct server *server, const char *key);

// Returns the exit status, or 128 and the signal that ended it.
int server_stop(const struct server *server, int signal);

pid_t process_fork(void);
int process_wait(pid_t pid);  // as server_stop gives it
int process_fd_count(pid_t pid);
uint64_t process_resident_size(pid_t pid);

struct process {
  pid_t pid;
  struct temp_path output, errors;
};

struct ending {
  int status;  // as server_stop gives it
  struct blob output, errors;
};

// Takes over the three descriptors. For -1, the input is empty and the other two are captured.
struct process process_start(const char *program, const char *const *arguments, int input,
                             int output, int errors);
struct ending process_finish(const struct process *process);

// Runs the command to its end, on the daemon that $CLEAVE_SOCKET names.
struct ending command_run(const char *const *arguments, int input);

// Waits for another process to make `condition` true, and fails if that never happens.
#define AWAIT(condition) \
  for (int tries = 0; !(condition); tries++) await_pause(tries, #condition)
void await_pause(int tries, const char *condition);
