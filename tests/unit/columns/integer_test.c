// Integers and decimals, against 128-bit arithmetic.
#include "tests/unit/columns/harness.h"

// Writes the digits of a size, after some zeros.
static char *print_wide(char *to, unsigned __int128 size, int least_digits) {
  char digits[80];
  int count = 0;
  for (; size > 0 || count < least_digits; size /= 10) digits[count++] = '0' + size % 10;
  while (count > 0) *to++ = digits[--count];
  *to = 0;
  return to;
}

static __int128 ten_to(int power) {
  __int128 value = 1;
  while (power-- > 0) value *= 10;
  return value;
}

START_TEST(integers_never_wrap) {
  const struct {
    const char *name;
    __int128 least, most;
  } ranges[] = {{"int8", INT8_MIN, INT8_MAX},
                {"int16", INT16_MIN, INT16_MAX},
                {"int32", INT32_MIN, INT32_MAX},
                {"int64", INT64_MIN, INT64_MAX},
                {"uint64", 0, UINT64_MAX}};
  struct value_options options = options_of("");
  struct random random = {test_seed()};
  struct column_type type = type_of(ranges[_i].name);
  for (int round = 0; round < 30000; round++) {
    __int128 near = round % 3 == 0   ? (__int128)1 << random_below(&random, 70)
                    : round % 3 == 1 ? ten_to(random_below(&random, 25))
                                     : (__int128)random_below(&random, 12) << 64;
    __int128 size = near + random_below(&random, 7) - (near < 3 ? 0 : 3);
    bool negative = random_percent(&random, 50);
    char text[100];
    print_wide(stpcpy(text, negative ? "-" : round % 5 ? "" : "+"), size, round % 7 ? 1 : 30);
    __int128 expected = negative ? -size : size;
    bool fits = expected >= ranges[_i].least && expected <= ranges[_i].most;
    struct cell_value value;
    EXPECT(convert(text, type, &options, &value) == (fits ? CELL_VALUE : CELL_UNFIT), "%s", text);
    EXPECT(!fits || value.low == (uint64_t)expected, "%s", text);
  }
}
END_TEST

// Writes digits * 10^-places, with its point moved and an exponent that makes up for it.
static void print_scaled(char *text, __int128 digits, int places, int exponent) {
  if (digits < 0) *text++ = '-';
  int after = places + exponent;
  char *end = print_wide(text, digits < 0 ? -digits : digits, after + 1);
  memmove(end - after + 1, end - after, after + 1);
  end[-after] = '.';
  if (exponent) sprintf(end + 1, "e%d", exponent);
}

START_TEST(decimals_lose_no_digit) {
  struct value_options options = options_of("");
  struct random random = {test_seed()};
  int fitted = 0;
  for (int round = 0; round < 60000; round++) {
    struct column_type type = {.kind = TYPE_DECIMAL, .precision = random_between(&random, 1, 38)};
    type.scale = random_below(&random, type.precision + 1);
    int count = random_below(&random, 39), zeros = random_below(&random, 39 - count);
    unsigned __int128 bits = (unsigned __int128)random_next(&random) << 64;
    bits |= random_next(&random);
    __int128 digits = round % 4 ? (__int128)(bits % ten_to(count)) : ten_to(count) - 1;
    digits *= ten_to(zeros) * (round % 3 ? 1 : -1);
    int places = random_below(&random, 39), shift = type.scale - places;
    char text[120];
    print_scaled(text, digits, places,
                 round % 5 ? 0 : (int)random_below(&random, places + 9) - places);

    __int128 expected = shift < 0 ? digits / ten_to(-shift) : 0;
    bool fits = shift < 0 ? digits % ten_to(-shift) == 0
                          : !__builtin_mul_overflow(digits, ten_to(shift), &expected);
    fits &= expected < ten_to(type.precision) && expected > -ten_to(type.precision);
    struct cell_value value;
    EXPECT(convert(text, type, &options, &value) == (fits ? CELL_VALUE : CELL_UNFIT),
           "%s as (%d,%d)", text, type.precision, type.scale);
    EXPECT(!fits || (value.low == (uint64_t)expected && value.high == (uint64_t)(expected >> 64)),
           "%s as (%d,%d)", text, type.precision, type.scale);
    fitted += fits;
  }
  ck_assert_int_gt(fitted, 5000);
}
END_TEST

TCase *integer_tests(void) {
  TCase *tests = tcase_create("integer");
  tcase_add_loop_test(tests, integers_never_wrap, 0, 5);
  tcase_add_test(tests, decimals_lose_no_digit);
  return tests;
}
