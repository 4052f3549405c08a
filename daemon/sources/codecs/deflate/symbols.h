// Decodes the literals and matches of a fixed or dynamic block.
#pragma once

#include "daemon/sources/codecs/deflate/block_header.h"

enum {
  // Larger tables are no faster on text, and take longer to fill.
  LITLEN_TABLE_BITS = 11,
  DISTANCE_TABLE_BITS = 9,
  SYMBOLS_OVERRUN = 320,  // a match of 258 bytes in wide copies, and the literals in front of it
};

struct symbol_tables {
  uint32_t litlen[1 << LITLEN_TABLE_BITS];
  uint32_t distance[1 << DISTANCE_TABLE_BITS];
  struct block_codes codes;
  bool uses_bmi2;  // a test may clear it
};

void symbol_tables_init(struct symbol_tables *tables);
void symbol_tables_build(struct symbol_tables *tables, const struct block_codes *codes);

struct symbol_output {
  const uint8_t *first;  // the earliest byte that a match may copy
  uint8_t *next;
  const uint8_t *limit;  // SYMBOLS_OVERRUN more bytes may be written
};

// Decodes whole symbols until the output reaches its limit, which is OK, or the block has ENDED. It
// stops in front of a symbol that is damaged or cut off.
enum inflate_status symbols_decode(const struct symbol_tables *tables, struct bits *bits,
                                   struct symbol_output *output);
