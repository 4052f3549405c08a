// Records that start, or end, with a line that matches a pattern.
//
// A record's terminator is its last line end, and that must be known at the line end's first byte.
// So on a line end the plane says that the record ends here: the input ends, or the next line
// matches --starts-with. On any other byte it says that a line matches --ends-with from here.
#include "kernels/machine/formats/line_ends.h"
#include "kernels/machine/formats/lines.h"
#include "kernels/machine/pattern.h"

enum state { IN_RECORD = GAP_STATE_COUNT, IN_LAST_LINE, STATE_COUNT };

static struct step pattern_step(const void *opaque, uint32_t state, uint32_t context, int input) {
  const struct recipe *recipe = opaque;
  struct token comment = recipe->dialect.comment;
  bool matches = lines_own_context(comment, context);
  struct step step = {0};
  if (state < GAP_STATE_COUNT) {
    // A blank line is an empty record only if the record ends with it.
    bool skip = matches && recipe_skips_empty(recipe, false);
    step = gap_step(state, input, lines_comment_starts(comment, context, input), skip);
    if (!(step.events & EVENT_START)) return step;
  }
  bool last = matches || state == IN_LAST_LINE;
  if (input == END_OF_INPUT || (last && is_line_end(input))) return step_ending_record(step, input);
  return step_in_record(step, last && recipe->ends_with.data ? IN_LAST_LINE : IN_RECORD);
}

bool lines_by_pattern_build(struct draft *draft, const struct recipe *recipe,
                            struct failure *failure) {
  static const struct {
    uint16_t length;
    struct byte_set sets[2];
  } line_ends[] = {
      {1, {{{1U << '\r' | 1U << '\n'}}}},
      {2, {{{1U << '\r'}}, {{1U << '\n'}}}},
  };

  struct pattern *pattern = &draft->pattern;
  if (recipe->ends_with.data &&
      !pattern_parse(pattern, "--ends-with", recipe->ends_with, NULL, 0, failure)) {
    return false;
  }
  for (size_t i = 0; i < sizeof line_ends / sizeof *line_ends; i++) {
    if (recipe->starts_with.data &&
        !pattern_parse(pattern, "--starts-with", recipe->starts_with, line_ends[i].sets,
                       line_ends[i].length, failure)) {
      return false;
    }
    struct pattern_run at_the_end = {.length = line_ends[i].length, .ends_input = true};
    if (!pattern_add_run(pattern, at_the_end, line_ends[i].sets, failure)) return false;
  }
  draft_add_plane(draft, (struct plane){.kind = PLANE_PATTERN});
  return draft_fill(draft, STATE_COUNT, pattern_step, recipe, failure);
}
