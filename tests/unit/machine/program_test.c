// What others rely on in compiled programs: fingerprints that last, and tables that stay small.
#include "tests/unit/machine/harness.h"

// The size is that of the program for starts, or for a machine's bytes. Users keep fingerprints in
// their summaries: a change to one here makes those unusable.
static const struct pinned {
  const char *format, *builtin, *delimiter, *starts_with, *ends_with;
  uint32_t lines_per_record;
  struct {
    uint32_t states, symbols, lookahead;
    uint64_t fingerprint;
  } expected;
} pins[] = {
    {.format = "delimited", .expected = {2, 2, 0, 0x681fd81781955db9}},
    {.format = "delimited", .delimiter = "\r\n", .expected = {3, 4, 1, 0xd58cb22ba15101a0}},
    {.format = "delimited", .delimiter = "::", .expected = {3, 2, 1, 0x6fcd4c8acdb5eaa4}},
    {.format = "lines", .expected = {3, 3, 0, 0x0f9970f38f7425e6}},
    {.format = "lines", .lines_per_record = 4, .expected = {3, 6, 6, 0x0c773603c46c9279}},
    {.format = "lines", .starts_with = "\\d{4}-\\d{2}", .expected = {3, 6, 8, 0x5f768eda1b706709}},
    {.format = "lines", .ends_with = "//", .expected = {4, 6, 2, 0xa4bf45dfc8564a96}},
    {.format = "csv", .expected = {8, 6, 0, 0x2169865b2a164656}},
    {.format = "jsonl", .expected = {2, 3, 0, 0xf9c21bf5a4e3dff5}},
    {.format = "json", .expected = {4, 24, 0, 0xc2789532f6aae9e5}},
    {.format = "json-array", .expected = {7, 36, 0, 0x9a1e5cae9c4981c2}},
    {.builtin = "json-tokens", .expected = {36, 120, 0, 0x66b3553e5a64a1c1}},
    {.builtin = "jsonl-tokens", .expected = {37, 124, 0, 0x2cb723aa4dc5bc80}},
    {.builtin = "json-brackets", .expected = {3, 4, 0, 0x414f2feff8878eaa}},
    {.builtin = "jsonl-minify", .expected = {5, 6, 0, 0xf18848c2a912955b}},
    {.builtin = "jsonl-quotes", .expected = {5, 5, 0, 0x80b8713791b73ed2}},
    {.builtin = "csv-to-tsv", .expected = {6, 8, 0, 0x06b2b5cd05581af5}},
};

START_TEST(sizes_and_fingerprints_are_pinned) {
  const struct pinned *pin = &pins[_i];
  struct recipe recipe = pin->format ? format_recipe(pin->format) : builtin_recipe(pin->builtin);
  if (pin->delimiter) recipe.delimiter = text(pin->delimiter);
  if (pin->starts_with) recipe.starts_with = text(pin->starts_with);
  if (pin->ends_with) recipe.ends_with = text(pin->ends_with);
  recipe.lines_per_record = pin->lines_per_record;
  struct program *program = compile(recipe);
  uint32_t symbols = program_symbol_count(program);
  ck_assert_msg(program->state_count == pin->expected.states && symbols == pin->expected.symbols &&
                    program->lookahead == pin->expected.lookahead &&
                    program_fingerprint(program) == pin->expected.fingerprint,
                "the program is {%u, %u, %u, 0x%016llx}", program->state_count, symbols,
                program->lookahead, (unsigned long long)program_fingerprint(program));
  program_free(program);
}
END_TEST

