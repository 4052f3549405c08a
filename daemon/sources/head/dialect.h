// Chooses what the flags leave open of a CSV dialect. docs/csv.md gives the rules.
//
// Each possible separator gets its best reading of quotes and spaces (quotes.c), and those readings
// are then compared by their census (separator.c).
#pragma once

#include "daemon/sources/head/census.h"
#include "daemon/sources/source.h"

struct interpretation {
  struct dialect dialect;
  struct census census;
};

// For a dialect whose separator is set.
struct interpretation quotes_choose(const struct source_options *options, struct dialect dialect,
                                    struct sample sample);

// Whether quotes_choose would leave these alone, whatever the sample, or whatever follows its
// start.
bool quotes_are_settled(const struct source_options *options, const struct dialect *dialect);
bool spaces_are_settled(const struct dialect *dialect, struct sample start);

// Sets head->dialect, and perhaps a warning. It fails on a tie.
bool separator_choose(const struct source_options *options, struct sample sample, struct head *head,
                      struct census *census, struct failure *failure);

// Whether the byte is the quote or an escape, or starts a comment.
bool dialect_uses(const struct dialect *dialect, int byte);

// Sets the separator and the field count as release 0.1 did.
void version_1_choose(struct sample sample, struct head *head);
