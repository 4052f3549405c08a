// Builds a machine on CSV's grammar. It fails at the first row with a misplaced quote.
#pragma once

#include "kernels/machine/csv/grammar.h"

// Appends a machine's output for one input.
typedef void csv_writer(struct step *step, const struct csv_move *move, int input);

bool csv_machine_build(struct draft *draft, const struct recipe *recipe, csv_writer *writer,
                       struct failure *failure);
