#include "kernels/cpu/plain_cells.h"

#include <string.h>

#include "kernels/cpu/vector.h"

_Static_assert(TILE_MOST_ROWS <= UINT8_MAX + 1, "an index fits a byte");

#ifdef __x86_64__
#include <immintrin.h>

#define READER TARGET_AVX2 INLINE

enum { VECTOR = 16 };

static const double TENS[VECTOR + 1] = {1,   1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7, 1e8,
                                        1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16};

// The first 16 bytes of a cell.
struct digits {
  __m128i values;   // 0 where a byte is no digit
  uint32_t others;  // a bit for each such byte
};

READER struct digits digits_at(const uint8_t *at) {
  __m128i values = _mm_sub_epi8(_mm_loadu_si128((const __m128i *)at), _mm_set1_epi8('0'));
  __m128i are_digits = _mm_cmpeq_epi8(_mm_min_epu8(values, _mm_set1_epi8(9)), values);
  return (struct digits){_mm_and_si128(values, are_digits),
                         ~(uint32_t)_mm_movemask_epi8(are_digits)};
}

// A shuffle that moves the first `size` bytes to the end, behind zeros.
READER __m128i to_the_end(uint32_t size) {
  static const int8_t indexes[2 * VECTOR] = {-16, -15, -14, -13, -12, -11, -10, -9, -8, -7, -6,
                                             -5,  -4,  -3,  -2,  -1,  0,   1,   2,  3,  4,  5,
                                             6,   7,   8,   9,   10,  11,  12,  13, 14, 15};
  return _mm_loadu_si128((const __m128i *)(indexes + size));
}

// Neighbours join to numbers of two, four and eight digits.
READER uint64_t digits_value(struct digits digits, __m128i shuffle) {
  __m128i twos =
      _mm_maddubs_epi16(_mm_shuffle_epi8(digits.values, shuffle), _mm_set1_epi16(0x010a));
  __m128i fours = _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 100));
  __m128i eights = _mm_madd_epi16(_mm_packus_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000));
  uint64_t both = (uint64_t)_mm_cvtsi128_si64(eights);
  return (uint64_t)(uint32_t)both * 100000000 + (both >> 32);
}

// Whether the digits in front of `end` are one at least, with no leading zero.
READER bool whole_is_sound(const uint8_t *at, bool negative, uint32_t end) {
  return (end > negative) & ((at[negative] != '0') | (end == negative + 1U));
}

READER bool read_integer(const struct column *column, const struct value_options *options,
                         struct cell cell, uint64_t *word) {
  (void)options;
  if (cell.size > VECTOR) return false;
  struct digits digits = digits_at(cell.at);
  bool negative = *cell.at == '-';
  uint64_t value = digits_value(digits, to_the_end(cell.size));
  *word = (value ^ (0 - (uint64_t)negative)) + negative;
  return (_bzhi_u32(digits.others, cell.size) == negative) &
         whole_is_sound(cell.at, negative, cell.size) & (value <= column->most_plain);
}

READER bool read_long_float(const struct column *column, const struct value_options *options,
                            struct cell cell, uint64_t *word) {
  struct digits whole = digits_at(cell.at);
  struct plain plain = {.negative = *cell.at == '-'};
  uint32_t mark = _tzcnt_u32(whole.others & ~(uint32_t)plain.negative);
  plain.places = cell.size - mark - 1;
  if (cell.size - plain.negative > PLAIN_MOST_BYTES || mark >= VECTOR || plain.places > VECTOR)
    return false;
  struct digits fraction = digits_at(cell.at + mark + 1);
  if (_bzhi_u32(fraction.others, plain.places) || cell.at[mark] != column->spelling.mark ||
      !whole_is_sound(cell.at, plain.negative, mark)) {
    return false;
  }
  plain.word = digits_value(whole, to_the_end(mark)) * (uint64_t)(int64_t)TENS[plain.places] +
               digits_value(fraction, to_the_end(plain.places));
  return column_take_plain_number(column, plain, options, word);
}

// Two doubles that are exact give a quotient that is rounded once, and so is the nearest.
READER bool read_float(const struct column *column, const struct value_options *options,
                       struct cell cell, uint64_t *word) {
  if (cell.size > VECTOR) return read_long_float(column, options, cell, word);
  struct digits digits = digits_at(cell.at);
  bool negative = *cell.at == '-';
  uint32_t others = _bzhi_u32(digits.others, cell.size) & ~(uint32_t)negative;
  bool has_mark = others != 0;
  uint32_t mark = _tzcnt_u32(others | 1U << cell.size), places = cell.size - mark - has_mark;
  __m128i shuffle = to_the_end(cell.size);
  __m128i skips = _mm_cmpgt_epi8(_mm_set1_epi8((char)((mark + 1) & -(uint32_t)has_mark)), shuffle);
  uint64_t value = digits_value(digits, _mm_add_epi8(shuffle, skips));
  double quotient = (double)(int64_t)value / TENS[places];
  memcpy(word, &quotient, sizeof quotient);
  *word |= (uint64_t)negative << 63;
  bool has_fraction = (cell.at[mark] == column->spelling.mark) & (places > 0);
  return (_blsr_u32(others) == 0) & (has_fraction >= has_mark) &
         whole_is_sound(cell.at, negative, mark) & (value <= 1ULL << 53);
}

