#include "client/cli/results.h"

#include <sys/param.h>
#include <unistd.h>

static bool refuse(struct cleave_error *error, const char *why) {
  return error_set(error, CLEAVE_ERROR_USAGE, "%s", why);
}

// Records, or a machine's bytes, may replace the input: that edits it in place. Numbers about it
// would leave nothing of it. An input is read up to its length at the start, so it may be added to,
// unless it is one of many, which start at any time.
static bool output_spares_input(const struct destination *output, const struct command *command) {
  enum cleave_result result = command->options.result;
  bool is_edit = result == CLEAVE_RECORDS || result == CLEAVE_OUTPUT_BYTES;
  if (output->kind == DESTINATION_FILE) return is_edit;
  return destination_appends(output) && !command_has_many_files(command);
}

static bool destination_is_input(const struct destination *destination,
                                 const struct command *command) {
  for (size_t i = 0; command_runs_job(command) && i < MAX(command->operands.count, 1); i++) {
    const char *path = command_input_path(command, i);
    struct stat input;
    if ((path ? stat(path, &input) : fstat(STDIN_FILENO, &input)) != 0) continue;
    if (destination_is_file(destination, &input)) return true;
  }
  return false;
}

static bool destination_spares_stderr(const struct destination *destination,
                                      struct cleave_error *error) {
  struct stat status;
  if (destination->kind != DESTINATION_FILE || fstat(STDERR_FILENO, &status) != 0 ||
      !destination_is_file(destination, &status)) {
    return true;
  }
  return error_set(error, CLEAVE_ERROR_USAGE,
                   "%s is also stderr, and would be replaced: name /dev/stderr to add to it",
                   destination->name);
}

bool results_find_rejects(struct results *results, const struct command *command,
                          struct cleave_error *error) {
  struct destination *rejects = &results->rejects.destination;
  if (!destination_find(rejects, command->rejects, error)) return false;
  if (destinations_clash(&results->output.destination, rejects))
    return refuse(error, "--rejects needs a file of its own, and this one is the output");
  if (!destination_spares_stderr(rejects, error)) return false;
  return !destination_is_input(rejects, command) ||
         refuse(error, "--rejects would replace the input");
}

// Those of `shard` are opened and published with its pieces.
static bool results_have_rejects(const struct command *command) {
  return command->rejects && command->verb != VERB_SHARD;
}

bool results_open(struct results *results, const struct command *command,
                  struct cleave_error *error) {
  struct destination *output = &results->output.destination;
  if (!destination_find(output, command->output, error)) return false;
  if (results_have_rejects(command) && !results_find_rejects(results, command, error)) return false;
  if (!destination_spares_stderr(output, error)) return false;
  if (destination_is_input(output, command) && !output_spares_input(output, command))
    return refuse(error, "the output would overwrite the input");
  return sink_open(&results->output, error) &&
         (!results_have_rejects(command) || sink_open(&results->rejects, error));
}

bool results_publish(struct results *results, const struct command *command,
                     struct cleave_error *error) {
  struct sink *output = &results->output, *rejects = &results->rejects;
  if (!sink_close(output, error)) return false;
  if (results_have_rejects(command) &&
      !(sink_close(rejects, error) && sink_publish(rejects, error))) {
    return false;
  }
  return sink_publish(output, error);
}
