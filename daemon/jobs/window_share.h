// A user's share of memory for zstd windows, which are far larger than all else that a job holds.
//
// A job asks before its decoder takes one, and waits while its user's other jobs have the share. So
// stalled jobs with large windows hold up only their like.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct job;

// For source_options. Call it without the lock.
bool window_share_take(void *job, uint64_t size);

// With the lock held. It wakes the user's jobs that wait.
void window_share_give_back(struct job *job);
