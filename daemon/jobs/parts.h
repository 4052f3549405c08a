// Parts: of a job's record starts, the first at or after each multiple of the part size.
#pragma once

#include "daemon/jobs/batch.h"

// Keeps the batch's first start, and each that has passed a multiple since the one before it.
void parts_thin(struct batch *batch, const struct batcher *batcher);

// Drops that first start if it belongs to a part that an earlier batch began.
void parts_join(struct batch *batch, struct batcher *batcher);
