// Bytes as flags take them, with escapes.
#pragma once

#include "client/include/cleave.h"

// Undoes escapes in place. Text with a bad one is left as it was.
bool bytes_parse(char *text, struct cleave_bytes *bytes);
