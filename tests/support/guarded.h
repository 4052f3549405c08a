// Memory that touches an unmapped page, so that one byte too far is a crash.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum guard_side { GUARD_AFTER, GUARD_BEFORE };

// `size` zeroed bytes with the unmapped page right against them on that side.
uint8_t *guarded_allocate(size_t size, enum guard_side side);
void guarded_free(void *memory, size_t size);
