// Takes in the batches of a table that is kept whole, while the copier's threads copy earlier ones.
#pragma once

#include "client/include/cleave_table.h"

// As table_reader_keep, but it takes over the batch. It returns when all copies are done or the
// next call is due, so the caller never waits for the daemon while the daemon waits for a slot.
enum cleave_table_step whole_table_add(const struct cleave_batch *batch,
                                       struct cleave_error *error);
