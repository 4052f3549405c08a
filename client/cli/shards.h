// What `cleave shard` does before and after its job, which writes the pieces.
#pragma once

#include "client/cli/results.h"

// Makes the pieces' folder, and then opens the rejects, which may lie in it.
bool shards_begin(struct cleave_job *job, const struct command *command, struct results *results,
                  struct cleave_error *error);

// Gives the pieces and the rejects their names once all are safely written, and lists the pieces.
bool shards_publish(struct cleave_job *job, const struct command *command, struct results *results,
                    struct cleave_error *error);

// Removes what was not published. Due before the job is closed.
void shards_end(void);
