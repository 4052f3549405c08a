// Records of a fixed number of lines.
//
// The counter counts the lines, which keeps the table at three states. But a comment is one only
// where a record would start, and the counter cannot change the state. So with comments, each line
// of a record has states of its own. Plain lines are the smallest case of that.
#include <stdio.h>

#include "kernels/machine/formats/line_ends.h"
#include "kernels/machine/formats/lines.h"

enum phase { AT_START, AFTER_CR, IN_LINE, PHASE_COUNT };

enum { MAX_LINES_IN_STATES = (PROGRAM_MAX_STATES - GAP_STATE_COUNT) / PHASE_COUNT };

// The counter is the number of lines begun. The planes say that it makes whole records, and that
// it will with one more line.
enum context { WHOLE = 1, ONE_SHORT = 2 };

struct options {
  uint32_t count;
  struct token comment;
  bool skip_empty;
};

static const struct step short_record = {.events = EVENT_FAIL};

static enum phase phase_after(int input) {
  if (input == '\n') return AT_START;
  return input == '\r' ? AFTER_CR : IN_LINE;
}

static uint32_t state_of(uint32_t line, enum phase phase) {
  return GAP_STATE_COUNT + line * PHASE_COUNT + phase;
}

static struct step step_by_state(const void *opaque, uint32_t state, uint32_t context, int input) {
  const struct options *options = opaque;
  struct step step = {0};
  uint32_t line = 0;
  enum phase phase = AT_START;
  if (state < GAP_STATE_COUNT) {
    bool starts_comment = lines_comment_starts(options->comment, context, input);
    step = gap_step(state, input, starts_comment, options->skip_empty);
    if (!(step.events & EVENT_START)) return step;
  } else {
    line = (state - GAP_STATE_COUNT) / PHASE_COUNT;
    phase = (state - GAP_STATE_COUNT) % PHASE_COUNT;
  }

  bool last = line == options->count - 1;
  if (input == END_OF_INPUT) {
    return last && phase == IN_LINE ? step_ending_record(step, input) : short_record;
  }
  bool ends_line = is_line_end(input) && !(phase == AFTER_CR && input == '\n');
  if (ends_line && last) return step_ending_record(step, input);
  return step_in_record(step, state_of(line + ends_line, phase_after(input)));
}

static struct step end_by_counter(enum phase phase, uint32_t context) {
  if (!(context & WHOLE)) return short_record;
  if (phase == IN_LINE) return (struct step){.events = EVENTS_UNTERMINATED_END};
  return (struct step){.events = phase == AFTER_CR ? EVENT_END_BEFORE : 0};
}

static struct step step_by_counter(const void *unused, uint32_t phase, uint32_t context,
                                   int input) {
  (void)unused;
  if (input == END_OF_INPUT) return end_by_counter(phase, context);
  struct step step = {0};
  bool last = context & WHOLE;
  if (phase == AFTER_CR && input == '\n') {
    step.events = last ? EVENT_TERMINATOR | EVENT_END_AFTER : EVENT_CONTENT;
    return step;
  }
  if (phase != IN_LINE) {
    if (last) step.events = phase == AFTER_CR ? EVENT_END_BEFORE | EVENT_START : EVENT_START;
    step.counter = COUNTER_UP;
    last = context & ONE_SHORT;
  }
  step = last && is_line_end(input) ? step_ending_record(step, input) : step_in_record(step, 0);
  step.next = phase_after(input);
  return step;
}

bool lines_by_count_build(struct draft *draft, const struct recipe *recipe, uint32_t count,
                          struct failure *failure) {
  // A record of several lines has a line end in its content, so it is never empty.
  struct options options = {
      .count = count,
      .comment = recipe->dialect.comment,
      .skip_empty = count == 1 && recipe_skips_empty(recipe, false),
  };
  if (count > 1) {
    draft->line_group_size = count;
    struct reason *reason = &draft->reasons[short_record.reason];
    reason->names_record = true;
    snprintf(reason->text, sizeof reason->text, "the last record has fewer than %u lines", count);
    snprintf(reason->advice, sizeof reason->advice,
             "the input may be cut short, or an earlier record may have another number of lines");
  }
  if (count > 1 && options.comment.size == 0) {
    draft_add_plane(draft, (struct plane){PLANE_COUNTER, 0, 0, count});
    draft_add_plane(draft, (struct plane){PLANE_COUNTER, count - 1, count - 1, count});
    return draft_fill(draft, PHASE_COUNT, step_by_counter, NULL, failure);
  }
  if (count > MAX_LINES_IN_STATES) {
    return fail(failure, FAILURE_USAGE, "with --comment, --lines-per-record can be at most %d",
                MAX_LINES_IN_STATES);
  }
  return draft_fill(draft, state_of(count, AT_START), step_by_state, &options, failure);
}
