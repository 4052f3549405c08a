// A draft: a format or a machine as a full table, before any result is chosen.
//
// A step says what a byte means (it starts a record, it is content) and not what to emit. A draft
// is minimised once, and the program for each shape is a view of it. That is why all shapes have
// the same states and the same fingerprint.
#pragma once

#include "kernels/machine/compile.h"

enum {
  END_OF_INPUT = 256,  // stands where a byte would
  INPUT_COUNT = 257,
  DRAFT_MAX_STATES = 2 * PROGRAM_MAX_STATES,  // before it is minimised
  DRAFT_MAX_REASONS = 8,
};

// In the order in which they happen. A byte that is neither content nor terminator is framing.
// Fingerprints depend on these values.
enum event {
  EVENT_END_BEFORE = 1 << 0,   // a record ended just before this byte
  EVENT_START = 1 << 1,        // a record starts at this byte
  EVENT_CONTENT_END = 1 << 2,  // the record's content ended just before this byte
  EVENT_CONTENT = 1 << 3,
  EVENT_TERMINATOR = 1 << 4,
  EVENT_END_AFTER = 1 << 5,  // the record ends with this byte; so does its content, if it is that
  EVENT_FAIL = 1 << 6,

  EVENTS_UNTERMINATED_END = EVENT_CONTENT_END | EVENT_END_BEFORE,
};

// Has no padding, and what it does not use is zero, so steps compare as memory.
struct step {
  uint16_t next;    // 0 at the end of the input
  uint16_t copies;  // as in a rule
  uint8_t events;   // enum event
  uint8_t counter;  // enum counter_step
  uint8_t reason;   // with EVENT_FAIL
  uint8_t size;     // of a transducer's output
  uint8_t text[RULE_MAX_OUTPUT];
};

// Starts as all zeros. A definition sets the planes, and then fills the table. Its texts are
// borrowed from the recipe, or static.
struct draft {
  uint32_t state_count;  // the first state is 0
  struct step *steps;    // see draft_step
  uint32_t plane_count;
  struct plane planes[PROGRAM_MAX_PLANES];
  struct text delimiter;
  struct pattern pattern;
  struct draft *nest;  // minimised; this and the next two are as in a program
  struct byte_set pushes_one;
  int restart;
  struct reason reasons[DRAFT_MAX_REASONS];
  uint32_t line_group_size;             // see struct line_group; no part of the fingerprint
  bool is_literal;                      // see enum literal_shape
  struct literal literal;               // only its states are set
  struct text names[DRAFT_MAX_STATES];  // of the states, where it can be rendered
};

// How many steps each state has.
static inline size_t draft_width(const struct draft *draft) {
  return (size_t)INPUT_COUNT << draft->plane_count;
}

static inline struct step *draft_step(const struct draft *draft, uint32_t state, uint32_t context,
                                      int input) {
  return &draft->steps[state * draft_width(draft) + (size_t)context * INPUT_COUNT + input];
}

// Gives the step for one input, which is a byte or END_OF_INPUT.
typedef struct step step_function(const void *options, uint32_t state, uint32_t context, int input);

// Replaces the table with one of `state_count` states.
bool draft_fill(struct draft *draft, uint32_t state_count, step_function *function,
                const void *options, struct failure *failure);
void draft_add_plane(struct draft *draft, struct plane plane);
void draft_release(struct draft *draft);

// Append to a step's output, which must have room.
void step_write(struct step *step, const char *text);
void step_copy(struct step *step);

// Drops the states that no input reaches, and numbers the rest breadth first.
bool draft_trim(struct draft *draft, struct failure *failure);

// Trims, and merges the states that no input tells apart.
bool draft_minimise(struct draft *draft, struct failure *failure);

// These two take a minimised draft.
uint64_t draft_fingerprint(const struct draft *draft);
struct program *draft_view(const struct draft *draft, enum shape shape, bool strip,
                           struct failure *failure);

static inline bool shape_splits(enum shape shape) {
  return shape == SHAPE_STARTS || shape == SHAPE_SPANS || shape == SHAPE_RECORDS;
}

static inline bool fail_for_memory(struct failure *failure) {
  fail(failure, FAILURE_LIMIT, "out of memory while compiling a format or machine");
  return false;
}
