#include "tests/unit/deflate/writer.h"

#include <string.h>
#include <zlib.h>

#include "daemon/base/basics.h"

enum { END = 256, LITLENS = 286, DISTANCES = 30, PRECODES = 19, MOST_SYMBOLS = 288 };

// The tables of RFC 1951, 3.2.5, each with one more entry that ends its last range.
static const uint16_t least_lengths[] = {3,  4,  5,  6,   7,   8,   9,   10,  11, 13,
                                         15, 17, 19, 23,  27,  31,  35,  43,  51, 59,
                                         67, 83, 99, 115, 131, 163, 195, 227, 259};
static const uint16_t least_distances[] = {
    1,   2,   3,   4,   5,    7,    9,    13,   17,   25,   33,   49,    65,    97,    129,  193,
    257, 385, 513, 769, 1025, 1537, 2049, 3073, 4097, 6145, 8193, 12289, 16385, 24577, 32769};

struct code {
  unsigned count;  // of symbols in use
  uint16_t symbols[MOST_SYMBOLS];
  uint8_t lengths[MOST_SYMBOLS];
  uint16_t words[MOST_SYMBOLS];
};

void writer_start(struct writer *writer, uint64_t seed) {
  writer->random = (struct random){seed};
  writer->bit_count = 0;
}

static unsigned below(struct writer *writer, size_t bound) {
  return (unsigned)random_below(&writer->random, bound);
}

// From 0 to `most`, and often one of those two.
static unsigned up_to(struct writer *writer, size_t most) {
  return below(writer, 2) ? below(writer, most + 1) : below(writer, 2) * (unsigned)most;
}

static void put(struct writer *writer, uint32_t value, unsigned count) {
  for (unsigned i = 0; i < count; i++, writer->bit_count++) {
    if (writer->bit_count / 8 >= WRITER_ROOM) abort();
    uint8_t *byte = &writer->packed[writer->bit_count / 8];
    if (writer->bit_count % 8 == 0) *byte = 0;
    *byte |= (value >> i & 1) << writer->bit_count % 8;
  }
}

static void put_padding(struct writer *writer) {
  put(writer, below(writer, 256), -writer->bit_count % 8);
}

static void put_symbol(struct writer *writer, const struct code *code, unsigned symbol) {
  for (unsigned i = code->lengths[symbol]; i-- > 0;) put(writer, code->words[symbol] >> i, 1);
}

static void add_content(struct writer *writer, uint8_t byte) {
  if (writer->content_size == WRITER_ROOM) abort();
  writer->content[writer->content_size++] = byte;
}

static void code_assign_words(struct code *code) {
  for (unsigned length = 1, word = 0; length <= 15; length++, word *= 2) {
    for (unsigned symbol = 0; symbol < MOST_SYMBOLS; symbol++) {
      if (code->lengths[symbol] == length) code->words[symbol] = (uint16_t)word++;
    }
  }
}

// Grows a tree for the symbols in use, by splitting a leaf for each: any, or the newest.
static void code_grow(struct writer *writer, struct code *code, unsigned most_length) {
  unsigned deepening = up_to(writer, 100);
  for (unsigned i = 0; i < code->count && i < 2; i++) code->lengths[code->symbols[i]] = 1;
  for (unsigned i = 2; i < code->count; i++) {
    unsigned leaf = below(writer, 100) < deepening ? i - 1 : below(writer, i);
    while (code->lengths[code->symbols[leaf]] == most_length) leaf = (leaf + 1) % i;
    code->lengths[code->symbols[i]] = ++code->lengths[code->symbols[leaf]];
  }
  code_assign_words(code);
}

// Uses `count` symbols below `bound`, and among them `needed` if that is below it too.
static struct code code_random(struct writer *writer, unsigned count, unsigned bound,
                               unsigned needed, unsigned most_length) {
  struct code code = {.count = count};
  for (unsigned i = 0; i < bound; i++) {
    unsigned other = below(writer, i + 1);
    code.symbols[i] = code.symbols[other];
    code.symbols[other] = (uint16_t)i;
  }
  for (unsigned i = count; i < bound; i++) {
    if (code.symbols[i] == needed) code.symbols[0] = (uint16_t)needed;
  }
  code_grow(writer, &code, most_length);
  return code;
}

