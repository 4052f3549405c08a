// Splits text into arguments, as systemd does with $VARIABLE in a command line.
#pragma once

#include <stdbool.h>

// White space parts words, unless it is inside '' or "". Nothing is expanded. The words are
// written over the text, and `words` must have room for one in every two bytes, and a NULL.
// Returns false if a quote is left open.
bool words_split(char *text, char **words);
