// A command line, parsed, and the parts of the program that act on it.
#pragma once

#include "client/cli/text_list.h"
#include "client/include/cleave_shard.h"
#include "client/include/cleave_table.h"
#include "client/lib/error.h"

enum verb {
  VERB_NONE = 0,
  VERB_SPLIT = 1 << 0,
  VERB_TRANSDUCE = 1 << 1,
  VERB_MACHINE = 1 << 2,
  VERB_STATUS = 1 << 3,
  VERB_CHECK = 1 << 4,
  VERB_TABLE = 1 << 5,
  VERB_SHARD = 1 << 6,
};

// The format may come from the input, so the rest of this is checked once the job has started.
#define NUL_RULE "-z goes with --records, and --strip or the format json or json-array"

struct command {
  enum verb verb;
  struct text_list operands;  // what follows the verb

  struct cleave_options options;
  struct cleave_range range;
  struct cleave_virtual_range virtual_range;
  struct cleave_table_options table;
  struct cleave_shard_options shard;
  struct text_list columns, names, types, nulls;
  const char *machine;  // a name or a path
  const char *socket, *output, *rejects;
  bool spans, count, records, indexes, schema;
  bool no_header, no_explain, binary, nul, stats, json, prometheus, help, version;
};

// flags.c. Escapes are undone in place, and `command` points into `arguments`.
bool command_parse(struct command *command, int count, char **arguments,
                   struct cleave_error *error);

// Also after command_parse has failed.
void command_destroy(struct command *command);

// command.c. Checks that the parsed flags go together, and completes the options from them.
bool command_settle(struct command *command, struct cleave_error *error);

bool command_runs_job(const struct command *command);

// Why the command cannot take many files, or NULL.
const char *command_files_fault(const struct command *command);

static inline bool command_has_many_files(const struct command *command) {
  return command->operands.count > 1;
}

// The path of one of a job's inputs, or NULL for stdin.
const char *command_input_path(const struct command *command, size_t file);

// help.c. The pieces of a verb's help, ended by NULL.
const char *const *help_for(enum verb verb);

// machine.c. Sets the options' machine from the command's. Free options.machine_text afterwards.
bool command_load_machine(struct command *command, struct cleave_client *client,
                          struct cleave_error *error);
