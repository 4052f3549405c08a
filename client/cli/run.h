// Runs one job, and writes its batches as they come.
#pragma once

#include "client/cli/results.h"

bool command_run_job(const struct command *command, struct cleave_client *client, int fd,
                     struct results *results, struct cleave_error *error);
