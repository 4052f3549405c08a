// What `json` and `json-array` share: their records are the values at one level of nesting.
//
// The counter is the depth, and any closing bracket matches any opening one. Values are not parsed,
// so a bad one still has its boundaries, as long as its quotes and brackets balance.
#pragma once

#include "kernels/machine/json/lexer.h"

// The step for an input in lexer state `state`, with its events and counter, where the records are
// the values at the input's own level (`at_level`) or it lies deeper, inside one of them.
// The end of the input must be outside strings, and at the level.
struct step json_value_step(enum lexer_state state, bool at_level, int input, bool commas_separate);

// Under `one_line`, takes white space outside strings out of a record's content.
struct step step_for_recipe(struct step step, const struct recipe *recipe, enum lexer_state state,
                            int input);

// The step that fails at the input. A bare record that ended just before it is whole.
struct step step_failing(struct step step, uint8_t reason);
