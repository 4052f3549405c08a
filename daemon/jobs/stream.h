// Output as a stream of batches. An emit that fills its slot goes on in another.
#pragma once

#include "daemon/jobs/task.h"

enum task_state stream_task(struct stint *stint);

// A batch of its own for a scrap, on the heap and not yet in the job's share.
struct slot *stream_scrap(const struct job *job, const struct scrap *scrap,
                          struct failure *failure);
