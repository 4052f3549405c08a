// The ways in which the `lines` format groups lines, one file each.
#pragma once

#include "kernels/machine/definition.h"
#include "kernels/machine/formats/line_ends.h"

// A comment of several bytes has the draft's first plane, which says that it starts here.
static inline bool lines_comment_starts(struct token comment, uint32_t context, int input) {
  return token_starts(comment, input, context & 1);
}

// The context without that plane.
static inline uint32_t lines_own_context(struct token comment, uint32_t context) {
  return context >> (comment.size > 1);
}

// So many lines to a record; 1 for plain lines.
bool lines_by_count_build(struct draft *draft, const struct recipe *recipe, uint32_t count,
                          struct failure *failure);

// By the recipe's `starts_with` or `ends_with`.
bool lines_by_pattern_build(struct draft *draft, const struct recipe *recipe,
                            struct failure *failure);
