// Holds one engine against the scalar interpreter, on one program and one random input.
#pragma once

#include "tests/unit/engine/rig.h"
#include "tests/unit/engine/sample.h"

// Draws the chunk, its position, alignment and span, and checks every call that an engine has.
// `name` goes into a failure's message.
void trial_run(const struct rig *rig, const struct sample *sample, const struct prepared *prepared,
               struct random *random, size_t size, const char *name);
