// The files that have a piece's name already, and whether they may be removed.
#pragma once

#include <sys/stat.h>

#include "client/lib/shard/pattern.h"

// What is known of the inputs before they are read.
struct inputs {
  struct identity {
    dev_t device;
    ino_t inode;
  } *identities;  // sorted, and the caller's to free
  size_t count;
  uint64_t size;  // of all whose size is known
};

bool inputs_look_up(struct inputs *inputs, const struct cleave_input *input,
                    struct cleave_error *error);

struct matches {
  uint64_t *numbers;  // the caller's to free, also after a failure
  size_t count, room;
};

// Fails if there is one that must stay.
bool matches_find(struct matches *matches, const struct pattern *pattern, bool overwrite,
                  const struct inputs *inputs, struct cleave_error *error);
