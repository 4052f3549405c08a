// Two seeded machines, as machine files and as references. Each has 16 classes of 16 bytes, and a
// quarter of its rules copy their byte.
#pragma once

#include "tests/bench/reference.h"

// 64 states with random moves, so paths from different states soon merge.
char *merging_machine_text(void);
extern const struct reference MERGING_MACHINE;

// 256 states that each byte permutes, so paths never merge.
char *permuting_machine_text(void);
extern const struct reference PERMUTING_MACHINE;
