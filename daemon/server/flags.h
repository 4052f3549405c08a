// The daemon's command line. One table has each flag's name, meaning, bounds and default.
#pragma once

#include <stdio.h>

#include "daemon/base/settings.h"
#include "kernels/failure.h"

enum flags_verdict { FLAGS_SERVE, FLAGS_HELP, FLAGS_VERSION, FLAGS_BAD };

enum flags_verdict flags_parse(int argc, char **argv, struct settings *settings,
                               struct failure *failure);
void flags_print_help(FILE *out);

// Writes a size as a flag takes it, with the largest of K, M and G that divides it.
const char *size_format(uint64_t size, char text[static 24]);
