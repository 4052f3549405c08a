// For the command, whose rejects may go into the pieces' folder, and which cleans up on a signal.
#pragma once

#include "client/include/cleave.h"

// Makes the folder now, and not at the job's first step.
bool shard_make_folder(struct cleave_job *job, struct cleave_error *error);

// Whether an absolute path with no links has a piece's name.
bool shard_has_name(const struct cleave_job *job, const char *path);

// Removes what has not been published. It is for a signal handler that runs on the job's thread and
// then ends the program.
void shard_discard(const struct cleave_job *job);
