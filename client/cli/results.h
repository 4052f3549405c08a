// Where a command's results go, and what they come to.
#pragma once

#include "client/cli/command.h"
#include "client/cli/sink.h"

struct results {
  struct sink output;
  struct sink rejects;       // open if the command names a file for them
  bool has_bad_records;      // a check ran to its end and found some
  const char *blamed_input;  // the path to put in front of the error, or NULL
};

// Refuses, before it writes anything, names that would cost the input or one of the results.
bool results_open(struct results *results, const struct command *command,
                  struct cleave_error *error);

// The part of that which concerns the rejects. It leaves their sink to be opened.
bool results_find_rejects(struct results *results, const struct command *command,
                          struct cleave_error *error);

// Neither file gets its name until both are safely written.
bool results_publish(struct results *results, const struct command *command,
                     struct cleave_error *error);
