// What a name for results stands for. It is found before anything is opened, so that the command
// can refuse names that would cost a file, and so that /dev/fd/N means a descriptor of the
// caller's.
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "client/lib/error.h"

enum destination_kind {
  DESTINATION_DESCRIPTOR,  // one that is open, as for "-" and /dev/stdout: written through
  DESTINATION_IN_PLACE,    // a device, a pipe, or another process's descriptor: appended to
  DESTINATION_FILE,        // a regular file, or none yet: replaced as a whole
};

struct destination {
  enum destination_kind kind;
  const char *name;     // for errors
  int fd;               // of a DESTINATION_DESCRIPTOR
  char path[PATH_MAX];  // of the others: absolute, and with all ordinary links followed
  bool exists;
  struct stat status;  // if it exists
};

// `name` is NULL or "-" for standard output.
bool destination_find(struct destination *destination, const char *name,
                      struct cleave_error *error);

// Whether it is the regular file that has this status.
bool destination_is_file(const struct destination *destination, const struct stat *status);

// Whether writing to it leaves all that the file already holds.
bool destination_appends(const struct destination *destination);

// Whether what is written to one would replace the other's output, or vanish among it.
bool destinations_clash(const struct destination *one, const struct destination *other);