START_TEST(unlike_options_have_unlike_fingerprints) {
  struct dialect none = {.separator = {0},
                         .comment = {0},
                         .quote = NO_BYTE,
                         .escape = NO_BYTE,
                         .quote_escape = NO_BYTE,
                         .quoting = QUOTING_LOOSE};
  struct recipe recipes[] = {
      {.format = "delimited"},
      {.format = "delimited", .empty = EMPTY_SKIP},
      {.format = "delimited", .delimiter = text("ab")},
      {.format = "delimited", .delimiter = text("ac")},
      {.format = "delimited", .delimiter = text("aa")},
      {.format = "delimited", .delimiter = text("aa"), .overlapping = true},
      {.format = "lines", .dialect = none},
      {.format = "lines", .dialect = none, .lines_per_record = 2},
      {.format = "lines", .dialect = none, .lines_per_record = 3},
      {.format = "lines", .dialect = none, .starts_with = text("a")},
      {.format = "lines", .dialect = none, .starts_with = text("b")},
      {.format = "lines", .dialect = none, .ends_with = text("a")},
      {.format = "csv",
       .dialect = {.separator = {1, {','}},
                   .comment = {0},
                   .quote = '"',
                   .escape = NO_BYTE,
                   .quote_escape = NO_BYTE,
                   .quoting = QUOTING_LOOSE}},
      {.format = "csv",
       .dialect = {.separator = {1, {';'}},
                   .comment = {0},
                   .quote = '"',
                   .escape = NO_BYTE,
                   .quote_escape = NO_BYTE,
                   .quoting = QUOTING_LOOSE}},
      {.format = "csv",
       .dialect = {.separator = {1, {','}},
                   .comment = {0},
                   .quote = '"',
                   .escape = '\\',
                   .quote_escape = NO_BYTE,
                   .quoting = QUOTING_LOOSE}},
      {.format = "csv",
       .dialect = {.separator = {1, {','}},
                   .comment = {1, {'#'}},
                   .quote = '"',
                   .escape = NO_BYTE,
                   .quote_escape = NO_BYTE,
                   .quoting = QUOTING_LOOSE}},
      {.format = "jsonl"},
      {.format = "jsonl", .empty = EMPTY_KEEP},
      {.format = "json"},
      {.format = "json-array"},
  };
  uint64_t seen[COUNT_OF(recipes)];
  for (size_t i = 0; i < COUNT_OF(recipes); i++) {
    struct program *program = compile(recipes[i]);
    seen[i] = program_fingerprint(program);
    program_free(program);
    for (size_t j = 0; j < i; j++) REQUIRE(seen[i] != seen[j], "recipes %zu and %zu", j, i);
  }
}
END_TEST

START_TEST(the_facts_describe_the_rules) {
  struct recipe recipe = format_recipe("lines");
  recipe.shape = SHAPE_SPANS;
  struct program *program = compile(recipe);
  ck_assert_uint_eq(program->most_bytes, 0);
  ck_assert_uint_eq(program->most_marks, 2);
  ck_assert_uint_eq(program->flags, RULE_MARK_AFTER | RULE_CLOSES);
  ck_assert(!program->counts && !program->can_fail_at_end);
  program_free(program);

  recipe.shape = SHAPE_STARTS;
  recipe.lines_per_record = 2;
  program = compile(recipe);
  ck_assert_uint_eq(program->flags, RULE_STARTS);
  ck_assert(program->counts && program->can_fail_at_end);
  program_free(program);
}
END_TEST

START_TEST(entries_are_found_by_name) {
  for (size_t i = 0; format_at(i); i++) {
    ck_assert_ptr_eq(format_find(format_at(i)->name), format_at(i));
  }
  for (size_t i = 0; builtin_at(i); i++) {
    ck_assert_ptr_eq(builtin_find(builtin_at(i)->name), builtin_at(i));
  }
  ck_assert_ptr_null(format_find("newlines"));
  ck_assert_ptr_null(builtin_find("csv"));
  expect_refusal(format_recipe("c\nsv"), "no format named \"c\\nsv\"");
  expect_refusal(builtin_recipe("csv"), "no built-in machine named \"csv\"");
  expect_refusal((struct recipe){.builtin = "newlines", .shape = SHAPE_STARTS}, "makes no cuts");
  expect_refusal((struct recipe){.format = "jsonl", .shape = SHAPE_BYTES}, "can only split");
}
END_TEST

TCase *program_tests(void) {
  TCase *tests = tcase_create("program");
  tcase_add_loop_test(tests, sizes_and_fingerprints_are_pinned, 0, COUNT_OF(pins));
  tcase_add_test(tests, unlike_options_have_unlike_fingerprints);
  tcase_add_test(tests, the_facts_describe_the_rules);
  tcase_add_test(tests, entries_are_found_by_name);
  return tests;
}
