// The head's scanner against the compiled grammar, on random text in random dialects.
#include "daemon/sources/head/scanner.h"

#include <string.h>

#include "kernels/scalar.h"
#include "tests/support/random.h"
#include "tests/unit/sources/harness.h"

enum { DIALECTS = 60, INPUTS = 400, MOST_SIZE = 40, ROOM = 4 * MOST_SIZE };

static struct token token_among(struct random *random, const char *const *texts, size_t count) {
  const char *text = texts[random_below(random, count)];
  struct token token = {.size = (uint8_t)strlen(text)};
  memcpy(token.bytes, text, token.size);
  return token;
}

static struct dialect dialect_random(struct random *random) {
  static const char *const separators[] = {",", ",", " ", ",,", ",a,", " ,"};
  static const char *const comments[] = {"", "", "#", "##"};
  static const int escapes[] = {NO_BYTE, NO_BYTE, '\\', '"'};
  static const int quote_escapes[] = {NO_BYTE, '\\', '"', '#'};
  struct dialect dialect = DIALECT_DEFAULT;
  dialect.separator = token_among(random, separators, LENGTH(separators));
  dialect.comment = token_among(random, comments, LENGTH(comments));
  dialect.escape = escapes[random_below(random, LENGTH(escapes))];
  dialect.quote_escape = quote_escapes[random_below(random, LENGTH(quote_escapes))];
  if (random_percent(random, 10)) dialect.quote = NO_BYTE;
  dialect.quoting = (enum quoting)random_below(random, 3);
  dialect.skip_spaces = random_percent(random, 30);
  return dialect;
}

// Positions, up to the place where a job would fail.
struct marks {
  uint64_t at[ROOM];
  size_t count;
  bool failed;
};

static struct marks marks_of_program(const struct program *program, struct text text) {
  struct marks marks = {0};
  struct chunk chunk = {.data = text.data, .size = text.size, .ends = true};
  struct output output = {.marks = marks.at, .mark_room = ROOM, .mark_width = sizeof *marks.at};
  struct tally tally = scalar_run(program, &chunk, (struct carry){0}, text.size, &output);
  marks.count = tally.marks;
  if (!tally.failed) {
    output.marks = marks.at + marks.count;
    output.mark_room -= marks.count;
    tally = scalar_finish(program, tally.carry, &output);
    marks.count += tally.marks;
  }
  marks.failed = tally.failed;
  return marks;
}

// Gives the scanner `step` more bytes whenever it stops. A split marks each row's start and end,
// and `csv-fields` each field's end.
static struct marks marks_of_scanner(struct dialect dialect, struct text text, size_t step,
                                     bool of_fields) {
  struct marks marks = {0};
  struct scanner scanner;
  scanner_start(&scanner, dialect, (struct text){text.data, 0}, false);
  while (!marks.failed) {
    if (!scanner_next_field(&scanner)) {
      marks.failed = scanner.ends && scanner_is_in_row(&scanner);
      if (scanner.ends) break;
      scanner.ends = scanner.bytes.size == text.size;
      scanner.bytes.size =
          scanner.bytes.size + step < text.size ? scanner.bytes.size + step : text.size;
      continue;
    }
    bool is_bad = of_fields ? scanner.field.faulty : scanner.row.in_doubt;
    marks.failed = is_bad && dialect.quoting != QUOTING_LOOSE;
    if (marks.failed || !(of_fields || scanner.field.ends_row)) continue;
    if (!of_fields) marks.at[marks.count++] = scanner.row.begin;
    marks.at[marks.count++] = scanner.field.end;
  }
  return marks;
}

static void compare(const struct program *program, struct dialect dialect, bool of_fields,
                    struct random *random) {
  uint8_t data[MOST_SIZE + 1] = {0};
  struct text text = {data, random_below(random, MOST_SIZE)};
  static const char alphabet[] = "aaa,,,\"\"\"\\ #\n\n\r";
  random_fill(random, data, text.size, alphabet, sizeof alphabet - 1);

  struct marks expected = marks_of_program(program, text);
  if (!of_fields) expected.count -= expected.count % 2;  // the start of a row that fails
  size_t step = random_percent(random, 50) ? 1 : MOST_SIZE;
  struct marks actual = marks_of_scanner(dialect, text, step, of_fields);
  ck_assert_msg(actual.failed == expected.failed && actual.count == expected.count &&
                    memcmp(actual.at, expected.at, actual.count * sizeof *actual.at) == 0,
                "%s differ in [%s]", of_fields ? "fields" : "rows", data);
}

START_TEST(it_sees_the_rows_and_fields_that_a_job_does) {
  struct random random = {test_seed() * DIALECTS + _i};
  struct dialect dialect = dialect_random(&random);
  const struct recipe recipes[] = {
      {.format = "csv", .shape = SHAPE_SPANS, .strip = true, .dialect = dialect},
      {.builtin = "csv-fields", .shape = SHAPE_INDEXES, .dialect = dialect},
  };
  for (size_t i = 0; i < LENGTH(recipes); i++) {
    struct failure failure;
    struct program *program = program_compile(&recipes[i], &failure);
    ck_assert_msg(program, "%s", failure.message);
    for (int input = 0; input < INPUTS; input++)
      compare(program, dialect, recipes[i].builtin, &random);
    program_free(program);
  }
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("scanner");
  tcase_add_loop_test(tests, it_sees_the_rows_and_fields_that_a_job_does, 0, DIALECTS);
  Suite *suite = suite_create("the head's CSV scanner");
  suite_add_tcase(suite, tests);
  return suite;
}
