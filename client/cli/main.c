// The cleave command: opens the input, the output and the connection, and runs one verb.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/progress.h"
#include "client/cli/run.h"
#include "client/lib/connect.h"

enum { EXIT_BAD_INPUT = 1, EXIT_BAD_USAGE = 2, EXIT_UNAVAILABLE = 3 };

enum { PIPE_SIZE = 1 << 20 };  // the most that Linux allows by default

static void sink_write_text(struct sink *sink, const char *text) {
  sink_write(sink, text, strlen(text));
}

static bool sink_write_answer(struct sink *sink, char *text) {
  if (!text) return false;
  sink_write_text(sink, text);
  free(text);
  return true;
}

// Where many files would do, it says how to name them. The library refuses the other folders.
static bool command_refuse_folders(const struct command *command, struct cleave_error *error) {
  if (command_files_fault(command)) return true;
  for (size_t i = 0; i < command->operands.count; i++) {
    const char *path = command->operands.texts[i];
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode)) continue;
    return error_set(error, CLEAVE_ERROR_IO,
                     "%.200s: the input is a directory: for its files, give %.200s%s*", path, path,
                     path[strlen(path) - 1] == '/' ? "" : "/");
  }
  return true;
}

static bool command_run_input(struct command *command, struct cleave_client *client,
                              struct results *results, struct cleave_error *error) {
  if (!command_refuse_folders(command, error)) return false;
  if (command_has_many_files(command)) {
    const struct text_list *paths = &command->operands;
    return command_run_job(command, client, CLEAVE_FILES(paths->texts, paths->count), results,
                           error);
  }
  const char *path = command_input_path(command, 0);
  int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
  if (fd < 0) return error_set(error, CLEAVE_ERROR_IO, "cannot open %s: %s", path, strerror(errno));
  fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE);  // fewer, larger reads, if it is a pipe
  bool done = command_run_job(command, client, CLEAVE_FD(fd), results, error);
  if (path) close(fd);

  bool input_at_fault = error->code == CLEAVE_ERROR_INPUT || error->code == CLEAVE_ERROR_IO ||
                        (error->code == CLEAVE_ERROR_LIMIT && error->position >= 0);
  bool write_failed = results->output.cause || results->rejects.cause;
  if (!done && input_at_fault && !write_failed) results->blamed_input = path;
  return done;
}

static bool command_run_machine(struct command *command, struct cleave_client *client,
                                struct sink *sink, struct cleave_error *error) {
  const char *word = command->operands.count > 0 ? command->operands.texts[0] : "";
  enum cleave_machine_action action = CLEAVE_MACHINE_LIST;
  if (strcmp(word, "show") == 0) action = CLEAVE_MACHINE_SHOW;
  if (strcmp(word, "dot") == 0) action = CLEAVE_MACHINE_DOT;
  bool lists = strcmp(word, "list") == 0;
  if (command->operands.count != (lists ? 1 : 2) || (!lists && action == CLEAVE_MACHINE_LIST)) {
    return error_set(error, CLEAVE_ERROR_USAGE, "machine takes list, show NAME or dot NAME");
  }
  command->machine = command->operands.texts[1];
  return command_load_machine(command, client, error) &&
         sink_write_answer(sink, cleave_machine(client, action, &command->options, error));
}

static bool command_run_status(const struct command *command, struct cleave_client *client,
                               struct sink *sink, struct cleave_error *error) {
  enum cleave_status_style style = command->json ? CLEAVE_STATUS_JSON : CLEAVE_STATUS_PLAIN;
  if (command->prometheus) style = CLEAVE_STATUS_PROMETHEUS;
  return sink_write_answer(sink, cleave_status(client, style, error));
}

// The wait for the daemon counts against the deadline.
static struct cleave_client *command_connect(struct command *command, struct cleave_error *error) {
  uint64_t *deadline_ms = &command->options.deadline_ms;
  struct connect_options options = {
      .socket_path = command->socket,
      .needs_service = command->verb == VERB_STATUS,
      .deadline_ms = *deadline_ms,
  };
  double started = clock_seconds();
  struct cleave_client *client = client_connect(options, error);
  uint64_t spent_ms = (uint64_t)((clock_seconds() - started) * 1000);
  if (*deadline_ms > 0) *deadline_ms = *deadline_ms > spent_ms ? *deadline_ms - spent_ms : 1;
  return client;
}

static bool command_run(struct command *command, struct results *results,
                        struct cleave_error *error) {
  struct sink *sink = &results->output;
  if (command->help) {
    for (const char *const *text = help_for(command->verb); *text; text++) {
      sink_write_text(sink, *text);
    }
    return true;
  }
  if (command->version) {
    sink_write_text(sink, "cleave " CLEAVE_VERSION "\n");
    return true;
  }
  struct cleave_client *client = command_connect(command, error);
  if (!client) return false;
  bool done;
  if (command->verb == VERB_MACHINE) {
    done = command_run_machine(command, client, sink, error);
  } else if (command->verb == VERB_STATUS) {
    done = command_run_status(command, client, sink, error);
  } else {
    done = command_load_machine(command, client, error) &&
           command_run_input(command, client, results, error);
  }
  free((void *)command->options.machine_text.data);
  cleave_disconnect(client);
  return done;
}

static bool command_write_results(struct command *command, struct results *results,
                                  struct cleave_error *error) {
  if (!results_open(results, command, error)) return false;
  if (command_run(command, results, error)) return results_publish(results, command, error);
  // The results in front of the fault.
  sink_flush(&results->output, NULL);
  if (command->rejects) sink_flush(&results->rejects, NULL);
  return false;
}

// Else the socket could take the number of a closed stream. Using such a stream still fails.
static void standard_streams_reserve(void) {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
    if (fcntl(fd, F_GETFD) >= 0) continue;
    if (open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0) open("/", O_PATH);
  }
}

static int exit_status_for(enum cleave_code code) {
  if (code == CLEAVE_ERROR_USAGE) return EXIT_BAD_USAGE;
  if (code == CLEAVE_ERROR_UNAVAILABLE || code == CLEAVE_ERROR_PROTOCOL) return EXIT_UNAVAILABLE;
  return EXIT_BAD_INPUT;
}

int main(int argc, char **argv) {
  standard_streams_reserve();
  static struct results results;
  struct command command;
  struct cleave_error error = {0};
  bool done = command_parse(&command, argc - 1, argv + 1, &error) &&
              command_write_results(&command, &results, &error);
  command_destroy(&command);
  if (done) return results.has_bad_records ? EXIT_BAD_INPUT : EXIT_SUCCESS;
  drafts_discard();
  stderr_say(results.blamed_input, error.message);
  return exit_status_for(error.code);
}
