// The words for a bad record.
#include <stdlib.h>

#include "tests/unit/machine/csv_reference.h"
#include "tests/unit/machine/documents.h"

static const struct {
  enum fault fault;
  const char *record;
  size_t offset;
  const char *explanation;
} examples[] = {
    {FAULT_FIELDS, "1,\"a,\n\",3,4,\r\n", 12, "expected 3 fields, found 5"},
    {FAULT_FIELDS, "1", 0, "expected 3 fields, found 1"},
    {FAULT_QUOTE, "1,\"x\" y,3\n", 6,
     "expected a separator or a line end after the closing quote, found 'y' at column 7"},
    {FAULT_QUOTE, "1,\"x,3", 5, "expected a closing quote in field 2, found the end of the line"},
    {FAULT_UTF8, "\xc3\xa9,caf\xe9\"", 7,
     "expected UTF-8, found the byte 0xe9 at column 6; if the input has another encoding, give "
     "--encoding"},
    {FAULT_SYNTAX, "{\"a\":[1] x}", 9, "expected ',' or '}', found 'x' at column 10"},
    {FAULT_SYNTAX, "[{},\r\n 1x]", 8,
     "expected ',' or ']', found 'x' at column 3 of the record's line 2"},
    {FAULT_SYNTAX, "{'a':1}", 1, "expected a key in double quotes or '}', found '\\'' at column 2"},
    {FAULT_SYNTAX, "{\"a\":}", 5, "expected a value, found '}' at column 6"},
    {FAULT_SYNTAX, "\"a\tb\"", 2, "expected a closing '\"', found '\\t' at column 3"},
    {FAULT_SYNTAX, "{} {}", 3, "expected nothing after the value, found '{' at column 4"},
    {FAULT_SYNTAX, "nan", 1, "expected 'null', found 'a' at column 2"},
    {FAULT_TRUNCATED, "{\"a\"\r\n", 4, "expected ':', found the end of the record"},
    {FAULT_TRUNCATED, "[1.", 2, "expected a digit, found the end of the record"},
    {FAULT_DEPTH, "[[", 1, "expected at most 1024 levels of nesting, found '[' at column 2"},
};

START_TEST(says_what_was_expected_and_found) {
  struct recipe recipe = format_recipe("csv");
  struct text record = text(examples[_i].record);
  for (; record.size > examples[_i].offset; record.size--) {
    char explanation[EXPLANATION_SIZE];
    check_explain(&recipe, 3, record, examples[_i].offset, examples[_i].fault, explanation);
    ck_assert_str_eq(explanation, examples[_i].explanation);
  }
}
END_TEST

START_TEST(counts_fields_in_the_dialect) {
  char explanation[EXPLANATION_SIZE];
  struct recipe recipe = format_recipe("csv");
  recipe.dialect.spare_field_after = 1;
  check_explain(&recipe, 1, text("a,b"), 1, FAULT_FIELDS, explanation);
  ck_assert_str_eq(explanation, "expected 1 field, found at least 2");
  recipe = format_recipe("csv");
  recipe.dialect.separator = token_of("||");
  check_explain(&recipe, 2, text("a|b|||c||\n"), 9, FAULT_FIELDS, explanation);
  ck_assert_str_eq(explanation, "expected 2 fields, found 3");
}
END_TEST

START_TEST(any_bytes_give_a_printable_line) {
  struct random random = {test_seed()};
  struct recipe recipe = format_recipe("csv");
  for (int round = 0; round < 20000; round++) {
    recipe.dialect = dialect_random(&random);
    struct input input =
        round % 2 ? input_of_csv(&random, &recipe.dialect) : input_of_values(&random, "", " ", "");
    if (round % 100 == 0) input_add_nest(memset(&input, 0, sizeof input), &random, 1100);
    input_damage(&input, &random);
    // A copy of the exact size, so that a sanitizer sees a read past its end.
    uint8_t *bytes = memcpy(malloc(input.size + !input.size), input.bytes, input.size);
    size_t offset = round % 7 ? random_below(&random, input.size + 3) : SIZE_MAX;
    char explanation[EXPLANATION_SIZE];
    check_explain(&recipe, 2, (struct text){bytes, input.size}, offset,
                  (enum fault)random_below(&random, FAULT_QUOTE + 2), explanation);
    free(bytes);
    REQUIRE(explanation[0], "no explanation");
    for (const char *at = explanation; *at; at++) REQUIRE(*at >= ' ' && *at <= '~', "unprintable");
  }
}
END_TEST

TCase *explain_tests(void) {
  TCase *tests = tcase_create("explain");
  tcase_add_loop_test(tests, says_what_was_expected_and_found, 0, COUNT_OF(examples));
  tcase_add_test(tests, counts_fields_in_the_dialect);
  tcase_add_test(tests, any_bytes_give_a_printable_line);
  return tests;
}
