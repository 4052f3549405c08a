#include "kernels/columns/floats.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// No point halfway between two doubles has more than 768 digits. Of later ones it matters only
// whether any is not zero.
enum { DECIDING_DIGITS = 800 };

uint64_t float_round_on_host(const struct numeral *number, uint32_t width) {
  // Digits and an exponent, with no mark, read the same in every locale.
  char text[DECIDING_DIGITS + 32];
  struct slice digits;
  uint32_t left = numeral_significant(number, &digits), size = 0;
  if (left == 0) return 0;
  for (; left > 0 && size < DECIDING_DIGITS; left--) text[size++] = '0' + digits_take(&digits);
  int64_t exponent = number->exponent + left;
  bool more = false;
  for (; left > 0 && !more; left--) more = digits_take(&digits) != 0;
  snprintf(text + size, sizeof text - size, "%de%" PRId64, more, exponent - 1);

  if (width == 32) {
    float value = strtof(text, NULL);
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
  }
  double value = strtod(text, NULL);
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}
