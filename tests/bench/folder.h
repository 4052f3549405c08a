// A table as many files. They have names, since other tools know a codec by its suffix.
#pragma once

#include <limits.h>

#include "tests/bench/packed.h"

// It starts as zeros.
struct folder {
  char path[PATH_MAX];
  char **files;  // in the table's order, which is also that of their names
  size_t count;
};

// Makes a new folder in `directory`, or with NULL in memory, and deals the table's pieces out to
// `count` files. The table is packed as one gzip member or zstd frame for each, or not at all.
bool folder_write(struct folder *folder, const char *directory, size_t count,
                  const struct table_input *table, enum packing packing, struct packer *packer,
                  struct failure *failure);
void folder_remove(struct folder *folder);
