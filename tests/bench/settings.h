// The benchmark's flags.
#pragma once

#include "tests/bench/bench.h"

// Ends the program on bad usage, and after --help.
struct settings settings_parse(int count, char **arguments);
