// The checks of every format: each record gets the reason that it would get alone.
#include "tests/unit/machine/checker.h"
#include "tests/unit/machine/csv_reference.h"
#include "tests/unit/machine/documents.h"
#include "tests/unit/machine/json_reference.h"

static uint32_t judge_utf8(const struct checker *checker, const struct input *input,
                           struct record record) {
  (void)checker;
  return utf8_is_valid(input, record.start, record.content_end) ? 0 : FAULT_UTF8;
}

// Whether the two bytes at `at` are the start of some character.
static bool starts_character(const struct input *input, size_t at) {
  struct input padded = input_of("..\x80\x80");
  memcpy(padded.bytes, input->bytes + at, at + 1 < input->size ? 2 : 1);
  bool starts = false;
  for (size_t size = 1; size <= 4; size++) starts |= utf8_is_valid(&padded, 0, size);
  return starts;
}

// The earliest fault counts, and at one byte that of UTF-8.
static uint32_t judge_csv(const struct checker *checker, const struct input *input,
                          struct record record) {
  struct csv_verdict verdict =
      csv_judge(&checker->recipe.dialect, input, record.start, checker->fields);
  size_t end = verdict.fault ? verdict.position : record.content_end;
  if (!utf8_is_valid(input, record.start, end)) return FAULT_UTF8;
  return end < record.content_end && !starts_character(input, end) ? FAULT_UTF8 : verdict.fault;
}

static uint32_t judge_json(const struct checker *checker, const struct input *input,
                           struct record record) {
  static struct answer tokens;
  tokens.size = 0;
  struct verdict verdict = json_read(input, record.start, record.content_end, true, &tokens);
  bool at_cr = verdict.fault && input->bytes[verdict.position] == '\r';
  return at_cr && strcmp(checker->recipe.format, "jsonl") == 0 ? FAULT_TRUNCATED : verdict.fault;
}

static const struct json_format {
  const char *name, *before, *between, *after;
  enum empty_records empty;
} json_formats[] = {
    {"jsonl", "", "\n", "", EMPTY_DEFAULT},   {"jsonl", " ", "\r\n", "\r\n", EMPTY_DEFAULT},
    {"jsonl", "", "\r\n", "\n ", EMPTY_KEEP}, {"json", "", " ", "", EMPTY_DEFAULT},
    {"json", "", "", "\n", EMPTY_DEFAULT},    {"json-array", "[", ",", "]", EMPTY_DEFAULT},
};

static struct checker json_checker(const struct json_format *format) {
  struct recipe recipe = format_recipe(format->name);
  recipe.empty = format->empty;
  return checker_compile(recipe, 0, judge_json);
}

START_TEST(damaged_json) {
  const struct json_format *format = &json_formats[_i];
  struct random random = {test_seed() + _i};
  struct checker checker = json_checker(format);
  for (int round = 0; round < 8000; round++) {
    struct input input = input_of_values(&random, format->before, format->between, format->after);
    input_damage(&input, &random);
    checker_expect(&checker, &input, &random);
  }
  for (int reason = 0; reason <= FAULT_TRUNCATED; reason++) ck_assert(checker.seen[reason] > 0);
  checker_free(&checker);
}
END_TEST

// The brackets of a `json-array` do not count.
START_TEST(a_record_may_be_1024_deep) {
  const struct json_format *format = &json_formats[_i];
  struct random random = {test_seed() + _i};
  struct checker checker = json_checker(format);
  for (int round = 0; round < 32; round++) {
    int depth = (int[]){1023, 1024, 1025, 1100}[round % 4];
    struct input input = input_of(format->before);
    input_add_nest(&input, &random, depth);
    input_add(&input, format->between);
    input_add(&input, "{\"a\":[{}]}");
    input_add(&input, format->after);
    size_t too_deep = checker.seen[FAULT_DEPTH];
    checker_expect(&checker, &input, &random);
    ck_assert_uint_eq(checker.seen[FAULT_DEPTH] - too_deep, depth > 1024);
    input_damage(&input, &random);
    checker_expect(&checker, &input, &random);
  }
  checker_free(&checker);
}
END_TEST

// Mostly whole characters and `pieces`, which end with NULL.
static struct input input_of_text(struct random *random, const char *const *pieces) {
  static const char *const characters[] = {"a", "\xc3\xa9", "\xe2\x82\xac", "\xf0\x9f\x98\x80"};
  size_t piece_count = 0;
  while (pieces[piece_count]) piece_count++;
  struct input input = {0};
  for (uint64_t n = random_below(random, 14); n > 0; n--) {
    input_add(&input, random_percent(random, 50) ? pieces[random_below(random, piece_count)]
                                                 : characters[random_below(random, 4)]);
  }
  input_damage(&input, random);
  return input;
}

static void expect_reasons(struct checker checker, const char *const *pieces, uint64_t seed) {
  struct random random = {test_seed() + seed};
  for (int round = 0; round < 2000; round++) {
    struct input input = input_of_text(&random, pieces);
    checker_expect(&checker, &input, &random);
  }
  ck_assert(checker.seen[0] > 0 && checker.seen[FAULT_UTF8] > 0);
  checker_free(&checker);
}

