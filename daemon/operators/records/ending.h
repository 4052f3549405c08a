// What a record needs at its end, so that another may follow it in a file.
#pragma once

#include "kernels/machine/compile.h"

enum { MOST_ENDING_SIZE = PROGRAM_MAX_DELIMITER };

// JSON values have no terminator, and may span lines.
bool records_are_bare(const struct recipe *recipe);

// Writes the terminator if the record lacks it, and returns how many bytes that was.
size_t record_write_ending(const struct recipe *recipe, struct text record, uint8_t *to);
