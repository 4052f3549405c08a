// Cuts a row into cells. Between quotes, separators come from a mask of 64 bytes at a time; so do
// the quotes of a usual quoted field. Any other field goes to the reader in field.h.
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "kernels/cpu/grid.h"

enum { MASK_BYTES = 64 };

// A bit for each of 16 bytes.
static inline uint32_t bytes_equal(const uint8_t *at, uint8_t byte) {
#ifdef __SSE2__
  __m128i bytes = _mm_loadu_si128((const __m128i *)at);
  return (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8((char)byte)));
#else
  uint32_t mask = 0;
  for (int i = 0; i < 16; i++) mask |= (uint32_t)(at[i] == byte) << i;
  return mask;
#endif
}

static uint64_t mask_of(const uint8_t *at, uint8_t byte) {
  uint64_t mask = 0;
#pragma GCC unroll 4
  for (int i = 0; i < MASK_BYTES; i += 16) mask |= (uint64_t)bytes_equal(at + i, byte) << i;
  return mask;
}

// Takes plain fields until one has a quote, the row ends, or there is no cell left.
static struct cell *cut_plain_fields(struct row_reader *reader, const struct row_syntax *syntax,
                                     struct cell *cell, const struct cell *last) {
  const uint8_t *start = reader->at, *end = reader->content_end;
  uint64_t quotes = 0;
  for (const uint8_t *block = start; block < end && !quotes; block += MASK_BYTES) {
    uint64_t in_row = end - block < MASK_BYTES ? ~(UINT64_MAX << (end - block)) : UINT64_MAX;
    if (syntax->quote >= 0) quotes = mask_of(block, (uint8_t)syntax->quote) & in_row;
    uint64_t ends = mask_of(block, syntax->separator[0]) & in_row;
    if (quotes) ends &= (quotes & -quotes) - 1;
    for (; ends && cell < last; ends &= ends - 1) {
      const uint8_t *separator = block + __builtin_ctzll(ends);
      *cell++ = (struct cell){start, (uint32_t)(separator - start), CELL_ROOMY};
      start = separator + 1;
    }
    if (cell == last) break;
  }
  reader->at = start;
  if (quotes || cell == last) return cell;
  *cell++ = (struct cell){start, (uint32_t)(end - start), CELL_ROOMY};
  reader->at = end;
  reader->has_ended = true;
  return cell;
}

static struct cell cut_any_field(struct row_reader *reader, const struct row_syntax *syntax,
                                 bool is_roomy) {
  struct field field = field_take(reader, syntax);
  uint32_t flags = field.is_in_shadow ? CELL_DECODED : is_roomy ? CELL_ROOMY : 0;
  if (field.cell.quoted) flags |= CELL_QUOTED | field.doubled << CELL_FLAG_BITS;
  return (struct cell){field.cell.text.at, slice_size(field.cell.text), flags};
}

// Takes a quoted field that ends at a separator or the row's end, or else gives false. The bytes
// between its quotes are passed over 64 at a time.
static bool cut_quoted_field(struct row_reader *reader, const struct row_syntax *syntax,
                             struct cell *cell) {
  const uint8_t *first = reader->at + 1, *end = reader->content_end;
  uint32_t doubled = 0;
  for (const uint8_t *block = first; block < end;) {
    uint64_t quotes = mask_of(block, (uint8_t)syntax->quote);
    const uint8_t *quote = block + (quotes ? __builtin_ctzll(quotes) : MASK_BYTES);
    if (quote >= end) return false;
    if (!quotes || (quote + 1 < end && quote[1] == syntax->quote)) {
      doubled += quotes != 0;
      block = quotes ? quote + 2 : quote;
      continue;
    }
    *cell = (struct cell){first, (uint32_t)(quote - first),
                          CELL_ROOMY | CELL_QUOTED | doubled << CELL_FLAG_BITS};
    return row_end_field(reader, quote + 1, syntax);
  }
  return false;
}

uint8_t row_cut(const struct schema *schema, struct slice row, const uint8_t *limit,
                uint8_t *shadow, struct cell *cells) {
  const struct row_syntax *syntax = &schema->syntax;
  struct row_reader reader = row_reader_of(row, shadow);
  bool is_roomy = limit - row.end >= MASK_BYTES;
  bool has_masks =
      is_roomy && syntax->separator_size == 1 && syntax->escape < 0 && !syntax->skips_spaces;
  bool has_pairs = has_masks && syntax->quote_escape < 0 && syntax->quote < 0x80;
  struct cell *cell = cells, *last = cells + schema->field_count;
  while (cell < last && !reader.has_ended) {
    if (has_masks && *reader.at != syntax->quote) {
      cell = cut_plain_fields(&reader, syntax, cell, last);
    }
    if (cell == last || reader.has_ended) break;
    if (!has_pairs || *reader.at != syntax->quote || !cut_quoted_field(&reader, syntax, cell))
      *cell = cut_any_field(&reader, syntax, is_roomy);
    cell++;
  }
  bool is_short = cell < last;
  uint8_t verdict = row_judge(&reader, is_short, schema);
  for (cell = verdict ? cells : cell; cell < last; cell++) *cell = (struct cell){.at = row.at};
  return verdict;
}
