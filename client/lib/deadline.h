// Ends the jobs whose deadline has passed, where the daemon does not.
//
// The daemon keeps each deadline too, and only it knows whether a job ended in time: the replies
// of one that did may lie unread for long. So the client steps in only once the deadline is over
// and the daemon has then been silent for a while.
#pragma once

#include "client/lib/client.h"

enum { DEADLINE_GRACE_MS = 250 };

// Times are those of clock_now_ns, and 0 stands for never.
int64_t deadline_in(uint64_t ms);

void deadline_set(struct cleave_job *job, int64_t deadline_ns);
void deadline_clear(struct cleave_job *job);

// When a job is next given up, unless the daemon speaks before.
int64_t deadlines_due(const struct cleave_client *client);

// Gives up the jobs that were due at `now_ns`. The socket must have been read since then.
void deadlines_expire(struct cleave_client *client, int64_t now_ns);
