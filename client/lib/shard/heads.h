// Files can share a piece only if they are read alike, and have the same header.
#pragma once

#include "client/lib/error.h"

// That of the first file with a header or a record. It starts as zeros.
struct common_head {
  char format[16], separator[16];  // empty while there is none
  size_t separator_size;
  int quote, quote_escape;  // or -1
  bool skip_spaces;
  struct cleave_bytes header;  // with a line end, and the caller's to free
};

// Takes the first head, and holds later ones against it. `path` names the file in an error.
bool head_agree(struct common_head *head, const struct cleave_report *report, const char *path,
                struct cleave_error *error);
