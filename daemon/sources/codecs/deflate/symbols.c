// There are two paths. The careful one decodes one symbol of any kind, and gives every verdict. The
// fast one takes only sound symbols that are in the tables, far from the input's end, and leaves
// the rest untouched. It refills a 64-bit buffer without a branch, looks the next symbol up before
// it copies a match, and copies more than it must.
#include "daemon/sources/codecs/deflate/symbols.h"

#include <assert.h>

#define INLINE static inline __attribute__((always_inline))

#ifdef __x86_64__
#define TARGET_BMI2 __attribute__((target("bmi2")))
#define HAS_BMI2 __builtin_cpu_supports("bmi2")
#else
#define TARGET_BMI2
#define HAS_BMI2 false
#endif

// A table's entry. One that is 0 is for the careful path.
//   bits 0-7    the size of the codeword and its extra bits
//   bits 8-13   the size of the codeword
//   bit 15      whether it is a literal
//   bits 16-31  the literal, or the least length or distance
enum { IS_LITERAL = 1 << 15 };

INLINE unsigned entry_size(uint32_t entry) {
  return (uint8_t)entry;
}

// The length or distance whose codeword is at the low end of `word`.
INLINE size_t entry_value(uint32_t entry, uint64_t word) {
  return (entry >> 16) + (low_bits(word, entry_size(entry)) >> (entry >> 8 & 63));
}

static uint32_t entry_make(unsigned length, unsigned least, unsigned extra_bits) {
  return least << 16 | length << 8 | (length + extra_bits);
}

// Past the first few, each four length symbols take one more extra bit (RFC 1951, 3.2.5).
static uint32_t litlen_entry(struct codeword codeword) {
  unsigned symbol = codeword.symbol;
  if (symbol < END_OF_BLOCK) return IS_LITERAL | entry_make(codeword.length, symbol, 0);
  if (symbol == END_OF_BLOCK || symbol >= LITLEN_SYMBOLS) return 0;
  if (symbol == LITLEN_SYMBOLS - 1) return entry_make(codeword.length, 258, 0);
  unsigned index = symbol - (END_OF_BLOCK + 1);
  unsigned extra_bits = index < 4 ? 0 : index / 4 - 1;
  unsigned least = 3 + ((index - 4 * extra_bits) << extra_bits);
  return entry_make(codeword.length, least, extra_bits);
}

// And so do each two distance symbols.
static uint32_t distance_entry(struct codeword codeword) {
  unsigned symbol = codeword.symbol;
  if (symbol >= DISTANCE_SYMBOLS) return 0;
  unsigned extra_bits = symbol < 2 ? 0 : symbol / 2 - 1;
  unsigned least = 1 + ((symbol - 2 * extra_bits) << extra_bits);
  return entry_make(codeword.length, least, extra_bits);
}

void symbol_tables_init(struct symbol_tables *tables) {
  tables->uses_bmi2 = HAS_BMI2;
}

void symbol_tables_build(struct symbol_tables *tables, const struct block_codes *codes) {
  tables->codes = *codes;
  huffman_fill_table(&codes->litlen, litlen_entry, LITLEN_TABLE_BITS, tables->litlen);
  huffman_fill_table(&codes->distance, distance_entry, DISTANCE_TABLE_BITS, tables->distance);
}

// Writes up to 31 bytes too many. Each piece is read after the one in front is written.
INLINE void copy_match(uint8_t *to, size_t distance, size_t length) {
  const uint8_t *from = to - distance;
  const uint8_t *end = to + length;
  if (__builtin_expect(distance >= 16, true)) {
    do {
      memcpy(to, from, 16);
      memcpy(to + 16, from + 16, 16);
      to += 32, from += 32;
    } while (to < end);
  } else if (distance == 1) {
    for (uint8_t byte = *from; to < end; to += 16) memset(to, byte, 16);
  } else {
    // Only the first `distance` bytes of a piece are right, and the next piece replaces the rest.
    uint8_t piece[16];
    memcpy(piece, from, sizeof piece);
    for (; to < end; to += distance) memcpy(to, piece, sizeof piece);
  }
}

// A symbol as the careful path reads it. A literal has no distance.
struct symbol {
  size_t value, distance;
};

static enum inflate_status symbol_read(const struct block_codes *codes, struct bits *bits,
                                       struct symbol *symbol) {
  uint64_t word = bits_peek(bits);  // a match takes 48 bits at most
  struct codeword codeword = huffman_decode(&codes->litlen, word);
  uint32_t entry = litlen_entry(codeword);
  bits->position += entry ? entry_size(entry) : codeword.length;
  if (!entry) return codeword.symbol == END_OF_BLOCK ? INFLATE_ENDED : INFLATE_BAD_LITLEN;
  *symbol = (struct symbol){.value = entry_value(entry, word)};
  if (entry & IS_LITERAL) return INFLATE_OK;

  word >>= entry_size(entry);
  codeword = huffman_decode(&codes->distance, word);
  entry = distance_entry(codeword);
  bits->position += entry ? entry_size(entry) : codeword.length;
  if (!entry) return INFLATE_BAD_DISTANCE;
  symbol->distance = entry_value(entry, word);
  return INFLATE_OK;
}

