// Keeps 32-bit marks from wrapping.
#pragma once

#include "kernels/engine.h"

// Lowers `*end` to the first byte that would make a mark above INT32_MAX in `output`, if any does.
bool narrow_span(struct lane *lane, const struct prepared *prepared, struct carry carry,
                 const struct output *output, uint64_t *end, struct failure *failure);
