// Picks a job's engine, and readies its programs and buffers for it.
#pragma once

#include "daemon/jobs/state.h"

// Sets job->gpu. It runs again when a count-first job learns where its output goes.
bool engine_choose(struct job *job, struct failure *failure);
