#include "daemon/sources/codecs/deflate/block_header.h"

// The precode is the code in which a dynamic block writes the lengths of its two other codes.
enum { PRECODE_SYMBOLS = 19, PRECODE_BITS = 7, REPEAT_LAST = 16, FEW_ZEROS = 17 };

static enum inflate_status read_stored_size(struct block_header *header, struct bits *bits) {
  bits_align(bits);
  header->stored_size = bits_take(bits, 16);
  return (header->stored_size ^ bits_take(bits, 16)) == 0xffff ? INFLATE_OK
                                                               : INFLATE_BAD_STORED_SIZE;
}

static uint32_t precode_entry(struct codeword codeword) {
  return codeword.symbol << 8 | codeword.length;
}

static enum inflate_status read_precode(struct bits *bits, unsigned count, uint32_t *table) {
  static const uint8_t order[PRECODE_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                 11, 4,  12, 3, 13, 2, 14, 1, 15};
  uint8_t lengths[PRECODE_SYMBOLS] = {0};
  for (unsigned i = 0; i < count; i++) lengths[order[i]] = (uint8_t)bits_take(bits, 3);
  struct huffman code;
  enum huffman_shape shape = huffman_build(&code, lengths, PRECODE_SYMBOLS);
  if (shape == HUFFMAN_SINGLE || shape == HUFFMAN_INVALID) return INFLATE_BAD_PRECODE;
  huffman_fill_table(&code, precode_entry, PRECODE_BITS, table);
  return INFLATE_OK;
}

static unsigned read_precode_symbol(struct bits *bits, const uint32_t *table) {
  uint32_t entry = table[low_bits(bits_peek(bits), PRECODE_BITS)];
  // With an empty precode zlib reads each bit as a length of 0, and objects only afterwards.
  bits->position += entry ? (uint8_t)entry : 1;
  return entry >> 8;
}

static unsigned read_repeat_count(struct bits *bits, unsigned symbol) {
  if (symbol == REPEAT_LAST) return 3 + bits_take(bits, 2);
  return symbol == FEW_ZEROS ? 3 + bits_take(bits, 3) : 11 + bits_take(bits, 7);
}

static enum inflate_status read_lengths(struct bits *bits, const uint32_t *precode,
                                        uint8_t *lengths, unsigned count) {
  for (unsigned at = 0; at < count;) {
    unsigned symbol = read_precode_symbol(bits, precode);
    if (symbol < REPEAT_LAST) {
      lengths[at++] = (uint8_t)symbol;
      continue;
    }
    unsigned repeats = read_repeat_count(bits, symbol);
    if (repeats > count - at || (symbol == REPEAT_LAST && at == 0)) return INFLATE_BAD_REPEAT;
    memset(lengths + at, symbol == REPEAT_LAST ? lengths[at - 1] : 0, repeats);
    at += repeats;
  }
  return INFLATE_OK;
}

static enum inflate_status read_codes(struct block_codes *codes, struct bits *bits) {
  unsigned litlens = 257 + bits_take(bits, 5);
  unsigned distances = 1 + bits_take(bits, 5);
  unsigned precodes = 4 + bits_take(bits, 4);
  if (litlens > LITLEN_SYMBOLS || distances > DISTANCE_SYMBOLS) return INFLATE_TOO_MANY_SYMBOLS;

  uint32_t precode[1 << PRECODE_BITS];
  uint8_t lengths[LITLEN_SYMBOLS + DISTANCE_SYMBOLS] = {0};
  enum inflate_status status = read_precode(bits, precodes, precode);
  if (status == INFLATE_OK) status = read_lengths(bits, precode, lengths, litlens + distances);
  if (status != INFLATE_OK) return status;

  if (lengths[END_OF_BLOCK] == 0) return INFLATE_NO_END_OF_BLOCK;
  if (huffman_build(&codes->litlen, lengths, litlens) == HUFFMAN_INVALID) {
    return INFLATE_BAD_LITLEN_CODE;
  }
  if (huffman_build(&codes->distance, lengths + litlens, distances) == HUFFMAN_INVALID) {
    return INFLATE_BAD_DISTANCE_CODE;
  }
  return INFLATE_OK;
}

static enum inflate_status read_header(struct block_header *header, struct bits *bits) {
  header->is_final = bits_take(bits, 1);
  unsigned type = bits_take(bits, 2);
  if (type > BLOCK_DYNAMIC) return INFLATE_BAD_BLOCK_TYPE;
  header->type = type;
  if (type == BLOCK_STORED) return read_stored_size(header, bits);
  return type == BLOCK_DYNAMIC ? read_codes(&header->codes, bits) : INFLATE_OK;
}

enum inflate_status block_header_read(struct block_header *header, struct bits *bits) {
  struct bits ahead = *bits;
  enum inflate_status status = read_header(header, &ahead);
  if (bits_overran(&ahead)) return INFLATE_NEEDS_INPUT;
  if (status == INFLATE_OK) *bits = ahead;
  return status;
}

void block_codes_fixed(struct block_codes *codes) {
  uint8_t lengths[HUFFMAN_MOST_SYMBOLS];
  memset(lengths, 8, sizeof lengths);
  memset(lengths + 144, 9, 256 - 144);
  memset(lengths + 256, 7, 280 - 256);
  huffman_build(&codes->litlen, lengths, LITLEN_SYMBOLS + 2);
  memset(lengths, 5, DISTANCE_SYMBOLS + 2);
  huffman_build(&codes->distance, lengths, DISTANCE_SYMBOLS + 2);
}
