// For the library's own jobs.
#pragma once

#include "client/lib/job.h"

// Starts a job that job_create_inner has made. The caller may then close the input's descriptor.
// A `deadline_ns` of 0 is none.
bool job_submit_inner(struct cleave_job *job, Cleave__Wire__Options *options,
                      const struct cleave_input *input, bool progress, int64_t deadline_ns,
                      struct cleave_error *error);
