// Compiles the checks that a split's format lists.
#include "kernels/machine/checks/checks.h"

const char *fault_name(uint32_t fault) {
  static const char *const names[] = {
      [FAULT_UTF8] = "utf8",   [FAULT_SYNTAX] = "syntax", [FAULT_TRUNCATED] = "truncated",
      [FAULT_DEPTH] = "depth", [FAULT_FIELDS] = "fields", [FAULT_QUOTE] = "quote",
      [FAULT_TYPE] = "type",
  };
  return fault < sizeof names / sizeof *names ? names[fault] : NULL;
}

// NULL past the last one.
static check_builder *check_at(const struct recipe *split, uint32_t index) {
  const struct entry *entry = split->format ? format_find(split->format) : NULL;
  if (!entry) return index == 0 ? check_utf8 : NULL;
  return index < MAX_CHECKS ? definition_of(entry)->checks[index] : NULL;
}

uint32_t checks_needed(const struct recipe *split) {
  uint32_t count = 0;
  while (check_at(split, count)) count++;
  return count;
}

struct program *check_compile(const struct recipe *split, uint32_t index, uint32_t fields,
                              struct failure *failure) {
  check_builder *build = check_at(split, index);
  if (!build || split->builtin) {
    fail(failure, FAILURE_USAGE, "only the records of a split can be checked");
    return NULL;
  }
  struct draft splitter = {0};
  struct draft draft = {0};
  struct check_request request = {.recipe = split, .split = &splitter, .fields = fields};
  struct program *program = NULL;
  if (recipe_build(split, true, &splitter, failure) && build(&draft, &request, failure) &&
      draft_minimise(&draft, failure)) {
    program = draft_view(&draft, SHAPE_BYTES_AND_INDEXES, false, failure);
  }
  draft_release(&splitter);
  draft_release(&draft);
  return program;
}
