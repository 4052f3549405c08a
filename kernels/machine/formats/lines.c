// The `lines` format: a record is a line, or a group of them.
#include "kernels/machine/formats/lines.h"

#include "kernels/machine/checks/checks.h"
#include "kernels/machine/formats/line_ends.h"

static bool lines_build(struct draft *draft, const struct recipe *recipe, struct failure *failure) {
  uint32_t count = recipe->lines_per_record;
  int patterns = (recipe->starts_with.data != NULL) + (recipe->ends_with.data != NULL);
  if (patterns + (count != 0) > 1) {
    return fail(failure, FAILURE_USAGE,
                "give only one of --lines-per-record, --starts-with and --ends-with");
  }
  const struct token *comment = &recipe->dialect.comment;
  if (!check_no_line_end("--comment", *comment, failure)) return false;
  if (comment->size > 1) {
    draft->delimiter = (struct text){comment->bytes, comment->size};
    draft_add_plane(draft, (struct plane){.kind = PLANE_DELIMITER_STARTS});
  }
  if (patterns) return lines_by_pattern_build(draft, recipe, failure);
  return lines_by_count_build(draft, recipe, count ? count : 1, failure);
}

const struct definition format_lines = {
    .entry = {"lines", "lines that end with LF, CRLF or CR, alone or in groups",
              TRAIT_TEXT | TRAIT_EMPTY | TRAIT_LINE_GROUPS | TRAIT_COMMENT | TRAIT_SKIP_LINES |
                  TRAIT_LONE_CR},
    .build = lines_build,
    .checks = {check_utf8},
};
