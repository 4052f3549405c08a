// What a file's status says of a change to it during a job.
//
// If its time stamps and size stand, nothing was written. If it was written to and has not grown,
// that was no append. What is left looks alike from outside: an append or `cp` of a larger file,
// and chmod or a rewrite that put the old time back.
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#define FILE_REWRITTEN_MESSAGE \
  "the input changed while it was read: the file was modified, and not just appended to"

enum file_change { FILE_UNCHANGED, FILE_REWRITTEN, FILE_IN_DOUBT };

enum file_change file_judge_change(int fd, const struct stat *before);

// Whether its size and change time stand. It never waits, and is false if there is no status.
bool file_is_unchanged(int fd, const struct stat *before);

// Without `allow_other`, such a file's status is for the user who mounted it alone. Anyone who is
// handed its descriptor can still read it, and ask this.
bool file_is_on_fuse(int fd);
