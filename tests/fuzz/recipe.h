// What the fuzzers of machine files and patterns share.
#pragma once

#include "kernels/machine/compile.h"
#include "tests/fuzz/draw.h"

// The recipe must either be refused in one line, or give a program on which the CPU engine and the
// scalar interpreter agree for `input`. Returns whether it gave one.
bool recipe_try(const struct recipe *recipe, struct draw input);
