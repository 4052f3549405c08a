// The `csv` format and its two machines against a recursive-descent reader.
#include "tests/unit/machine/csv_reference.h"

static struct recipe recipe_with(struct recipe recipe, struct dialect dialect,
                                 enum empty_records empty) {
  recipe.dialect = dialect;
  recipe.empty = empty;
  return recipe;
}

START_TEST(the_format_and_the_machines_see_the_same_rows) {
  struct random random = {test_seed() + _i};
  struct dialect dialect = _i == 0 ? format_recipe("csv").dialect : dialect_random(&random);
  enum empty_records empty = _i % 2 ? EMPTY_KEEP : EMPTY_DEFAULT;
  struct recipe format = recipe_with(format_recipe("csv"), dialect, empty);
  struct programs rows = programs_compile(format);
  struct programs fields =
      programs_compile(recipe_with(builtin_recipe("csv-fields"), dialect, empty));
  struct programs tsv = programs_compile(recipe_with(builtin_recipe("csv-to-tsv"), dialect, empty));
  for (int round = 0; round < (_i == 0 ? 3000 : 300); round++) {
    static struct csv_answers answers;
    struct input input = input_of_csv(&random, &dialect);
    csv_read(&format, &input, &answers);
    programs_expect(&rows, &input, &answers.rows);
    programs_expect(&fields, &input, &answers.fields);
    programs_expect(&tsv, &input, &answers.tsv);
  }
  programs_free(&rows);
  programs_free(&fields);
  programs_free(&tsv);
}
END_TEST

START_TEST(quotes) {
  struct recipe tsv = builtin_recipe("csv-to-tsv");
  expect_output(tsv, ",\"\",\"x\n\"\"\\\"\n\n1,2,", "\\N\t\tx\\n\"\\\\\n1\t2\t\\N\n");
  expect_output(tsv, "\"x\ny\"  ,5\" nail\n", "x\\ny\t5\" nail\n");
  expect_output(builtin_recipe("csv-fields"), "a,\"b,c\"\r\nd,e", ",\n,\n");
  tsv.dialect.quoting = QUOTING_LOOSE;
  expect_output(tsv, "\"a\" ,\"a\"b\"\r\n", "a \tab\"\n");
}
END_TEST

START_TEST(escapes) {
  struct recipe tsv = builtin_recipe("csv-to-tsv");
  tsv.dialect.quote_escape = '\\';
  expect_output(tsv, "C:\\tmp,\"say \\\"hi\\\", \\\\ \\n\"", "C:\\\\tmp\tsay \"hi\", \\\\ \\\\n\n");
  tsv.dialect.escape = '\\';
  expect_output(tsv, "\"a\\tb\",\\N,\\Nx,\"\\N\",\\b\\Z\\r", "a\\tb\t\\N\tNx\tN\t\b\x1a\\r\n");
  tsv.dialect.quoting = QUOTING_LOOSE;
  expect_output(tsv, "\"a\\tb\",\\N", "atb\tN\n");
  tsv.dialect.escape = tsv.dialect.quote_escape = '"';
  expect_output(tsv, "\"a\"\"b\",c\"d", "a\"b\tc\"d\n");
}
END_TEST

START_TEST(separators) {
  struct recipe tsv = builtin_recipe("csv-to-tsv");
  tsv.dialect.skip_spaces = true;
  expect_output(tsv, "1,  \"a, b\", , c ", "1\ta, b\t\\N\tc \n");
  tsv.dialect.spare_field_after = 2;
  expect_output(tsv, "1,a,\n2,\n3,, \n4,b,c\n5,d,", "1\ta\n2\t\\N\n3\t\\N\n4\tb\tc\n5\td\n");
  tsv = builtin_recipe("csv-to-tsv");
  tsv.dialect.separator = token_of("||");
  tsv.dialect.comment = token_of("##");
  expect_output(tsv, "##\"\n#||a|b|||\"||\"c||d\"", "#\ta|b\t|\"\tc||d\n");
}
END_TEST

START_TEST(a_stray_quote_that_joins_rows_has_advice) {
  struct input input = input_of("a,b\n1,\"open\n2,\"x\"\n");
  struct recipe recipes[] = {format_recipe("csv"), builtin_recipe("csv-to-tsv")};
  struct program *program = compile(recipes[_i]);
  struct chunk chunk = chunk_of(program, &input, 0, input.size);
  struct tally tally = scalar_run(program, &chunk, (struct carry){0}, input.size, NULL);
  const struct reason *reason = &program->reasons[tally.reason];
  ck_assert(tally.failed && reason->names_record);
  ck_assert_uint_eq(tally.last_start, 4);
  ck_assert(strstr(reason->advice, "--quoting line") && strstr(reason->advice, "--quote none") &&
            strstr(reason->advice, "--quote-escape"));
  program_free(program);
}
END_TEST

