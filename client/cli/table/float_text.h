// Floats in the fewest digits that read back as the same value, laid out as Python does it.
#pragma once

#include "client/cli/table/label.h"

// `bits` is 32 or 64: the width that the value came from.
void label_add_float(struct label *label, double value, int bits);
