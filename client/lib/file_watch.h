// Looks at a file's status for a service that may be refused it, as on a user's own FUSE mount.
// The daemon compares samples of the bytes in any case, so a job can do without a watch.
#pragma once

#include <sys/stat.h>

#include "client/lib/job.h"

void file_watch_start(struct cleave_job *job, int fd, const struct stat *status);

// False for a job with no watch.
bool file_watch_saw_rewrite(const struct cleave_job *job);

void file_watch_stop(struct cleave_job *job);