START_TEST(csv_rows) {
  struct random random = {test_seed() + _i};
  struct recipe recipe = format_recipe("csv");
  recipe.empty = _i % 2 ? EMPTY_KEEP : EMPTY_DEFAULT;
  if (_i > 0) recipe.dialect = dialect_random(&random);
  if (recipe.dialect.quote == 0xff) recipe.dialect.quote = '"';
  uint32_t fields = recipe.dialect.spare_field_after;
  if (fields == 0) fields = 1 + _i % 3;
  struct checker checker = checker_compile(recipe, fields, judge_csv);
  for (int round = 0; round < 1500; round++) {
    struct input input = input_of_csv(&random, &recipe.dialect);
    if (round % 4 == 0) input_damage(&input, &random);
    checker_expect(&checker, &input, &random);
  }
  ck_assert(checker.seen[0] > 0 && checker.seen[FAULT_UTF8] > 0 && checker.seen[FAULT_FIELDS] > 0);
  ck_assert(_i > 0 || checker.seen[FAULT_QUOTE] > 0);
  checker_free(&checker);
}
END_TEST

START_TEST(lines_and_their_groups) {
  struct recipe recipe = format_recipe("lines");
  if (_i % 4 == 1) recipe.lines_per_record = 2;
  if (_i % 4 == 2) recipe.starts_with = text("a");
  if (_i % 4 == 3) recipe.ends_with = text("\xc3\xa9");
  if (_i >= 4) recipe.dialect.comment = token_of(_i >= 8 ? "##" : "#");
  if (_i >= 8) recipe.empty = EMPTY_SKIP;
  expect_reasons(checker_compile(recipe, 0, judge_utf8),
                 (const char *[]){"\n", "\r", "\r\n", "\n#", "#", NULL}, _i);
}
END_TEST

// Some are characters, some are parts of one, and some can overlap themselves.
static const char *const delimiters[] = {"\n",       "\r\n",   "aa",       "\xff",
                                         "\xa9",     "\xc3",   "\xc3\xa9", "\x82\xac",
                                         "\xa9\xa9", "a\xe2z", "\xff\n"};

START_TEST(delimiters_of_any_bytes) {
  struct recipe recipe = format_recipe("delimited");
  recipe.delimiter = text(delimiters[_i / 4]);
  recipe.overlapping = _i % 2;
  recipe.empty = _i / 2 % 2 ? EMPTY_SKIP : EMPTY_DEFAULT;
  expect_reasons(checker_compile(recipe, 0, judge_utf8), (const char *[]){delimiters[_i / 4], NULL},
                 _i);
}
END_TEST

START_TEST(a_split_by_machine) {
  struct recipe recipe = machine_recipe(
      "out \";\" out cut\n out \"'\" in\n out any out\n in \"'\" out\n in any in", SHAPE_STARTS);
  expect_reasons(checker_compile(recipe, 0, judge_utf8), (const char *[]){";", ";", "'", NULL}, 0);
}
END_TEST

// The first two bytes settle all that is special about a character.
START_TEST(every_start_of_a_character) {
  struct random random = {test_seed()};
  struct checker checker = checker_compile(format_recipe("delimited"), 0, judge_utf8);
  struct input input = input_of("..\x80\xbf");
  for (int pair = 0x8000; pair <= 0xffff; pair++) {
    input.bytes[0] = (uint8_t)(pair >> 8);
    input.bytes[1] = (uint8_t)pair;
    if (input.bytes[1] == '\n') continue;
    for (input.size = 2; input.size <= 4; input.size++) checker_expect(&checker, &input, &random);
  }
  // Of two bytes; of three, less the surrogates; of four.
  ck_assert_uint_eq(checker.seen[0], 0x780 + (0xf800 - 0x800) / 0x40 + 0x100000 / 0x1000);
  checker_free(&checker);
}
END_TEST

static void expect_no_check(struct recipe recipe, const char *words) {
  struct failure failure = {0};
  ck_assert_ptr_null(check_compile(&recipe, checks_needed(&recipe) - 1, 0, &failure));
  ck_assert_int_eq(failure.kind, FAILURE_USAGE);
  ck_assert_msg(strstr(failure.message, words), "%s", failure.message);
}

START_TEST(what_cannot_be_checked_is_refused) {
  expect_no_check(builtin_recipe("newlines"), "split");
  expect_no_check(format_recipe("csv"), "--fields");
  expect_no_check(machine_recipe("s \"\\xff\" s cut\ns any s", SHAPE_STARTS), "ASCII");
  uint8_t delimiter[PROGRAM_MAX_DELIMITER];
  memset(delimiter, 0xff, sizeof delimiter);
  expect_no_check(
      (struct recipe){.format = "delimited", .delimiter = {delimiter, sizeof delimiter}},
      "at most 248");
}
END_TEST

START_TEST(reasons_keep_their_numbers_and_words) {
  static const char *const names[] = {NULL,     "utf8",  "syntax", "truncated", "depth",
                                      "fields", "quote", "type",   NULL};
  for (uint32_t i = 0; i < COUNT_OF(names); i++) ck_assert_pstr_eq(fault_name(i), names[i]);
}
END_TEST

TCase *check_tests(void) {
  TCase *tests = tcase_create("check");
  tcase_add_loop_test(tests, damaged_json, 0, COUNT_OF(json_formats));
  tcase_add_loop_test(tests, a_record_may_be_1024_deep, 0, COUNT_OF(json_formats));
  tcase_add_loop_test(tests, csv_rows, 0, 60);
  tcase_add_loop_test(tests, lines_and_their_groups, 0, 12);
  tcase_add_loop_test(tests, delimiters_of_any_bytes, 0, 4 * COUNT_OF(delimiters));
  tcase_add_test(tests, a_split_by_machine);
  tcase_add_test(tests, every_start_of_a_character);
  tcase_add_test(tests, what_cannot_be_checked_is_refused);
  tcase_add_test(tests, reasons_keep_their_numbers_and_words);
  return tests;
}
