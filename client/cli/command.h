// A command line, parsed, and the parts of the program that act on it.
#pragma once

#include "client/cli/sink.h"

enum verb {
  VERB_NONE = 0,
  VERB_SPLIT = 1 << 0,
  VERB_TRANSDUCE = 1 << 1,
  VERB_MACHINE = 1 << 2,
  VERB_STATUS = 1 << 3,
  VERB_CHECK = 1 << 4,
};

enum { MAX_OPERANDS = 2 };

struct command {
  enum verb verb;
  const char *operands[MAX_OPERANDS];  // what follows the verb
  size_t operand_count;

  struct cleave_options options;
  struct cleave_range range;
  struct cleave_virtual_range virtual_range;
  const char *machine;  // a name or a path
  const char *socket, *output, *rejects;
  bool spans, count, records, indexes;
  bool binary, nul, stats, json, prometheus, help, version;
};

// flags.c. Escapes are undone in place, and `command` points into `arguments`.
bool command_parse(struct command *command, int count, char **arguments,
                   struct cleave_error *error);

// help.c. The pieces of a verb's help, ended by NULL.
const char *const *help_for(enum verb verb);

// machine.c. Sets the options' machine from the command's. Free options.machine_text afterwards.
bool command_load_machine(struct command *command, struct cleave_client *client,
                          struct cleave_error *error);

// flags.c. Whether its format's records have no terminator to part them in the output.
bool command_has_bare_records(const struct command *command);

// Where a command's results go, and what they come to.
struct results {
  struct sink output;
  struct sink rejects;   // open if the command names a file for them
  bool has_bad_records;  // a check ran to its end and found some
};

// run.c. Runs a job on `fd`, and writes the results.
bool command_run_job(const struct command *command, struct cleave_client *client, int fd,
                     struct results *results, struct cleave_error *error);
