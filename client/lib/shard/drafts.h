// The pieces before they have their names. They lie in a hidden folder beside their places.
//
// Each section of the input has a run of drafts of its own, so a piece's number is known only at
// the end. All calls are for the job's thread.
#pragma once

#include "client/lib/shard/matches.h"

enum { MOST_SECTIONS = 16 };

// It starts as zeros, but for the pattern.
struct drafts {
  const struct pattern *pattern;
  bool is_open;
  int fd;  // of the hidden folder
  char path[PATH_MAX];
  size_t counts[MOST_SECTIONS];
  struct folder *made;  // newest first
};

// Makes the hidden folder, and those that are missing above it. A second call does nothing.
bool drafts_open(struct drafts *drafts, struct cleave_error *error);

// Returns a descriptor to write a section's next piece to, or -1.
int drafts_add(struct drafts *drafts, size_t section, struct cleave_error *error);

size_t drafts_count(const struct drafts *drafts);

// Puts all drafts in the place of all old files, or leaves both as they were.
bool drafts_publish(struct drafts *drafts, const struct matches *old, struct cleave_error *error);

// Removes all that was made and not published. A signal handler may call it.
void drafts_remove(const struct drafts *drafts);

// Leaves the files alone.
void drafts_close(struct drafts *drafts);

// Says that the pieces cannot be written, for this errno.
bool drafts_fail(const struct drafts *drafts, int cause, struct cleave_error *error);
