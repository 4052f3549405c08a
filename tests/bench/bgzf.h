// Compresses an input to a BGZF file, on all cores.
#pragma once

#include "tests/bench/input.h"

// Opens `packed` as input_open_file does.
bool bgzf_pack(const struct input *input, const char *directory, struct input *packed,
               struct failure *failure);
