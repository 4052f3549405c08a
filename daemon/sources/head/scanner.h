// Finds the fields and rows of CSV without a compiled program. The head tries several dialects on
// each input, and to compile one takes many times as long as a small job. A property test holds
// this to the grammar in kernels/machine, so the head sees the rows that the job does.
#pragma once

#include "kernels/machine/compile.h"

// Offsets count from the start of the scanner's bytes.
struct field {
  size_t begin, end;  // with its quotes, and without skipped spaces
  bool quoted;
  bool faulty;  // text follows its closing quote, or its line ends inside quotes
  bool has_line_end;
  uint32_t strays;  // quotes that are only text, since they stand in mid-field
  bool ends_row;
};

struct row {
  size_t begin, end;  // without its line end
  uint32_t fields;    // this and the rest cover the fields that have ended
  uint32_t quoted, faults, strays;
  bool has_odd_strays;  // some field holds half a pair of quotes
  bool in_doubt;        // a faulty field holds a line end, so it may have swallowed rows
  bool first_is_quoted, last_is_empty;
};

enum scanner_state {
  SCANNER_BETWEEN_ROWS,
  SCANNER_COMMENT,
  SCANNER_FIELD_START,
  SCANNER_PLAIN,
  SCANNER_QUOTED,
  SCANNER_CLOSED,  // after the closing quote, and perhaps spaces
};

struct scanner {
  // The caller may set these again, to go on with more bytes.
  struct text bytes;
  bool ends;  // the input ends with them

  size_t at;
  enum scanner_state state;
  struct field field;
  struct row row;

  struct dialect dialect;
  uint8_t stops[256];  // for each byte, the states in which it is more than text
};

void scanner_start(struct scanner *scanner, struct dialect dialect, struct text bytes, bool ends);

// These pass over blank lines and comments, and give false once the bytes hold no more whole ones.
bool scanner_next_field(struct scanner *scanner);
bool scanner_next_row(struct scanner *scanner);

// After false: whether a row has begun. If the input has ended, it did so in quotes or an escape.
static inline bool scanner_is_in_row(const struct scanner *scanner) {
  return scanner->state >= SCANNER_FIELD_START;
}
