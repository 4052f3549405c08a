// The powers of five that rounding a decimal number to a float needs.
#pragma once

#include "kernels/program.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { POWER_LEAST = -342, POWER_MOST = 308, POWER_COUNT = POWER_MOST - POWER_LEAST + 1 };

// The first 128 bits of 5^q, from its highest one: rounded up for q from -27 to -1, else down.
struct power_of_five {
  uint64_t high, low;
};

extern const struct power_of_five POWERS_OF_FIVE[POWER_COUNT];

#ifdef __cplusplus
}
#endif
