// Gives back memory that has stood idle. The loop thread calls these, and workers do the freeing.
#pragma once

#include "daemon/jobs/scheduler.h"

// Once a second: moves the scheduler's clock, and frees idle pages and lanes.
void reclaim_tick(struct scheduler *scheduler);

// Takes the idle segments out of a tenant's ring, for the caller to announce and then to free.
struct segment *reclaim_ring(struct tenant *tenant);
void reclaim_segments(struct scheduler *scheduler, struct segment *list);
