// Reads every byte of a job's batches, as a client with a few threads would. One thread could not
// keep up with a job whose output is nearly as large as its input.
#pragma once

#include "client/include/cleave.h"
#include "tests/bench/digest.h"

struct readers *readers_start(void);
void readers_stop(struct readers *readers);

// Takes the job's batches up to its end.
bool readers_read(struct readers *readers, struct cleave_job *job, struct answer *given,
                  struct cleave_error *error);
