// For the library's own jobs.
#pragma once

#include "client/lib/job.h"

// Sends a new job's Submit. The caller may then close `fd`.
bool job_submit_fd(struct cleave_job *job, Cleave__Wire__Options *options, int fd, bool progress,
                   struct cleave_error *error);
