// Tells whether the first row of a sample is the header, or a title above it.
#pragma once

#include "daemon/sources/head/census.h"

struct titles {
  enum {
    TITLES_NONE,     // the first row is the header
    TITLES_DOUBTED,  // it is, for want of a better, though it looks like a title
    TITLES_PLAIN,    // `header` is
    TITLES_UNCLEAR,  // either may be
  } verdict;
  struct row header;
  uint32_t rows;  // above it
};

// `census` is the sample's. Once the user has skipped lines, only an empty first row is questioned.
struct titles titles_find(struct dialect dialect, struct sample sample, const struct census *census,
                          bool lines_skipped);

// Whether some row can be the header: the first, or the first that is as wide as the table and
// holds no value. The row below it must be split too.
bool titles_leave_a_header(struct dialect dialect, struct sample sample, uint32_t width);
