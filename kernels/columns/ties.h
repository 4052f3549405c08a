// Rounds a long number that lies too near the midpoint of two floats for its first digits to tell.
//
// The midpoint, scaled to the number's first digit, is a fraction of two large integers. Long
// division gives its digits one by one, and the first that differs from the number's decides.
#pragma once

#include "kernels/columns/floats.h"

// Neither integer passes 2^830: the largest factors are 5^324, 2^752 and a mantissa.
enum { BIG_LIMBS = 28, TIE_SCRATCH_LIMBS = 2 * BIG_LIMBS };

// Limbs from the lowest. Those from `size` on are zero.
struct big {
  uint32_t *limbs;
  uint32_t size;
};

PARSER struct big big_of(uint32_t *limbs, uint64_t word) {
  for (uint32_t i = 2; i < BIG_LIMBS; i++) limbs[i] = 0;
  limbs[0] = (uint32_t)word;
  limbs[1] = (uint32_t)(word >> 32);
  struct big big = {limbs, 2};
  return big;
}

PARSER void big_multiply(struct big *big, uint32_t factor) {
  uint64_t carry = 0;
  for (uint32_t i = 0; i < big->size; i++, carry >>= 32) {
    carry += (uint64_t)big->limbs[i] * factor;
    big->limbs[i] = (uint32_t)carry;
  }
  if (carry > 0 && big->size < BIG_LIMBS) big->limbs[big->size++] = (uint32_t)carry;
}

// Multiplies by base^exponent, for a base of 2 or 5 and an exponent above 0.
PARSER void big_scale(struct big *big, uint32_t base, int exponent) {
  while (exponent > 0) {
    uint32_t factor = 1;
    for (; exponent > 0 && factor < 1U << 29; exponent--) factor *= base;
    big_multiply(big, factor);
  }
}

// Subtracts, unless `other` is the larger.
PARSER bool big_take(struct big *big, struct big other) {
  uint32_t top = big->size > other.size ? big->size : other.size;
  while (top > 1 && big->limbs[top - 1] == other.limbs[top - 1]) top--;
  if (big->limbs[top - 1] < other.limbs[top - 1]) return false;
  uint64_t borrow = 0;
  for (uint32_t i = 0; i < big->size; i++) {
    uint64_t difference = (uint64_t)big->limbs[i] - other.limbs[i] - borrow;
    big->limbs[i] = (uint32_t)difference;
    borrow = difference >> 63;
  }
  return true;
}

PARSER bool big_is_zero(struct big big) {
  uint32_t any = 0;
  for (uint32_t i = 0; i < big.size; i++) any |= big.limbs[i];
  return any == 0;
}

// The sign of 0.DIGITS less rest / divisor.
PARSER int digits_compare(struct slice digits, uint32_t count, struct big rest,
                          struct big divisor) {
  for (; count > 0; count--) {
    uint32_t digit = digits_take(&digits), quotient = 0;
    big_multiply(&rest, 10);
    while (quotient <= digit && big_take(&rest, divisor)) quotient++;
    if (quotient != digit) return quotient < digit ? 1 : -1;
  }
  return big_is_zero(rest) ? 0 : -1;
}

// `below` is what float_round left when it could not tell. The answer is that float or the next.
PARSER uint64_t float_break_tie(const struct numeral *number, uint64_t below, uint32_t width,
                                uint32_t scratch[TIE_SCRATCH_LIMBS]) {
  int fraction_bits = float_fraction_bits(width), biased = (int)(below >> fraction_bits);
  uint64_t one = (uint64_t)1 << fraction_bits;
  uint64_t mantissa = (below & (one - 1)) | (biased > 0 ? one : 0);
  int twos = (biased > 0 ? biased : 1) - (width == 64 ? 1023 : 127) - fraction_bits - 1;

  struct slice digits;
  uint32_t count = numeral_significant(number, &digits);
  int64_t place = count + number->exponent;
  if (place < POWER_LEAST || place > POWER_MOST + 1) return below;  // the bytes have changed
  int tens = (int)place;
  struct big midpoint = big_of(scratch, 2 * mantissa + 1), divisor = big_of(scratch + BIG_LIMBS, 1);
  big_scale(&midpoint, 2, twos - tens);
  big_scale(&divisor, 2, tens - twos);
  big_scale(&midpoint, 5, -tens);
  big_scale(&divisor, 5, tens);
  int sign = digits_compare(digits, count, midpoint, divisor);
  return below + (sign > 0 || (sign == 0 && (below & 1)));
}