static struct code code_fixed(bool is_litlen) {
  struct code code = {.count = is_litlen ? LITLENS : DISTANCES};
  for (unsigned i = 0; i < (is_litlen ? MOST_SYMBOLS : 32); i++) {
    code.symbols[i] = (uint16_t)i;
    code.lengths[i] = 8 + (i >= 144 && i < 256) - (i >= 256 && i < 280) - (is_litlen ? 0 : 3);
  }
  code_assign_words(&code);
  return code;
}

// Puts the extra bits of a value from least[0] up to least[1], and `most` at the most.
static unsigned put_extra(struct writer *writer, const uint16_t *least, size_t most) {
  unsigned extra = up_to(writer, smaller(least[1] - 1, most) - least[0]);
  put(writer, extra, (unsigned)__builtin_ctz(least[1] - least[0]));
  return least[0] + extra;
}

// Puts nothing if the distance that it draws is too far.
static void put_match(struct writer *writer, const struct code *litlen, unsigned symbol,
                      const struct code *distances) {
  if (distances->count == 0) return;
  unsigned second = distances->symbols[below(writer, distances->count)];
  if (least_distances[second] > writer->content_size) return;
  put_symbol(writer, litlen, symbol);
  unsigned length =
      symbol == LITLENS - 1 ? 258 : put_extra(writer, &least_lengths[symbol - END - 1], 258);
  put_symbol(writer, distances, second);
  unsigned distance = put_extra(writer, &least_distances[second], writer->content_size);
  while (length-- > 0) add_content(writer, writer->content[writer->content_size - distance]);
}

static void put_symbols(struct writer *writer, const struct code *litlen,
                        const struct code *distances, unsigned count) {
  while (count-- > 0) {
    unsigned symbol = litlen->symbols[below(writer, litlen->count)];
    if (symbol > END) put_match(writer, litlen, symbol, distances);
    if (symbol >= END) continue;
    put_symbol(writer, litlen, symbol);
    add_content(writer, (uint8_t)symbol);
  }
  put_symbol(writer, litlen, END);
}

// Puts one length, or a run. Says how many that was.
static unsigned put_lengths(struct writer *writer, const struct code *precode,
                            const uint8_t *lengths, unsigned at, unsigned count) {
  static const struct {
    unsigned symbol, least, extra_bits;
  } runs[] = {{18, 11, 7}, {17, 3, 3}, {16, 3, 2}};
  unsigned same = 1;
  while (at + same < count && lengths[at + same] == lengths[at]) same++;
  for (unsigned i = 0; i < 3; i++) {
    bool fits = runs[i].symbol == 16 ? at > 0 && lengths[at - 1] == lengths[at] : lengths[at] == 0;
    if (!fits || same < runs[i].least || below(writer, 4) == 0) continue;
    unsigned extra = up_to(writer, smaller(same - runs[i].least, (1U << runs[i].extra_bits) - 1));
    put_symbol(writer, precode, runs[i].symbol);
    put(writer, extra, runs[i].extra_bits);
    return runs[i].least + extra;
  }
  put_symbol(writer, precode, lengths[at]);
  return 1;
}

static void put_dynamic(struct writer *writer, unsigned symbols) {
  static const uint8_t order[PRECODES] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                          11, 4,  12, 3, 13, 2, 14, 1, 15};
  unsigned litlens = LITLENS - up_to(writer, LITLENS - END - 1) * below(writer, 2);
  unsigned distances = DISTANCES - up_to(writer, DISTANCES - 1) * below(writer, 2);
  struct code litlen = code_random(writer, 1 + up_to(writer, litlens - 1), litlens, END, 15);
  struct code distance = code_random(writer, up_to(writer, distances), distances, DISTANCES, 15);
  struct code precode = code_random(writer, PRECODES, PRECODES, 0, 7);
  put(writer, litlens - END - 1, 5);
  put(writer, distances - 1, 5);
  put(writer, PRECODES - 4, 4);
  for (unsigned i = 0; i < PRECODES; i++) put(writer, precode.lengths[order[i]], 3);

  uint8_t lengths[LITLENS + DISTANCES];
  memcpy(lengths, litlen.lengths, litlens);
  memcpy(lengths + litlens, distance.lengths, distances);
  for (unsigned at = 0; at < litlens + distances;) {
    at += put_lengths(writer, &precode, lengths, at, litlens + distances);
  }
  put_symbols(writer, &litlen, &distance, symbols);
}

