// The part of a spec that says what runs: a format, a built-in machine or a machine file.
#pragma once

#include "daemon/jobs/spec.h"

// Names it in spec->recipe, and gives its entry. NULL if an option does not go with it.
const struct entry *subject_choose(const struct options *options, const struct settings *settings,
                                   struct spec *spec, struct failure *failure);
