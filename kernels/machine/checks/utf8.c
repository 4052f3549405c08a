// Checks that the content of each record is UTF-8.
//
// After a fault it stays silent up to the next boundary, a byte that may end a record. Taking an
// ASCII byte for a boundary where it is none costs no more than a second fault in a bad record, so
// most splits need no context here. A delimiter that has other bytes must be followed exactly.
#include "kernels/machine/checks/utf8.h"

#include "kernels/machine/checks/checks.h"
#include "kernels/machine/notation.h"

enum { FIRST_LINK = UTF8_INVALID + 1 };
enum { MAX_CHAINED_DELIMITER = PROGRAM_MAX_STATES - FIRST_LINK + 1 };

enum utf8_state utf8_next(enum utf8_state state, int byte) {
  static const struct {
    enum utf8_state from;
    uint8_t low, high;
    enum utf8_state to;
  } moves[] = {
      {UTF8_WHOLE, 0x00, 0x7f, UTF8_WHOLE},     {UTF8_WHOLE, 0xc2, 0xdf, UTF8_TAIL_1},
      {UTF8_WHOLE, 0xe0, 0xe0, UTF8_AFTER_E0},  {UTF8_WHOLE, 0xe1, 0xec, UTF8_TAIL_2},
      {UTF8_WHOLE, 0xed, 0xed, UTF8_AFTER_ED},  {UTF8_WHOLE, 0xee, 0xef, UTF8_TAIL_2},
      {UTF8_WHOLE, 0xf0, 0xf0, UTF8_AFTER_F0},  {UTF8_WHOLE, 0xf1, 0xf3, UTF8_TAIL_3},
      {UTF8_WHOLE, 0xf4, 0xf4, UTF8_AFTER_F4},  {UTF8_TAIL_1, 0x80, 0xbf, UTF8_WHOLE},
      {UTF8_TAIL_2, 0x80, 0xbf, UTF8_TAIL_1},   {UTF8_TAIL_3, 0x80, 0xbf, UTF8_TAIL_2},
      {UTF8_AFTER_E0, 0xa0, 0xbf, UTF8_TAIL_1}, {UTF8_AFTER_ED, 0x80, 0x9f, UTF8_TAIL_1},
      {UTF8_AFTER_F0, 0x90, 0xbf, UTF8_TAIL_2}, {UTF8_AFTER_F4, 0x80, 0x8f, UTF8_TAIL_2},
  };
  for (size_t i = 0; i < sizeof moves / sizeof *moves; i++) {
    if (moves[i].from == state && moves[i].low <= byte && byte <= moves[i].high) return moves[i].to;
  }
  return UTF8_INVALID;
}

static struct step utf8_step(uint32_t state, bool boundary, int input) {
  boundary = boundary || input == END_OF_INPUT;
  uint32_t next = boundary ? UTF8_WHOLE : utf8_next(state, input);
  if (state == UTF8_INVALID) return check_step(next, 0);
  if (state == UTF8_WHOLE) return check_step(next, next == UTF8_INVALID ? FAULT_UTF8 : 0);
  return check_step(next, boundary || next == UTF8_INVALID ? FAULT_UTF8 | FAULT_BEFORE : 0);
}

static struct step step_by_byte(const void *boundaries, uint32_t state, uint32_t context,
                                int input) {
  (void)context;
  return utf8_step(state, input != END_OF_INPUT && byte_set_has(boundaries, (uint8_t)input), input);
}

static struct step step_by_plane(const void *unused, uint32_t state, uint32_t covered, int input) {
  (void)unused;
  return utf8_step(state, covered, input);
}

// For leftmost matches of a delimiter that can overlap itself: a chain of states counts one off.
static struct step step_by_chain(const void *state_count, uint32_t state, uint32_t starts,
                                 int input) {
  if (state >= FIRST_LINK) return check_step((state + 1) % *(const uint32_t *)state_count, 0);
  struct step step = utf8_step(state, starts, input);
  if (starts) step.next = FIRST_LINK;
  return step;
}

static bool check_around_delimiter(struct draft *draft, const struct draft *split,
                                   struct failure *failure) {
  draft->delimiter = split->delimiter;
  draft_add_plane(draft, split->planes[0]);
  if (split->planes[0].kind == PLANE_DELIMITER_COVERS) {
    return draft_fill(draft, FIRST_LINK, step_by_plane, NULL, failure);
  }
  if (split->delimiter.size > MAX_CHAINED_DELIMITER) {
    return fail(failure, FAILURE_USAGE,
                "in a check, a --delimiter that is not ASCII and can overlap itself can have at "
                "most %d bytes",
                MAX_CHAINED_DELIMITER);
  }
  uint32_t state_count = FIRST_LINK + (uint32_t)split->delimiter.size - 1;
  return draft_fill(draft, state_count, step_by_chain, &state_count, failure);
}

static bool is_ascii(struct text text) {
  for (size_t i = 0; i < text.size; i++) {
    if (text.data[i] >= 0x80) return false;
  }
  return true;
}

// The bytes that end a record in some state. Only a machine file can have one past ASCII.
static bool find_boundaries(const struct draft *split, struct byte_set *boundaries,
                            struct failure *failure) {
  for (size_t i = 0; i < split->state_count * draft_width(split); i++) {
    int input = (int)(i % INPUT_COUNT);
    if (input == END_OF_INPUT || !(split->steps[i].events & (EVENT_TERMINATOR | EVENT_END_AFTER))) {
      continue;
    }
    if (input >= 0x80) {
      return fail(failure, FAILURE_USAGE,
                  "in a check, a machine can cut only at ASCII bytes, but this one cuts at \"%s\"",
                  byte_show((uint8_t)input, "").text);
    }
    byte_set_add(boundaries, input, input);
  }
  return true;
}

bool check_utf8(struct draft *draft, const struct check_request *request, struct failure *failure) {
  struct byte_set boundaries = {0};
  return find_boundaries(request->split, &boundaries, failure) &&
         draft_fill(draft, FIRST_LINK, step_by_byte, &boundaries, failure);
}

bool check_delimited_utf8(struct draft *draft, const struct check_request *request,
                          struct failure *failure) {
  struct text delimiter = request->split->delimiter;
  if (delimiter.size > 1 && !is_ascii(delimiter)) {
    return check_around_delimiter(draft, request->split, failure);
  }
  struct byte_set boundaries = {0};
  uint8_t last = delimiter.data[delimiter.size - 1];
  byte_set_add(&boundaries, last, last);
  return draft_fill(draft, FIRST_LINK, step_by_byte, &boundaries, failure);
}
