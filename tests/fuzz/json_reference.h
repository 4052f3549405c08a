// JSON read the plain way, by recursive descent. It shares no code with the engines.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A text ends with a NUL. Each of these two gives the end of what starts at `at`, or NULL if it is
// bad.
const char *reference_skip_space(const char *at);
const char *reference_skip_value(const char *at);

// Of a sound string, which starts at its quote. Returns the size of what it writes.
size_t reference_unescape(const char *at, char *to);

// In a sound container, the item behind the bracket or the value that ends at `at`, or NULL.
const char *reference_next_item(const char *at);

// In a sound object, the last value of a key of one letter, or NULL.
const char *reference_find(const char *object, char letter, char *scratch);
