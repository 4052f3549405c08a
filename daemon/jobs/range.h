// Ranges: which bytes of a chunk the wanted program runs over.
//
// A range's edges are the first record starts at or after its two ends. The program that marks
// starts finds them, and the wanted program, whose states are the same, runs from one to the other.
// A job with no range is inside from the first byte to the last.
#pragma once

#include "daemon/jobs/options.h"

enum range_phase {
  RANGE_BEFORE,  // the carry is on its way to the range's offset, or from there to the first edge
  RANGE_INSIDE,
  RANGE_ENDED,  // at the last edge, where the carry stays
  RANGE_EMPTY,  // no record starts in the range, or an error came first
};

// What each chunk hands to the next.
struct cursor {
  struct carry carry;
  enum range_phase phase;
  bool closes;  // with RANGE_ENDED: the last record's end is marked only by the edge's byte
};

struct window {
  struct carry from;
  uint64_t end;
  bool only_vets;  // it lies before the range, and is run for a failure alone
};

struct job;
struct stint;

// The cursor at the input's beginning, or at the range's offset if `carry` is there.
struct cursor range_first_cursor(const struct job *job, struct carry carry);

static inline bool range_is_over(const struct cursor *cursor) {
  return cursor->phase >= RANGE_ENDED;
}

// Whether the bytes before the range must be run for failures, which a summary passes over.
bool range_needs_vetting(const struct job *job);

// If no edge can be in the span, moves the cursor over it by its summary and sets the window.
bool range_step_over(const struct job *job, struct cursor *cursor, const struct summary *summary,
                     struct window *window);

// Moves the cursor over any chunk, by calls to the engine, and sets the task's window.
bool range_cross(struct stint *stint, struct cursor *cursor);
