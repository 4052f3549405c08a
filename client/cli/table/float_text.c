// It tries each number of digits in turn, which is fast enough for a screenful.
#include "client/cli/table/float_text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TEXT_ROOM = 32 };
enum { LEAST_PLAIN_EXPONENT = -4, GREATEST_PLAIN_EXPONENT = 15 };

static const char ZEROS[] = "000000000000000";

static bool text_reads_as(const char *text, double value, int bits) {
  return (bits == 32 ? strtof(text, NULL) : strtod(text, NULL)) == value;
}

// Writes a value that is finite and has no sign, as %e does.
static void float_find_shortest(char text[TEXT_ROOM], double value, int bits) {
  for (int decimals = 0; decimals < DBL_DECIMAL_DIG; decimals++) {
    snprintf(text, TEXT_ROOM, "%.*e", decimals, value);
    if (text_reads_as(text, value, bits)) return;
    // Floats lie further apart above a power of two than below it, so the next text up may fit
    // where the nearest does not.
    char *last = strchr(text, 'e') - 1;
    if (*last == '9') continue;
    ++*last;
    if (text_reads_as(text, value, bits)) return;
  }
}

// From "D.DDDe+XX" or "De+XX".
static void label_add_plain(struct label *label, const char *text, int exponent) {
  const char *rest = text + 1 + (text[1] == '.');
  int count = (int)strcspn(rest, "e");
  if (exponent < 0) {
    label_printf(label, "0.%.*s%c%.*s", -exponent - 1, ZEROS, text[0], count, rest);
  } else if (exponent < count) {
    label_printf(label, "%c%.*s.%.*s", text[0], exponent, rest, count - exponent, rest + exponent);
  } else {
    label_printf(label, "%c%.*s%.*s.0", text[0], count, rest, exponent - count, ZEROS);
  }
}

void label_add_float(struct label *label, double value, int bits) {
  if (signbit(value) && !isnan(value)) label_add(label, "-");
  if (!isfinite(value)) {
    label_add(label, isnan(value) ? "nan" : "inf");
    return;
  }
  char text[TEXT_ROOM];
  float_find_shortest(text, fabs(value), bits);
  int exponent = (int)strtol(strchr(text, 'e') + 1, NULL, 10);
  if (exponent < LEAST_PLAIN_EXPONENT || exponent > GREATEST_PLAIN_EXPONENT) {
    label_add(label, text);
  } else {
    label_add_plain(label, text, exponent);
  }
}
