// Opens a job's input as a source: a file, inline data, a feed or a buffer. For workers.
#pragma once

#include "daemon/jobs/state.h"

// Opens job->source. A count-first job does so twice, and gets the same bytes.
bool input_open(struct job *job, struct failure *failure);

// Closes the source, and with input_release the client's file too.
void input_close(struct job *job);
void input_release(struct job *job);
