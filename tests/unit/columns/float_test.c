// Floats, against strtod and strtof bit for bit.
#include <float.h>
#include <math.h>

#include "tests/unit/columns/harness.h"

enum { LIMBS = 40, TEXT_ROOM = 4000 };

static bool big_bit(const uint32_t *big, int bit) {
  return bit >= 0 && (big[bit / 32] >> bit % 32 & 1);
}

// 5^q times a power of two, rounded down: its first 128 bits.
static unsigned __int128 first_bits_of_power(int q) {
  uint32_t big[LIMBS] = {0};
  big[q < 0 ? LIMBS - 1 : 0] = 1;
  for (int step = 0; step < abs(q); step++) {
    uint64_t carry = 0;
    for (int i = 0; i < LIMBS; i++) {
      uint32_t *limb = &big[q < 0 ? LIMBS - 1 - i : i];
      uint64_t wide = q < 0 ? carry << 32 | *limb : (uint64_t)*limb * 5 + carry;
      *limb = q < 0 ? wide / 5 : wide;
      carry = q < 0 ? wide % 5 : wide >> 32;
    }
  }
  int top = LIMBS * 32 - 1;
  while (!big_bit(big, top)) top--;
  unsigned __int128 bits = 0;
  for (int i = 0; i < 128; i++) bits = bits << 1 | big_bit(big, top - i);
  return bits;
}

START_TEST(the_table_holds_the_powers_of_five) {
  for (int q = POWER_LEAST; q <= POWER_MOST; q++) {
    unsigned __int128 bits = first_bits_of_power(q) + (q >= -27 && q < 0);
    struct power_of_five power = POWERS_OF_FIVE[q - POWER_LEAST];
    EXPECT(power.high == (uint64_t)(bits >> 64) && power.low == (uint64_t)bits, "5^%d", q);
  }
}
END_TEST

static void check_width(const char *text, int kind, uint64_t bits, bool overflows) {
  struct value_options options;
  struct column_type type = {.kind = kind};
  struct cell_value value;
  char with_comma[TEXT_ROOM];
  snprintf(with_comma, sizeof with_comma, "%s", text);
  char *point = strchr(with_comma, '.');
  if (point) *point = ',';
  for (int comma = 0; comma < 2; comma++) {
    value_options_init(&options, ',');
    if (comma) options.spelling.mark = MARK_COMMA;
    enum cell_result result = convert(comma ? with_comma : text, type, &options, &value);
    EXPECT(overflows ? result == CELL_UNFIT : result == CELL_VALUE && value.low == bits,
           "%u bits of %.900s", type_bits(type), text);
  }
}

static void check(const char *text) {
  double wide = strtod(text, NULL);
  float narrow = strtof(text, NULL);
  uint64_t wide_bits;
  uint32_t narrow_bits;
  memcpy(&wide_bits, &wide, sizeof wide);
  memcpy(&narrow_bits, &narrow, sizeof narrow);
  bool word = strpbrk(text, "nN");
  check_width(text, TYPE_FLOAT64, wide_bits, isinf(wide) && !word);
  check_width(text, TYPE_FLOAT32, narrow_bits, isinf(narrow) && !word);
  struct numeral number;
  if (!numeral_scan(guarded_cell(text, 0, true).text, MARK_POINT, &number)) return;
  EXPECT(float64_overflows(&number) == !!isinf(wide), "overflow of %.900s", text);
}

START_TEST(known_hard_cases) {
  const char *texts[] = {"0",
                         "-0",
                         "-0.0",
                         ".5",
                         "5.",
                         "+1.5",
                         "007.5",
                         "0.3",
                         "1e23",
                         "8.5e22",
                         "9007199254740993",
                         "9007199254740993.0000000000000000000001",
                         "9007199254740992.9999999999999999999999",
                         "5e-324",
                         "2.4703282292062327e-324",
                         "2.4703282292062328e-324",
                         "2.2250738585072011e-308",
                         "2.2250738585072012e-308",
                         "2.2250738585072014e-308",
                         "1.7976931348623157e308",
                         "1.7976931348623158e308",
                         "1.7976931348623159e308",
                         "1e308",
                         "1e309",
                         "0.0001e312",
                         "1e-400",
                         "9999999999999999999e-343",
                         "9999999999999999999e-342",
                         "99999999999999999999",
                         "18446744073709551616",
                         "0e999999999999999999999",
                         "1e999999999999999999999",
                         "-1e-999999999999999999999",
                         "1e4294967297",
                         "1e0000000000000000000000001",
                         "3.4028235e38",
                         "3.4028236e38",
                         "1.4e-45",
                         "7e-46",
                         "7.1e-46",
                         "1.17549435e-38",
                         "16777217",
                         "1.00000017881393432617187499",
                         "7.038531e-26",
                         "0.000000000000000000000000000000",
                         "nan",
                         "-NaN",
                         "+inf",
                         "-Infinity"};
  for (int i = 0; i < COUNT(texts); i++) check(texts[i]);
}
END_TEST

