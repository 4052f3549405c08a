// The cleave command: opens the input, the output and the connection, and runs one verb.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/command.h"
#include "client/cli/progress.h"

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

static bool command_run_input(struct command *command, struct cleave_client *client,
                              struct results *results, struct cleave_error *error) {
  const char *path = command->operands[0];
  bool standard = !path || strcmp(path, "-") == 0;
  int fd = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return error_set(error, CLEAVE_ERROR_IO, "cannot open %s: %s", path, strerror(errno));
  fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE);  // fewer, larger reads, if it is a pipe
  bool done = command_run_job(command, client, fd, results, error);
  if (!standard) close(fd);

  bool input_at_fault = error->code == CLEAVE_ERROR_INPUT || error->code == CLEAVE_ERROR_IO;
  bool write_failed = results->output.cause || results->rejects.cause;
  if (!done && !standard && input_at_fault && !write_failed) {
    struct cleave_error cause = *error;
    error_set(error, cause.code, "%s: %s", path, cause.message);
  }
  return done;
}

static bool command_run_machine(struct command *command, struct cleave_client *client,
                                struct sink *sink, struct cleave_error *error) {
  const char *word = command->operand_count > 0 ? command->operands[0] : "";
  enum cleave_machine_action action = CLEAVE_MACHINE_LIST;
  if (strcmp(word, "show") == 0) action = CLEAVE_MACHINE_SHOW;
  if (strcmp(word, "dot") == 0) action = CLEAVE_MACHINE_DOT;
  bool lists = strcmp(word, "list") == 0;
  if (command->operand_count != (lists ? 1 : 2) || (!lists && action == CLEAVE_MACHINE_LIST)) {
    return error_set(error, CLEAVE_ERROR_USAGE, "machine takes list, show NAME or dot NAME");
  }
  command->machine = command->operands[1];
  return command_load_machine(command, client, error) &&
         sink_write_answer(sink, cleave_machine(client, action, &command->options, error));
}

static bool command_run_status(const struct command *command, struct cleave_client *client,
                               struct sink *sink, struct cleave_error *error) {
  if (command->operand_count > 0 || (command->json && command->prometheus)) {
    return error_set(error, CLEAVE_ERROR_USAGE, "status takes --json, --prometheus or neither");
  }
  enum cleave_status_style style = command->json ? CLEAVE_STATUS_JSON : CLEAVE_STATUS_PLAIN;
  if (command->prometheus) style = CLEAVE_STATUS_PROMETHEUS;
  return sink_write_answer(sink, cleave_status(client, style, error));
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
  struct cleave_client *client = cleave_connect(command->socket, error);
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

static bool command_rejects_into_input(const struct command *command) {
  struct stat input, rejects;
  bool is_stdin = command->operand_count == 0 || strcmp(command->operands[0], "-") == 0;
  return (is_stdin ? fstat(STDIN_FILENO, &input) : stat(command->operands[0], &input)) == 0 &&
         stat(command->rejects, &rejects) == 0 && S_ISREG(input.st_mode) &&
         input.st_dev == rejects.st_dev && input.st_ino == rejects.st_ino;
}

// Neither file gets its name until both are safely written.
static bool command_write_results(struct command *command, struct results *results,
                                  struct cleave_error *error) {
  struct sink *output = &results->output, *rejects = command->rejects ? &results->rejects : NULL;
  if (rejects && command_rejects_into_input(command)) {
    return error_set(error, CLEAVE_ERROR_USAGE, "--rejects would replace the input");
  }
  if (!sink_open(output, command->output, error)) return false;
  if (rejects && !sink_open(rejects, command->rejects, error)) return false;
  if (!command_run(command, results, error)) {
    sink_flush(output, NULL);  // the results in front of the fault
    return false;
  }
  if (!sink_close(output, error)) return false;
  if (rejects && !(sink_close(rejects, error) && sink_publish(rejects, error))) return false;
  return sink_publish(output, error);
}

// Else the socket could take the number of a closed stream. Using such a stream still fails.
static void standard_streams_reserve(void) {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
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
  if (command_parse(&command, argc - 1, argv + 1, &error) &&
      command_write_results(&command, &results, &error)) {
    return results.has_bad_records ? EXIT_BAD_INPUT : EXIT_SUCCESS;
  }
  sinks_discard();
  stderr_say(error.message);
  return exit_status_for(error.code);
}
