// A number as it is written, and its exact values: an integer, or a decimal of 128 bits.
#pragma once

#include "kernels/columns/options.h"
#include "kernels/columns/slice.h"

enum { WORD_DIGITS = 19 };  // 64 bits hold any number of this many digits

// Its size is all its digits, read as one integer, times ten to `exponent`.
struct numeral {
  struct slice digits;  // with any mark and groups among them
  uint32_t count;       // of digits
  uint64_t word;        // their value, if there are at most WORD_DIGITS
  int64_t exponent;
  bool negative, plus, leading_zero;
  bool grouped, fraction, scientific;  // whether it has groups, a decimal mark, an exponent
};

PARSER void numeral_take_digits(struct slice *text, struct numeral *number) {
  // In locals: bytes may alias anything, which would force a store for each digit.
  const uint8_t *at = text->at;
  uint64_t word = number->word;
  for (; at != text->end && byte_is_digit(*at); at++) word = word * 10 + (*at - '0');
  number->word = word;
  number->count += (uint32_t)(at - text->at);
  text->at = at;
}

// Takes a space of any width: U+0020, U+00A0, U+2000 to U+200A, U+202F, U+205F or U+3000.
PARSER bool numeral_take_space(struct slice *text) {
  const uint8_t *at = text->at;
  uint32_t size = slice_size(*text);
  if (size >= 2 && at[0] == 0xc2 && at[1] == 0xa0) {
    text->at += 2;
    return true;
  }
  uint32_t three = size >= 3 ? at[0] << 16 | at[1] << 8 | at[2] : 0;
  if (three - 0xe28080 <= 0xa || three == 0xe280af || three == 0xe2819f || three == 0xe38080) {
    text->at += 3;
    return true;
  }
  return slice_take(text, ' ');
}

// Takes the groups of three after the first digits. All follow the other mark, or all a space.
PARSER bool numeral_take_groups(struct slice *text, uint8_t mark, struct numeral *number) {
  uint8_t other = mark == MARK_POINT ? MARK_COMMA : MARK_POINT;
  bool by_mark = slice_peek(*text) == other;
  while (by_mark ? slice_take(text, other) : numeral_take_space(text)) {
    uint32_t before = number->count;
    numeral_take_digits(text, number);
    if (number->count != before + 3) return false;
    number->grouped = true;
  }
  return true;
}

// Reads all of `text` as an exponent.
PARSER bool numeral_scan_exponent(struct slice text, struct numeral *number) {
  if (number->grouped || !slice_take_word(&text, "e")) return false;
  bool negative = slice_take(&text, '-');
  if (!negative) slice_take(&text, '+');
  if (slice_is_empty(text)) return false;
  int64_t size = 0;
  for (; byte_is_digit(slice_peek(text)); text.at++) {
    // It stops growing where no cell has the digits to make up for it.
    if (size < (int64_t)1 << 40) size = size * 10 + (*text.at - '0');
  }
  number->exponent += negative ? -size : size;
  number->scientific = true;
  return slice_is_empty(text);
}

// Reads all of `text` as a number whose decimal mark is `mark`, the point or the comma.
PARSER bool numeral_scan(struct slice text, uint8_t mark, struct numeral *number) {
  number->negative = slice_take(&text, '-');
  number->plus = !number->negative && slice_take(&text, '+');
  number->digits = text;
  number->count = 0;
  number->word = 0;
  number->exponent = 0;
  number->grouped = number->fraction = number->scientific = false;

  bool zero_first = slice_peek(text) == '0';
  numeral_take_digits(&text, number);
  number->leading_zero = zero_first && number->count > 1;
  if (slice_is_empty(text)) return number->count > 0;

  bool may_group = *text.at != mark && !zero_first && number->count >= 1 && number->count <= 3;
  if (may_group && !numeral_take_groups(&text, mark, number)) return false;
  if (slice_take(&text, mark)) {
    uint32_t whole = number->count;
    numeral_take_digits(&text, number);
    number->exponent = -(int64_t)(number->count - whole);
    number->fraction = true;
  }
  number->digits.end = text.at;
  return number->count > 0 && (slice_is_empty(text) || numeral_scan_exponent(text, number));
}