// Checks a point exactly between two floats, its nearest neighbours, and its first digits.
static void check_halfway(struct random *random, long double half) {
  char exact[TEXT_ROOM], text[TEXT_ROOM];
  int digits = random_percent(random, 50) ? 780 : 1500;
  snprintf(exact, sizeof exact, "%.*Le", digits, half);
  const char *exponent = strchr(exact, 'e');
  int size = exponent - exact;
  check(exact);
  snprintf(text, sizeof text, "%.*s1%.9s", size, exact, exponent);
  check(text);
  int last = size - 1;
  while (exact[last] == '0' || exact[last] == '.') last--;
  snprintf(text, sizeof text, "%.*s%.9s", last + 1, exact, exponent);
  check(text);
  snprintf(text, sizeof text, "%.*s%.9s", (int)random_between(random, 8, 26), exact, exponent);
  check(text);
  exact[last]--;
  for (int i = last + 1; i < size; i++) exact[i] = exact[i] == '.' ? '.' : '9';
  check(exact);
}

START_TEST(halfway_points) {
  if (LDBL_MANT_DIG < 64) SKIP("long double cannot hold a halfway point");
  struct random random = {test_seed()};
  check_halfway(&random, ldexpl(1, -1075));
  check_halfway(&random, ldexpl(1, -150));
  check_halfway(&random, ldexpl(1, -1022) - ldexpl(1, -1075));
  check_halfway(&random, ldexpl(1, 1024) - ldexpl(1, 970));
  check_halfway(&random, ldexpl(1, 128) - ldexpl(1, 103));
  for (int round = 0; round < 3000; round++) {
    bool wide = round % 2;
    int bits = wide ? 54 : 25, least = wide ? -1075 : -150, most = wide ? 970 : 103;
    uint64_t odd = random_next(&random) >> (64 - bits) | 1 | 1ULL << (bits - 1);
    int power = least + (int)random_below(&random, most - least + 1);
    if (round % 5 < 2) power = (int)random_below(&random, 30) - 18;  // ties of few digits
    if (round % 5 == 2) odd = odd >> random_below(&random, bits) | 1, power = least;  // subnormal
    check_halfway(&random, ldexpl(odd, power));
  }
}
END_TEST

// w * 10^q is a tie if w * 5^q is odd and one bit longer than a float holds.
START_TEST(ties_with_an_exponent) {
  struct random random = {test_seed()};
  for (int round = 0; round < 4000; round++) {
    int bits = round % 2 ? 54 : 25, q = random_below(&random, round % 2 ? 24 : 11);
    uint64_t five = 1;
    for (int i = 0; i < q; i++) five *= 5;
    uint64_t word = random_between(&random, 1ULL << (bits - 1), 1ULL << bits) / five | 1;
    char text[40];
    snprintf(text, sizeof text, "%llue%d", (unsigned long long)word << random_below(&random, 9), q);
    check(text);
  }
}
END_TEST

START_TEST(random_digits_at_every_exponent) {
  struct random random = {test_seed()};
  for (int round = 0; round < 60000; round++) {
    char text[TEXT_ROOM];
    int count = random_between(&random, 2, round % 50 ? 24 : 900);
    random_fill(&random, (uint8_t *)text, count, round % 4 ? "0123456789" : "0000099999", 10);
    text[random_below(&random, count)] = '.';
    text[count] = 0;
    int reach = round % 3 == 1 ? 50 : 360;
    if (round % 3) sprintf(text + count, "e%d", (int)random_below(&random, 2 * reach) - reach);
    check(text);
  }
}
END_TEST

START_TEST(only_a_long_number_next_to_a_tie_needs_the_host) {
  struct value_options options = options_of(";");
  struct column_type type = type_of("float64");
  struct cell_value value;
  const char *texts[] = {"9.007.199.254.740.993,0000000000000000000001",
                         "9007199254740993,0000000000000000000000", "0,1234567890123456789012345"};
  for (int i = 0; i < COUNT(texts); i++) {
    ck_assert_int_eq(
        cell_convert(guarded_cell(texts[i], 0, true), type, options.spelling, &options, &value),
        i == 0 ? CELL_UNDECIDED : CELL_VALUE);
  }
  ck_assert_int_eq(convert(texts[0], type, &options, &value), CELL_VALUE);
  ck_assert_uint_eq(value.low, 0x4340000000000001);
}
END_TEST

START_TEST(a_million_zeros_are_made_up_for) {
  enum { ZEROS = 1000000 };
  char *text = malloc(ZEROS + 80);
  int size = sprintf(text, "0.%0*d90071992547409930000000001e%d", ZEROS, 0, ZEROS + 16);
  struct raw_cell cell = raw_cell_of((uint8_t *)text, size, false);
  struct value_options options = options_of("");
  struct inference found = infer_from_cells(&cell, 1, &options);
  struct cell_value value;
  enum cell_result result =
      cell_convert_on_host(cell, found.type, found.spelling, &options, &value);
  free(text);
  ck_assert_int_eq(result, CELL_VALUE);
  ck_assert_uint_eq(value.low, 0x4340000000000001);
}
END_TEST

TCase *float_tests(void) {
  TCase *tests = tcase_create("float");
  tcase_add_test(tests, the_table_holds_the_powers_of_five);
  tcase_add_test(tests, known_hard_cases);
  tcase_add_test(tests, halfway_points);
  tcase_add_test(tests, ties_with_an_exponent);
  tcase_add_test(tests, random_digits_at_every_exponent);
  tcase_add_test(tests, only_a_long_number_next_to_a_tie_needs_the_host);
  tcase_add_test(tests, a_million_zeros_are_made_up_for);
  return tests;
}
