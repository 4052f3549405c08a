// Reads the values of flags. Each returns false for text that is not such a value.
#pragma once

#include "client/include/cleave.h"

bool number_parse(const char *text, uint64_t *number);

// A number, with K, M, G or T for a power of 1024.
bool size_parse(const char *text, uint64_t *size);

// A number of seconds, or one with ms, s, m or h.
bool duration_parse(const char *text, uint64_t *milliseconds);

// FIRST:SECOND, two sizes. With no SECOND, that is CLEAVE_TO_END.
bool pair_parse(const char *text, uint64_t *first, uint64_t *second);

// Undoes escapes in place. Text with a bad one is left as it was.
bool bytes_parse(char *text, struct cleave_bytes *bytes);
