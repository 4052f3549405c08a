// A file that appears whole or not at all. It is written under a hidden name beside its own, and
// takes over the owner, group, mode and access list of the file that it replaces.
//
// The functions that fail set errno.
#pragma once

#include "client/cli/destination.h"

struct draft {
  const char *target;
  char path[PATH_MAX];
  bool is_pending;      // it exists, and is to be removed if the command fails
  bool must_be_copied;  // into the target, whose owner or group this user cannot give it
  struct draft *older;
};

// Returns a descriptor to write to, or -1. Both structs must last as long as the program.
int draft_open(struct draft *draft, const struct destination *destination);

// Once the descriptor is synced and closed. If a copy fails halfway, the draft stays for good.
bool draft_publish(struct draft *draft);

// Counts this job's pieces among the drafts, until it is called with NULL.
void drafts_watch_shards(const struct cleave_job *job);

// Removes those that were not published. A signal that ends the program does so too.
void drafts_discard(void);
