// BGZF files for the benchmark, made and read on all cores.
#pragma once

#include "tests/bench/input.h"

// Inflates every member of such a file and drops the result, as fast as libdeflate goes on all
// cores. Returns how many bytes came out with the right checksum.
size_t bgzf_inflate_all(const struct input *packed);

// Opens `packed` as input_open_file does.
bool bgzf_pack(const struct input *input, const char *directory, struct input *packed,
               struct failure *failure);
