// The patterns of --starts-with and --ends-with: alternatives, each a fixed run of byte sets.
#pragma once

#include "kernels/machine/compile.h"

enum { PATTERN_MAX_LENGTH = 250, PATTERN_MAX_ALTERNATIVES = 64 };

// Appends one run for each alternative of `text`. If `prefix` is NULL the run has `begins_line`;
// else it is the prefix's sets and then the alternative's. Errors name `flag`.
bool pattern_parse(struct pattern *pattern, const char *flag, struct text text,
                   const struct byte_set *prefix, uint32_t prefix_length, struct failure *failure);

// Appends `run`, whose `first` is ignored, with a copy of its sets.
bool pattern_add_run(struct pattern *pattern, struct pattern_run run, const struct byte_set *sets,
                     struct failure *failure);
