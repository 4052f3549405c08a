// Rounds a decimal number to the nearest float, ties to even, with integer arithmetic alone.
//
// This is Eisel and Lemire's method. w * 10^q is w * 5^q * 2^q, and the first 128 bits of 5^q give
// enough of the product to round any w of 64 bits. A longer number lies between its first 19
// digits, w, and w + 1. Where those two round alike, so does it; ties.h decides the rest.
#pragma once

#include "kernels/columns/numeral.h"

PARSER int float_fraction_bits(uint32_t width) {
  return width == 64 ? 52 : 23;
}

PARSER uint64_t float_infinity(uint32_t width) {
  return (uint64_t)(width == 64 ? 0x7ff : 0xff) << float_fraction_bits(width);
}

PARSER uint64_t float_sign(bool negative, uint32_t width) {
  return (uint64_t)negative << (width - 1);
}

PARSER int word_leading_zeros(uint64_t word) {
#ifdef __CUDA_ARCH__
  return __clzll((long long)word);
#else
  return __builtin_clzll(word);
#endif
}

// The bits of the float nearest to word * 10^exponent, or of infinity.
PARSER uint64_t float_nearest(uint64_t word, int64_t exponent, uint32_t width,
                              const struct power_of_five *powers) {
  if (word == 0 || exponent < POWER_LEAST) return 0;
  if (exponent > POWER_MOST) return float_infinity(width);
  int q = (int)exponent, fraction_bits = float_fraction_bits(width);
  int zeros = word_leading_zeros(word);
  word <<= zeros;

  // The power's low half matters only if a carry could reach the bits that are kept.
  const struct power_of_five *power = &powers[q - POWER_LEAST];
  unsigned __int128 product = (unsigned __int128)word * power->high;
  uint64_t spare = UINT64_MAX >> (fraction_bits + 3);
  if (((uint64_t)(product >> 64) & spare) == spare) {
    product += (unsigned __int128)word * power->low >> 64;
  }
  uint64_t high = (uint64_t)(product >> 64), low = (uint64_t)product;

  // The mantissa has its leading one, the fraction, and one bit to round by.
  int top = (int)(high >> 63), shift = top + 61 - fraction_bits;
  uint64_t mantissa = high >> shift;
  int log2_of_power = (217706 * q) >> 16;  // of 10^q, rounded down
  int biased = log2_of_power + 63 + top - zeros + (width == 64 ? 1023 : 127);
  if (biased <= 0) {  // subnormal
    return biased <= -63 ? 0 : ((mantissa >> (1 - biased)) + 1) >> 1;
  }

  // Only these powers can put a word exactly halfway between two floats.
  bool may_tie = width == 64 ? q >= -4 && q <= 23 : q >= -17 && q <= 10;
  if (low <= 1 && may_tie && (mantissa & 3) == 1 && mantissa << shift == high) mantissa--;
  // The leading one, and any carry from rounding, add to the exponent.
  uint64_t bits = ((uint64_t)(biased - 1) << fraction_bits) + ((mantissa + 1) >> 1);
  return bits < float_infinity(width) ? bits : float_infinity(width);
}

// The bits of a number's size. False if only float_break_tie can tell.
PARSER bool float_round(const struct numeral *number, uint32_t width,
                        const struct power_of_five *powers, uint64_t *bits) {
  uint64_t word = number->word;
  int64_t exponent = number->exponent;
  bool cut = false;
  if (number->count > WORD_DIGITS) {
    struct slice digits;
    uint32_t left = numeral_significant(number, &digits);
    word = 0;
    for (int i = 0; i < WORD_DIGITS && left > 0; i++, left--) {
      word = word * 10 + digits_take(&digits);
    }
    exponent += left;
    for (; left > 0 && !cut; left--) cut = digits_take(&digits) != 0;
  }
  *bits = float_nearest(word, exponent, width, powers);
  return !cut || *bits == float_nearest(word + 1, exponent, width, powers);
}

// Whether a number rounds to infinity as a double.
PARSER bool float64_overflows(const struct numeral *number) {
  // 2^1024 - 2^970, halfway from the largest double to the next power of two.
  const char *limit =
      "17976931348623158079372897140530341507993413271003782693617377898044496829276475"
      "09466490179775872070963302864166928879109465555478519404026306574886715058206819"
      "08902000708383676273854845817711531764475730270069855571366959622842914819860834"
      "936475292719074168444365510704342711559699508093042880177904174497792";
  const uint32_t limit_digits = 309;
  if (number->count + number->exponent < limit_digits) return false;
  struct slice digits;
  uint32_t count = numeral_significant(number, &digits);
  int64_t whole_digits = count + number->exponent;
  if (count == 0 || whole_digits < limit_digits) return false;
  if (whole_digits > limit_digits) return true;
  for (uint32_t i = 0; i < limit_digits; i++) {
    int digit = i < count ? (int)digits_take(&digits) : 0;
    if (digit != limit[i] - '0') return digit > limit[i] - '0';
  }
  return true;
}

// Reads nan, inf or infinity, in any case and with any sign.
PARSER bool float_scan_word(struct slice text, uint32_t width, uint64_t *bits) {
  bool negative = slice_take(&text, '-');
  if (!negative) slice_take(&text, '+');
  bool nan = slice_is_word(text, "nan");
  uint64_t quiet = (uint64_t)nan << (float_fraction_bits(width) - 1);
  *bits = float_sign(negative, width) | float_infinity(width) | quiet;
  return nan || slice_is_word(text, "inf") || slice_is_word(text, "infinity");
}
