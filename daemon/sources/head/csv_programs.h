// The programs that a CSV head runs. To compile one takes many times as long as a small job, so
// those of the first dialects that the process meets are kept for good.
#pragma once

#include "kernels/machine/compile.h"

enum csv_program {
  CSV_ROWS,    // marks where each row's content starts and ends
  CSV_FIELDS,  // the `csv-fields` machine
};

// Any thread may call these. Giving back NULL does nothing.
struct program *csv_program_borrow(enum csv_program kind, struct dialect dialect,
                                   struct failure *failure);
void csv_program_give_back(struct program *program);
