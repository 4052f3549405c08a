// Generated JSON, and damage to it.
#pragma once

#include "tests/unit/machine/harness.h"

void input_add(struct input *input, const char *string);

// One valid value, with no LF.
void input_add_json(struct input *input, struct random *random);

// Arrays with some objects among them, `depth` in all, around a number.
void input_add_nest(struct input *input, struct random *random, int depth);

// Up to four values, with `between` between them.
struct input input_of_values(struct random *random, const char *before, const char *between,
                             const char *after);

// Changes, adds or drops up to three bytes, or cuts the input short, or leaves it whole.
void input_damage(struct input *input, struct random *random);