static void expect_no_dialect(const char *separator, const char *comment, int quote, int escape,
                              const char *words) {
  struct recipe recipe = format_recipe("csv");
  recipe.dialect.separator = token_of(separator);
  recipe.dialect.comment = token_of(comment);
  recipe.dialect.quote = quote;
  recipe.dialect.escape = escape;
  expect_refusal(recipe, words);
}

START_TEST(clashing_bytes_are_named) {
  expect_no_dialect("\"", "", '"', NO_BYTE, "--separator and --quote");
  expect_no_dialect(",\"", "", '"', NO_BYTE, "--separator and --quote");
  expect_no_dialect(",", "", '"', ',', "--separator and --escape");
  expect_no_dialect("\n", "", '"', NO_BYTE, "--separator cannot be a line end");
  expect_no_dialect(",", "#\r", '"', NO_BYTE, "--comment cannot hold a line end");
  expect_no_dialect(",", "", '\r', NO_BYTE, "--quote cannot be a line end");
  expect_no_dialect("||", "|#", '"', NO_BYTE, "--separator and --comment");
  struct recipe recipe = builtin_recipe("csv-fields");
  recipe.dialect.separator = token_of("||");
  struct failure failure = {0};
  ck_assert_ptr_null(machine_render(&recipe, RENDER_RULES, &failure));
  ck_assert_ptr_nonnull(strstr(failure.message, "of one byte"));
  recipe.dialect.spare_field_after = 2;
  expect_refusal(recipe, "empty last field");
}
END_TEST

// Summaries and carries that release 0.1 stored are read with --quoting loose.
static const struct {
  int separator, comment, quote, escape;
  enum empty_records empty;
  struct {
    uint32_t states;
    uint64_t fingerprint;
  } programs[3];  // csv, csv-fields and csv-to-tsv
} released[] = {
    {',',
     NO_BYTE,
     '"',
     NO_BYTE,
     EMPTY_DEFAULT,
     {{5, 0xe6bb6ff7138e0faa}, {4, 0xd71d6e558ff86408}, {5, 0xfa228f1b2e0ff7aa}}},
    {';',
     '#',
     '"',
     NO_BYTE,
     EMPTY_KEEP,
     {{7, 0x53949bfb71ea4d96}, {6, 0x5abaf707108ff5bb}, {7, 0x6e55a594593305b6}}},
    {',',
     NO_BYTE,
     '"',
     '\\',
     EMPTY_DEFAULT,
     {{8, 0xc8a0c91da501fff5}, {7, 0x0ced672edebe346e}, {7, 0xf78e91c6fcdb7cd9}}},
    {'\t',
     '#',
     NO_BYTE,
     '\\',
     EMPTY_KEEP,
     {{6, 0x5f531a62fafed28f}, {5, 0x3ef2f38b9f8e4a31}, {6, 0xb7c4fad2ce3846fc}}},
    {'\t',
     NO_BYTE,
     NO_BYTE,
     NO_BYTE,
     EMPTY_DEFAULT,
     {{3, 0x34c661de9caaa4ce}, {2, 0xc737861edc573b01}, {3, 0xcc09ce2271a8376a}}},
    {' ',
     ' ',
     '\'',
     'N',
     EMPTY_DEFAULT,
     {{9, 0xb482505abe21cad3}, {8, 0xaf0b83f83e484629}, {8, 0x2c97d29cf9c3ae80}}},
    {'|',
     '"',
     '"',
     '"',
     EMPTY_DEFAULT,
     {{6, 0xa9dff75c706b95f5}, {5, 0x89c9408154c0be58}, {6, 0x850023c404861d98}}},
};

START_TEST(loose_programs_are_those_of_release_0_1) {
  struct dialect dialect = {
      .separator = token_of_byte(released[_i].separator),
      .comment = token_of_byte(released[_i].comment),
      .quote = released[_i].quote,
      .escape = released[_i].escape,
      .quote_escape = NO_BYTE,
      .quoting = QUOTING_LOOSE,
  };
  struct recipe recipes[] = {format_recipe("csv"), builtin_recipe("csv-fields"),
                             builtin_recipe("csv-to-tsv")};
  for (size_t i = 0; i < COUNT_OF(recipes); i++) {
    struct program *program = compile(recipe_with(recipes[i], dialect, released[_i].empty));
    ck_assert_uint_eq(program->state_count, released[_i].programs[i].states);
    ck_assert_uint_eq(program_fingerprint(program), released[_i].programs[i].fingerprint);
    program_free(program);
  }
}
END_TEST

TCase *csv_tests(void) {
  TCase *tests = tcase_create("csv");
  tcase_add_loop_test(tests, the_format_and_the_machines_see_the_same_rows, 0, 80);
  tcase_add_test(tests, quotes);
  tcase_add_test(tests, escapes);
  tcase_add_test(tests, separators);
  tcase_add_loop_test(tests, a_stray_quote_that_joins_rows_has_advice, 0, 2);
  tcase_add_test(tests, clashing_bytes_are_named);
  tcase_add_loop_test(tests, loose_programs_are_those_of_release_0_1, 0, COUNT_OF(released));
  return tests;
}
