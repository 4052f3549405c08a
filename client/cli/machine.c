// Decides whether a machine is built in or a file, and reads the file.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/cli/command.h"

// No frame holds more. The daemon has a lower limit of its own.
enum { MAX_MACHINE_SIZE = 8 << 20 };

// A built-in name wins over a file, so that a command means the same in every directory.
static bool machine_is_built_in(struct cleave_client *client, const struct command *command) {
  const char *name = command->machine;
  if (strpbrk(name, "/.")) return false;
  if (access(name, F_OK) != 0) return true;  // the daemon will say if there is no such one
  const struct cleave_options *options =
      CLEAVE_OPTIONS(.machine = name, .deadline_ms = command->options.deadline_ms);
  struct cleave_error error;
  char *rules = cleave_machine(client, CLEAVE_MACHINE_SHOW, options, &error);
  bool found = rules || error.code == CLEAVE_ERROR_DEADLINE;  // the job will fail likewise
  free(rules);
  return found;
}

static bool machine_read(const char *path, struct cleave_bytes *text, struct cleave_error *error) {
  char *bytes = malloc(MAX_MACHINE_SIZE);
  if (!bytes) return error_no_memory(error);
  text->data = bytes;

  FILE *file = fopen(path, "re");
  if (file) text->size = fread(bytes, 1, MAX_MACHINE_SIZE, file);
  int cause = !file || ferror(file) ? errno : 0;
  if (file) fclose(file);
  if (!cause && text->size == MAX_MACHINE_SIZE) cause = EFBIG;
  if (!cause) return true;
  return error_set(error, CLEAVE_ERROR_USAGE, "cannot read the machine file %s: %s", path,
                   strerror(cause));
}

bool command_load_machine(struct command *command, struct cleave_client *client,
                          struct cleave_error *error) {
  if (!command->machine) return true;
  if (!machine_is_built_in(client, command)) {
    return machine_read(command->machine, &command->options.machine_text, error);
  }
  command->options.machine = command->machine;
  return true;
}