// Whether the text has this shape, where a 9 is any digit. `pairs` gets the numbers of two digits
// that start at `starts`, 16 bits each.
READER bool shape_read(const uint8_t *at, const char shape[VECTOR], uint32_t size, __m128i starts,
                       uint64_t *pairs) {
  __m128i wanted = _mm_loadu_si128((const __m128i *)shape);
  __m128i nines = _mm_and_si128(_mm_cmpeq_epi8(wanted, _mm_set1_epi8('9')), _mm_set1_epi8(9));
  __m128i values = _mm_sub_epi8(_mm_loadu_si128((const __m128i *)at), _mm_sub_epi8(wanted, nines));
  __m128i shuffle =
      _mm_add_epi16(_mm_mullo_epi16(starts, _mm_set1_epi16(0x0101)), _mm_set1_epi16(0x0100));
  *pairs = (uint64_t)_mm_cvtsi128_si64(
      _mm_maddubs_epi16(_mm_shuffle_epi8(values, shuffle), _mm_set1_epi16(0x010a)));
  uint32_t fit = (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_min_epu8(values, nines), values));
  return _bzhi_u32(~fit, size) == 0;
}

READER bool read_days(const uint8_t *at, int64_t *days) {
  static const char shape[VECTOR] = "9999-99-99";
  uint64_t pairs;
  bool has_shape = shape_read(at, shape, 10, _mm_setr_epi16(0, 2, 5, 8, 0, 0, 0, 0), &pairs);
  struct moment moment = {(uint8_t)pairs * 100 + (uint8_t)(pairs >> 16), (uint8_t)(pairs >> 32),
                          .day = (uint8_t)(pairs >> 48)};
  *days = moment_days(&moment);
  bool is_in_any_month = (moment.month - 1 < 12) & (moment.day - 1 < 28);
  return has_shape && year_has_nanoseconds(moment.year) &&
         (is_in_any_month || day_is_real(moment.year, moment.month, moment.day));
}

READER bool read_date(const struct column *column, const struct value_options *options,
                      struct cell cell, uint64_t *word) {
  (void)column;
  (void)options;
  return cell.size == 10 && read_days(cell.at, (int64_t *)word);
}

READER bool read_timestamp(const struct column *column, const struct value_options *options,
                           struct cell cell, uint64_t *word) {
  static const char shape[VECTOR] = "99:99:99";
  (void)options;
  int64_t days;
  uint64_t pairs;
  if (cell.size != 19 || (cell.at[10] != ' ' && cell.at[10] != 'T') || !read_days(cell.at, &days) ||
      !shape_read(cell.at + 11, shape, 8, _mm_setr_epi16(0, 3, 6, 0, 0, 0, 0, 0), &pairs)) {
    return false;
  }
  uint8_t hour = (uint8_t)pairs, minute = (uint8_t)(pairs >> 16), second = (uint8_t)(pairs >> 32);
  *word = (uint64_t)(days * 86400 + hour * 3600 + minute * 60 + second) *
          (column->type.nanoseconds ? 1000000000 : 1000000);
  return (hour < 24) & (minute < 60) & (second < 60);
}

// In any letter case, as a bit makes it.
READER bool read_bool(const struct column *column, const struct value_options *options,
                      struct cell cell, uint64_t *word) {
  (void)column;
  (void)options;
  const uint64_t truth = 't' | 'r' << 8 | 'u' << 16 | 'e' << 24;
  const uint64_t falsehood = 'f' | 'a' << 8 | 'l' << 16 | 's' << 24 | (uint64_t)'e' << 32;
  uint64_t text;
  memcpy(&text, cell.at, sizeof text);
  text = _bzhi_u64(text | EACH_BYTE(0x20), 8 * cell.size);
  *word = text == truth;
  return (cell.size <= 5) & ((text == truth) | (text == falsehood));
}

typedef bool cell_reader(const struct column *column, const struct value_options *options,
                         struct cell cell, uint64_t *word);

READER size_t read_each(const struct column *given, const struct value_options *options,
                        struct cell_list cells, uint64_t *words, uint8_t *missed,
                        cell_reader *read) {
  const struct column column = *given;
  size_t count = 0;
  for (size_t i = 0; i < cells.count; i++, cells.first += cells.step) {
    struct cell cell = *cells.first;
    uint64_t word = 0;
    bool is_taken =
        (cell.flags & ~CELL_QUOTED) == CELL_ROOMY && read(&column, options, cell, &word);
    words[i] = word;
    if (__builtin_expect(!is_taken, false)) missed[count++] = (uint8_t)i;
  }
  return count;
}

TARGET_AVX2 __attribute__((flatten)) static size_t read_with_avx2(
    const struct column *column, const struct value_options *options, struct cell_list cells,
    uint64_t *words, uint8_t *missed) {
  switch (column->type.kind) {
    case TYPE_BOOL:
      return read_each(column, options, cells, words, missed, read_bool);
    case TYPE_DATE:
      return read_each(column, options, cells, words, missed, read_date);
    case TYPE_TIMESTAMP:
      return read_each(column, options, cells, words, missed, read_timestamp);
    case TYPE_INT64:
      return read_each(column, options, cells, words, missed, read_integer);
    default:
      return read_each(column, options, cells, words, missed, read_float);
  }
}
#endif

size_t plain_cells_read(const struct column *column, const struct value_options *options,
                        bool has_avx2, struct cell_list cells, uint64_t *words, uint8_t *missed) {
#ifdef __x86_64__
  bool has_one_mark = column->type.kind != TYPE_FLOAT64 || column->spelling.mark != MARK_EITHER;
  if (has_avx2 && column->has_short_path && has_one_mark)
    return read_with_avx2(column, options, cells, words, missed);
#else
  (void)column, (void)options, (void)has_avx2, (void)words;
#endif
  for (size_t i = 0; i < cells.count; i++) missed[i] = (uint8_t)i;
  return cells.count;
}
