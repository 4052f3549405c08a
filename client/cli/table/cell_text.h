// A value of an Arrow array, as a person reads it.
#pragma once

#include "client/cli/table/label.h"
#include "client/include/cleave_arrow.h"

// The field has passed arrow_schema_check.
void label_add_cell(struct label *label, const struct ArrowSchema *field,
                    const struct ArrowArray *array, int64_t row);
