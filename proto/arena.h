// Unpacks messages into bounded, zeroed memory, one at a time.
//
// protobuf-c allocates for each field, known or not, so a message can ask for many times its size.
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stddef.h>
#include <stdint.h>

// Start from all zeros. The members are private.
struct arena {
  struct arena_block *newest;
  size_t allowance;  // what the present message may still take
};

// Returns NULL for bytes that are no such message, or that need 1 MiB more than their own size.
// The message lasts until the arena's next call. Each `bytes` field has a NUL after its end.
void *arena_unpack(struct arena *arena, const ProtobufCMessageDescriptor *descriptor,
                   const uint8_t *bytes, size_t size);

// Frees all but one small block, which serves the next ordinary message with no allocation.
void arena_reset(struct arena *arena);

void arena_destroy(struct arena *arena);