// Reads a number as its column spells them.
PARSER bool numeral_read(struct slice text, struct spelling spelling, struct numeral *number) {
  uint8_t mark = spelling.mark;
  if (mark == MARK_EITHER) {
    // A mark that could be a group is taken for one, and so refused below unless groups count.
    bool whole = numeral_scan(text, MARK_POINT, number) && !number->fraction;
    mark = !whole && numeral_scan(text, MARK_COMMA, number) ? MARK_COMMA : MARK_POINT;
  }
  return numeral_scan(text, mark, number) &&
         (!number->grouped || number->fraction || spelling.groups);
}

// As numeral_read, for a type that has fractions. There 1,250 needs its mark to be known, even if
// groups count.
PARSER bool numeral_read_real(struct slice text, struct spelling spelling, struct numeral *number) {
  if (!numeral_read(text, spelling, number)) return false;
  bool has_one_mark = number->grouped && slice_size(number->digits) == number->count + 1;
  return !(spelling.mark == MARK_EITHER && has_one_mark && number->digits.end[-4] != ' ');
}

// Takes the next digit from a number's `digits`, which must have one left.
PARSER uint32_t digits_take(struct slice *digits) {
  while (!slice_is_empty(*digits) && !byte_is_digit(*digits->at)) digits->at++;
  // Only bytes that changed since the scan, as a client's can, run out.
  return slice_is_empty(*digits) ? 0 : *digits->at++ - '0';
}

// Finds the digits from the first that is not zero, and returns how many they are.
PARSER uint32_t numeral_significant(const struct numeral *number, struct slice *digits) {
  uint32_t count = number->count;
  *digits = number->digits;
  for (struct slice rest = *digits; count > 0 && digits_take(&rest) == 0; count--) *digits = rest;
  return count;
}

PARSER bool numeral_is_integer(const struct numeral *number) {
  return !number->fraction && !number->scientific;
}

// The size of an integer. False if it is no integer, or needs more than 64 bits.
PARSER bool numeral_magnitude(const struct numeral *number, uint64_t *magnitude) {
  *magnitude = number->word;
  if (!numeral_is_integer(number)) return false;
  if (number->count <= WORD_DIGITS) return true;
  struct slice digits = number->digits;
  *magnitude = 0;
  for (uint32_t i = 0; i < number->count; i++) {
    uint32_t digit = digits_take(&digits);
    if (*magnitude > UINT64_MAX / 10 || *magnitude * 10 > UINT64_MAX - digit) return false;
    *magnitude = *magnitude * 10 + digit;
  }
  return true;
}

// A signed integer of `bits` bits, in two's complement and extended to 64.
PARSER bool numeral_to_signed(const struct numeral *number, uint32_t bits, uint64_t *value) {
  uint64_t magnitude, most = ((uint64_t)1 << (bits - 1)) - !number->negative;
  if (!numeral_magnitude(number, &magnitude) || magnitude > most) return false;
  *value = number->negative ? 0 - magnitude : magnitude;
  return true;
}

PARSER bool numeral_to_unsigned(const struct numeral *number, uint64_t *value) {
  return numeral_magnitude(number, value) && (!number->negative || *value == 0);
}

// The number times ten to `scale`, if that is an integer of at most `precision` digits.
PARSER bool numeral_to_decimal(const struct numeral *number, int precision, int scale,
                               unsigned __int128 *value) {
  struct slice digits;
  uint32_t count = numeral_significant(number, &digits);
  *value = 0;
  if (count == 0) return true;
  int64_t wanted = count + number->exponent + scale;
  if (wanted < 1 || wanted > precision) return false;
  uint32_t i = 0;
  for (; i < wanted; i++) *value = *value * 10 + (i < count ? digits_take(&digits) : 0);
  for (; i < count; i++) {
    if (digits_take(&digits) != 0) return false;
  }
  if (number->negative) *value = 0 - *value;
  return true;
}
