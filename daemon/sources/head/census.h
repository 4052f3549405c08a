// What a sample looks like when it is read in one dialect: the evidence for every choice of the
// head.
#pragma once

#include "daemon/sources/head/scanner.h"

enum { SAMPLE_SIZE = 64 * 1024 };

// At most SAMPLE_SIZE bytes, from a row's start.
struct sample {
  struct text bytes;
  bool ends;  // the input ends with it
};

// The whole rows that have one width.
struct rows_alike {
  uint32_t fields, rows;
  uint32_t bytes;
  uint32_t weight;  // their bytes, of which those in rows with misplaced quotes count for little
  uint32_t first_quoted, last_empty;  // rows whose first field is so, and whose last
};

struct census {
  uint32_t rows;                // whole ones
  struct row first;             // of them
  struct rows_alike commonest;  // the earliest on a tie
  struct rows_alike table;      // the heaviest of two fields or more
  struct rows_alike one_wider;  // than the first row
  uint32_t most_fields;         // in any of them
  uint32_t most_split_rows;     // that share a width above 1
  uint32_t split_rows;          // of any width above 1
  uint32_t lone_rows;           // of one field, below the first row that is split

  uint32_t quoted, faults, strays;  // sums over the rows
  uint32_t bytes, unsound_rows;     // likewise; such a row has misplaced quotes
  uint32_t open_fields;             // so far, of a row that is cut short, or 0
  uint32_t open_quote_lines;        // line ends inside a quote that is open at the end
};

struct census census_take(struct dialect dialect, struct sample sample);

// No row has misplaced quotes, and most of the bytes lie in the table.
bool census_is_sound(const struct census *census);

// Two ways for the rows under a header to have one field more than it has.
bool census_shows_spare_field(const struct census *census);  // a separator ends each
bool census_shows_row_names(const struct census *census);    // R has put a name in front of each

// Whether it is tab or \x01, which text seldom holds.
static inline bool separator_needs_no_quotes(struct token separator) {
  return separator.size == 1 && (separator.bytes[0] == '\t' || separator.bytes[0] == '\x01');
}

// Counts LF, CRLF and CR. `after_cr` says that a CR, which has been counted, stands in front.
uint64_t count_line_ends(struct text text, bool after_cr);
