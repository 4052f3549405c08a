// Takes numbers, bytes and whole protobuf messages from a fuzzer's input. When the input runs out
// it gives zeros.
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition)                                            \
  do {                                                                \
    if (!(condition)) {                                               \
      fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
      abort();                                                        \
    }                                                                 \
  } while (0)

struct draw {
  const uint8_t *data;
  size_t size;
};

uint8_t draw_byte(struct draw *draw);

// Mostly small, and otherwise next to a power of two.
uint64_t draw_number(struct draw *draw);

// Up to 255 bytes.
struct draw draw_bytes(struct draw *draw);

enum { DRAWN_MESSAGE_ROOM = 16 << 10 };

// Writes a well-formed message of this type, with any of its fields, and returns its size. Blind
// changes to packed bytes seldom get past the unpacking.
size_t draw_message(struct draw *draw, const ProtobufCMessageDescriptor *type, uint8_t *out);
