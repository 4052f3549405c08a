// The name of the pieces, in which "{}" stands for a number of five digits or more.
#pragma once

#include <limits.h>

#include "client/lib/error.h"

struct pattern {
  char *path;         // absolute, so that the program may change its folder
  const char *given;  // the end of that, as the caller wrote it
  const char *name;   // the end of that, from the file or folder that has the number
};

bool pattern_from_text(struct pattern *pattern, const char *text, struct cleave_error *error);

// Writes a piece's absolute path, and returns the end of it that the caller would write.
const char *pattern_write(const struct pattern *pattern, uint64_t number, char path[PATH_MAX]);

// The folder that holds all pieces, with a slash at its end.
void pattern_write_folder(const struct pattern *pattern, char path[PATH_MAX]);

// Whether a name in that folder is a piece's, or that of the folder that a piece lies in.
bool pattern_match_entry(const struct pattern *pattern, const char *entry, uint64_t *number);

// Whether a path that has no links is a piece's.
bool pattern_match_path(const struct pattern *pattern, const char *path);

bool pattern_ends_with(const struct pattern *pattern, const char *suffix);
