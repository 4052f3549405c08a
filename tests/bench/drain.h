// Takes all of a job's batches. They cannot be kept until the clock has stopped, so a timed run
// only counts them, and the warm-up is the run that gets their CRCs.
#pragma once

#include "client/include/cleave.h"
#include "tests/bench/digest.h"

enum scrutiny { SIZES_ALONE, WITH_CRCS };

// Closes nothing. `job` may be NULL, from a submit that has set `error`.
bool job_drain(struct cleave_job *job, enum scrutiny scrutiny, struct answer *given,
               struct cleave_error *error);
