// Output into a client's buffers. Each chunk is counted, learns its place from the chunks before
// it, and is then written there.
#pragma once

#include "daemon/jobs/task.h"

enum task_state place_task(struct stint *stint);

// Writes a scrap at `place`, and moves that on. `lane` is the GPU lane that is held, or NULL.
bool place_scrap(const struct job *job, struct lane *lane, const struct scrap *scrap,
                 struct amount *place, struct failure *failure);

// Checks that the job's buffers suit its result.
bool place_check_supply(const struct job *job, struct failure *failure);

bool fail_input_changed(struct failure *failure);
