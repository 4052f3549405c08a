// What the formats with LF, CRLF and CR line ends share: how a record ends, and the blank lines
// and comments between records. No byte looks ahead, so a record that ends with a CR is closed by
// the byte after it.
#pragma once

#include "kernels/machine/draft.h"

// A format numbers its own states from GAP_STATE_COUNT.
enum gap_state {
  GAP_LINE_START,  // where a record would start
  GAP_RECORD_CR,   // after a CR that ends a record
  GAP_FRAMING_CR,  // after a CR that ends framing
  GAP_COMMENT,
  GAP_STATE_COUNT,
};

static inline bool is_line_end(int input) {
  return input == '\n' || input == '\r';
}

// Begins the step for a gap_state. It is complete unless it has EVENT_START, in which case the
// input is a record's first byte, and the format adds the rest.
struct step gap_step(uint32_t state, int input, bool starts_comment, bool skip_blank_line);

// Completes the step for the line end, or the end of the input, that ends a record.
struct step step_ending_record(struct step step, int input);

// Completes the step for a byte of content.
struct step step_in_record(struct step step, uint32_t next);

// Whether a token starts with this input. One of several bytes needs a plane to have seen it ahead.
static inline bool token_starts(struct token token, int input, bool seen_ahead) {
  return input == token_first(token) && (token.size == 1 || seen_ahead);
}

// Refuses a line end among the bytes of an option.
bool check_no_line_end(const char *flag, struct token token, struct failure *failure);
