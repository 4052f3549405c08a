// Runs one job, and writes its batches as they come.
#pragma once

#include "client/cli/results.h"

bool command_run_job(const struct command *command, struct cleave_client *client,
                     const struct cleave_input *input, struct results *results,
                     struct cleave_error *error);
