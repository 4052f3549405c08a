// The `delimited` format: a record runs through a delimiter of any bytes.
//
// Where every occurrence of the delimiter counts, a byte's place in one is plain from the bytes
// around it. Only leftmost matches of a delimiter that can overlap itself, such as "::", need the
// state to count off a match.
#include "kernels/machine/checks/checks.h"
#include "kernels/machine/notation.h"

// A byte's place in a delimiter, and the context that the COVERS and ENDS planes give.
enum place { COVERED = 1, LAST = 2 };

// Where the last byte was. SKIPPING is inside the delimiter of an empty record that is skipped.
enum phase { BETWEEN, IN_CONTENT, TERMINATING, SKIPPING, PHASE_COUNT };

struct options {
  struct text delimiter;
  bool skip_empty;
};

// The meaning of the format. `next` is a phase.
static struct step step_for_place(const struct options *options, enum phase phase, uint32_t place,
                                  int input) {
  if (input == END_OF_INPUT) {
    return (struct step){.events = phase == IN_CONTENT ? EVENTS_UNTERMINATED_END : 0};
  }
  uint8_t start = phase == BETWEEN ? EVENT_START : 0;
  if (!place) return (struct step){.next = IN_CONTENT, .events = start | EVENT_CONTENT};
  if (phase == SKIPPING || (phase == BETWEEN && options->skip_empty)) {
    return (struct step){.next = place & LAST ? BETWEEN : SKIPPING};
  }
  struct step step = {.next = TERMINATING, .events = start | EVENT_TERMINATOR};
  if (phase != TERMINATING) step.events |= EVENT_CONTENT_END;
  if (place & LAST) {
    step.events |= EVENT_END_AFTER;
    step.next = BETWEEN;
  }
  return step;
}

static struct step step_by_byte(const void *opaque, uint32_t state, uint32_t context, int input) {
  (void)context;
  const struct options *options = opaque;
  uint32_t place = input == options->delimiter.data[0] ? COVERED | LAST : 0;
  return step_for_place(options, state, place, input);
}

static struct step step_by_planes(const void *options, uint32_t state, uint32_t place, int input) {
  return step_for_place(options, state, place, input);
}

// For leftmost matches. After BETWEEN and IN_CONTENT come two chains of states, TERMINATING and
// SKIPPING, each with one state for every byte of the delimiter but its first.
static struct step step_by_chains(const void *opaque, uint32_t state, uint32_t starts, int input) {
  const struct options *options = opaque;
  uint32_t links = (uint32_t)options->delimiter.size - 1;
  if (state < TERMINATING) {
    struct step step = step_for_place(options, state, starts ? COVERED : 0, input);
    if (step.next == SKIPPING) step.next = (uint16_t)(TERMINATING + links);
    return step;
  }
  uint32_t link = state - TERMINATING;
  bool last = link % links == links - 1;
  struct step step =
      step_for_place(options, TERMINATING + link / links, last ? COVERED | LAST : COVERED, input);
  if (!last) step.next = (uint16_t)(state + 1);
  return step;
}

// For when two chains are too many states. There is one, and the counter, which is above 0 while a
// record has content, says which of the two it stands for.
static struct step step_by_counter(const void *opaque, uint32_t state, uint32_t context,
                                   int input) {
  const struct options *options = opaque;
  uint32_t links = (uint32_t)options->delimiter.size - 1;
  bool skipping = state >= TERMINATING && !(context & 2);
  struct step step = step_by_chains(options, state + (skipping ? links : 0), context & 1, input);
  if (input == END_OF_INPUT) return step;
  if (step.next >= TERMINATING + links) step.next -= links;
  if (step.next == BETWEEN) step.counter = COUNTER_RESET;
  if (step.events & EVENT_START) step.counter = COUNTER_UP;
  return step;
}

static bool overlaps_itself(struct text delimiter) {
  for (size_t shift = 1; shift < delimiter.size; shift++) {
    if (memcmp(delimiter.data, delimiter.data + shift, delimiter.size - shift) == 0) return true;
  }
  return false;
}

static bool leftmost_build(struct draft *draft, const struct options *options,
                           struct failure *failure) {
  uint32_t links = (uint32_t)options->delimiter.size - 1;
  uint32_t state_count = TERMINATING + (options->skip_empty ? 2 * links : links);
  draft_add_plane(draft, (struct plane){.kind = PLANE_DELIMITER_STARTS});
  if (state_count <= PROGRAM_MAX_STATES) {
    return draft_fill(draft, state_count, step_by_chains, options, failure);
  }
  draft_add_plane(draft, (struct plane){.kind = PLANE_COUNTER, .low = 1, .high = INT64_MAX});
  return draft_fill(draft, TERMINATING + links, step_by_counter, options, failure);
}

static bool delimited_build(struct draft *draft, const struct recipe *recipe,
                            struct failure *failure) {
  struct options options = {
      .delimiter = recipe->delimiter.data ? recipe->delimiter : text_of("\n"),
      .skip_empty = recipe_skips_empty(recipe, false),
  };
  if (options.delimiter.size < 1 || options.delimiter.size > PROGRAM_MAX_DELIMITER) {
    return fail(failure, FAILURE_USAGE, "--delimiter must have 1 to %d bytes, but has %zu",
                PROGRAM_MAX_DELIMITER, options.delimiter.size);
  }
  draft->delimiter = options.delimiter;
  bool overlaps = overlaps_itself(options.delimiter);
  if (overlaps && !recipe->overlapping) return leftmost_build(draft, &options, failure);

  draft->is_literal = !overlaps && !options.skip_empty;
  draft->literal =
      (struct literal){.between = BETWEEN, .in_content = IN_CONTENT, .in_delimiter = TERMINATING};
  if (options.delimiter.size == 1) {
    return draft_fill(draft, PHASE_COUNT, step_by_byte, &options, failure);
  }
  draft_add_plane(draft, (struct plane){.kind = PLANE_DELIMITER_COVERS});
  draft_add_plane(draft, (struct plane){.kind = PLANE_DELIMITER_ENDS});
  return draft_fill(draft, PHASE_COUNT, step_by_planes, &options, failure);
}

const struct definition format_delimited = {
    .entry = {"delimited", "records that end with a delimiter of any bytes",
              TRAIT_EMPTY | TRAIT_DELIMITER},
    .build = delimited_build,
    .checks = {check_delimited_utf8},
};
