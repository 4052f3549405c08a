// The ways in which the `lines` format groups lines, one file each.
#pragma once

#include "kernels/machine/definition.h"

// So many lines to a record; 1 for plain lines.
bool lines_by_count_build(struct draft *draft, const struct recipe *recipe, uint32_t count,
                          struct failure *failure);

// By the recipe's `starts_with` or `ends_with`.
bool lines_by_pattern_build(struct draft *draft, const struct recipe *recipe,
                            struct failure *failure);
