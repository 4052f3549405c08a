// A table of JSON Lines as one gzip member, packed on all cores.
#pragma once

#include "tests/bench/input.h"
#include "tests/bench/table_input.h"

// Opens `packed` as input_open_file does. The table's pieces must all be distinct.
bool gzip_pack(const struct table_input *table, const char *directory, struct input *packed,
               struct failure *failure);

// Inflates it with zlib and drops the result. Returns its size, or 0 if it is damaged.
size_t gzip_inflate_with_zlib(const struct input *packed);
