// Numbers as the flags of every program take them. Each function returns false for other text.
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool number_parse(const char *text, uint64_t *number);

// A number, with K, M, G or T for a power of 1024.
bool size_parse(const char *text, uint64_t *size);

// A number of seconds, or one with ms, s, m or h.
bool duration_parse(const char *text, uint64_t *milliseconds);

// FIRST:SECOND, two sizes. With no SECOND, that is UINT64_MAX.
bool pair_parse(const char *text, uint64_t *first, uint64_t *second);
