// The one lock of the daemon's middle. Only `workers`, `memory` and `pass` can include this.
//
// It guards the turns, the accounts, the pools, the rings and each pass's list of tasks. It is held
// for bookkeeping alone: never across a read, an engine call or a large allocation. A GPU, the
// program cache and the buffers have locks of their own, which are never taken with this one held.
// A function whose name ends in `_locked` is called with it held.
#pragma once

#include "daemon/workers/workers.h"

void workers_lock(struct workers *workers);

// Also wakes a worker, or the loop thread, if there is something for one.
void workers_unlock(struct workers *workers);

// For work that has a turn: whether another worker is free for the same user.
bool work_has_help_locked(const struct work *work);

void completion_post_locked(struct workers *workers, struct completion *completion, unsigned events,
                            unsigned urgency);