static void put_fixed(struct writer *writer, unsigned symbols) {
  struct code litlen = code_fixed(true), distances = code_fixed(false);
  put_symbols(writer, &litlen, &distances, symbols);
}

static void put_stored(struct writer *writer, unsigned symbols) {
  unsigned size = (unsigned)smaller(symbols, UINT16_MAX);
  put_padding(writer);
  put(writer, size | ~size << 16, 32);
  while (size-- > 0) {
    uint8_t byte = (uint8_t)below(writer, 256);
    put(writer, byte, 8);
    add_content(writer, byte);
  }
}

static void put_text(struct writer *writer, unsigned size) {
  while (size-- > 0) put(writer, 1 + below(writer, 255), 8);
}

static void put_header(struct writer *writer) {
  enum { HAS_CRC = 2, HAS_EXTRA = 4, HAS_NAME = 8, HAS_COMMENT = 16 };
  size_t start = writer->bit_count / 8;
  unsigned flags = below(writer, 32), extra = up_to(writer, 9);
  put(writer, 0x088b1f | flags << 24, 32);
  put_text(writer, 6);
  if (flags & HAS_EXTRA) put(writer, extra, 16);
  if (flags & HAS_EXTRA) put_text(writer, extra);
  for (unsigned flag = HAS_NAME; flag <= HAS_COMMENT; flag *= 2) {
    if (flags & flag) put_text(writer, up_to(writer, 9));
    if (flags & flag) put(writer, 0, 8);
  }
  uint32_t crc = crc32_z(0, writer->packed + start, writer->bit_count / 8 - start);
  if (flags & HAS_CRC) put(writer, crc, 16);
}

// Says how long the stream now is.
static size_t put_trailer(struct writer *writer) {
  put_padding(writer);
  put(writer, crc32_z(0, writer->content, writer->content_size), 32);
  put(writer, (uint32_t)writer->content_size, 32);
  return writer->bit_count / 8;
}

size_t writer_add_member(struct writer *writer, unsigned blocks, unsigned most_symbols) {
  static void (*const kinds[])(struct writer *, unsigned) = {put_stored, put_fixed, put_dynamic};
  writer->content_size = 0;
  put_header(writer);
  while (blocks-- > 0) {
    unsigned type = (unsigned)smaller(below(writer, 5), 2);
    put(writer, (blocks == 0) | type << 1, 3);
    kinds[type](writer, up_to(writer, most_symbols));
  }
  return put_trailer(writer);
}

size_t writer_add_far_match(struct writer *writer, unsigned literals, unsigned distance) {
  struct code litlen = code_fixed(true), distances = code_fixed(false);
  unsigned extra_bits = 30 - (unsigned)__builtin_clz(distance - 1);
  writer->content_size = 0;
  put(writer, 0x088b1f, 32);
  put_text(writer, 6);
  put(writer, 0, 3);
  put_stored(writer, UINT16_MAX);
  put(writer, 3, 3);
  while (literals-- > 0) {
    put_symbol(writer, &litlen, 'x');
    add_content(writer, 'x');
  }
  put_symbol(writer, &litlen, END + 1);
  put_symbol(writer, &distances, 2 * extra_bits + ((distance - 1) >> extra_bits));
  put(writer, distance - 1, extra_bits);
  for (int i = 0; i < 3; i++) add_content(writer, writer->content[writer->content_size - distance]);
  put_symbol(writer, &litlen, END);
  return put_trailer(writer);
}
