// Machine files, as drafts.
#pragma once

#include "kernels/machine/draft.h"

// How a rule's `cut` shows in its step.
enum { EVENT_CUT = EVENT_END_AFTER };

// Gives the draft the file's states, by their names. Errors give the line and the cause.
bool machine_file_parse(struct draft *draft, struct text file, bool may_cut,
                        struct failure *failure);

// Turns a parsed machine into a format whose records end at its cuts.
bool machine_split_build(struct draft *draft, struct failure *failure);
