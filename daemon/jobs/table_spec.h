// The options of a table job.
#pragma once

#include "daemon/jobs/spec.h"

// Finishes a spec whose source is set. For any other job, it refuses these options.
bool table_spec_take(const struct options *options, struct spec *spec, struct failure *failure);