static enum inflate_status decode_carefully(const struct block_codes *codes, struct bits *bits,
                                            struct symbol_output *output) {
  struct bits ahead = *bits;
  struct symbol symbol;
  enum inflate_status status = symbol_read(codes, &ahead, &symbol);
  if (bits_overran(&ahead)) return INFLATE_NEEDS_INPUT;
  if (status == INFLATE_ENDED) *bits = ahead;
  if (status != INFLATE_OK) return status;
  if (symbol.distance > (size_t)(output->next - output->first)) return INFLATE_TOO_FAR_BACK;

  *bits = ahead;
  if (symbol.distance == 0) {
    *output->next++ = (uint8_t)symbol.value;
  } else {
    copy_match(output->next, symbol.distance, symbol.value);
    output->next += symbol.value;
  }
  return INFLATE_OK;
}

// The input's next bits. After a refill all 64 are right, and 56 or more count as held.
struct bit_buffer {
  uint64_t word;
  unsigned held;        // only its low six bits count
  const uint8_t *next;  // the byte that follows those held
};

INLINE void buffer_refill(struct bit_buffer *buffer) {
  buffer->word |= load_word(buffer->next) << (buffer->held & 63);
  buffer->next += (~buffer->held & 63) / 8;
  buffer->held |= 56;
}

// An entry's low six bits are its size, and the others do no harm.
INLINE void buffer_drop(struct bit_buffer *buffer, uint32_t entry) {
  buffer->word >>= entry & 63;
  buffer->held -= entry;
}

INLINE uint32_t look_up_litlen(const struct symbol_tables *tables, uint64_t word) {
  return tables->litlen[low_bits(word, LITLEN_TABLE_BITS)];
}

// The most that one round takes: a literal, a length and a distance, with their extra bits.
enum { ROUND_BITS = 2 * LITLEN_TABLE_BITS + 5 + DISTANCE_TABLE_BITS + 13 };
static_assert(ROUND_BITS <= 56 && ROUND_BITS + LITLEN_TABLE_BITS <= 64,
              "one refill serves a round and the look-up for the next");

INLINE void decode_fast(const struct symbol_tables *tables, struct bits *bits,
                        struct symbol_output *output) {
  if (bits->position / 8 + 8 > bits->size) return;
  const uint8_t *last_word = bits->data + bits->size - 8;
  const uint8_t *first = output->first, *limit = output->limit;
  uint8_t *to = output->next;
  struct bit_buffer buffer = {.next = bits->data + bits->position / 8};
  buffer_refill(&buffer);
  buffer_drop(&buffer, bits->position % 8);

  uint32_t entry = look_up_litlen(tables, buffer.word);
  while (buffer.next <= last_word && to < limit) {
    buffer_refill(&buffer);
    if (entry & IS_LITERAL) {
      *to++ = (uint8_t)(entry >> 16);
      buffer_drop(&buffer, entry);
      entry = look_up_litlen(tables, buffer.word);
      if (entry & IS_LITERAL) {
        *to++ = (uint8_t)(entry >> 16);
        buffer_drop(&buffer, entry);
        entry = look_up_litlen(tables, buffer.word);
        continue;
      }
    }
    uint64_t rest = buffer.word >> (entry & 63);
    uint32_t second = tables->distance[low_bits(rest, DISTANCE_TABLE_BITS)];
    size_t length = entry_value(entry, buffer.word);
    size_t distance = entry_value(second, rest);
    if (!entry || distance - 1 >= (size_t)(to - first)) break;  // a distance of 0 wraps
    buffer_drop(&buffer, entry);
    buffer_drop(&buffer, second);
    entry = look_up_litlen(tables, buffer.word);
    copy_match(to, distance, length);
    to += length;
  }
  bits->position = (uint64_t)8 * (size_t)(buffer.next - bits->data) - (buffer.held & 63);
  output->next = to;
}

// Shifts by any register gain a tenth.
TARGET_BMI2 static void decode_fast_bmi2(const struct symbol_tables *tables, struct bits *bits,
                                         struct symbol_output *output) {
  decode_fast(tables, bits, output);
}

enum inflate_status symbols_decode(const struct symbol_tables *tables, struct bits *bits,
                                   struct symbol_output *output) {
  enum inflate_status status = INFLATE_OK;
  while (status == INFLATE_OK) {
    if (tables->uses_bmi2) {
      decode_fast_bmi2(tables, bits, output);
    } else {
      decode_fast(tables, bits, output);
    }
    if (output->next >= output->limit) break;
    status = decode_carefully(&tables->codes, bits, output);
  }
  return status;
}
