// Which row of CSV the head takes for the header, and what width it expects.
#include <stdlib.h>
#include <string.h>

#include "tests/unit/sources/harness.h"

// The input is these three in turn.
static const struct example {
  const char *titles, *header, *rows;
  uint32_t fields, title_rows;
  bool is_unclear, has_spare_field, warns;
} examples[] = {
    {"Report\n", "a,b\n", "1,2\n", .fields = 2, 1},
    {"Report,,\r\n,,\r\n\r\n", "a,b,c\r\n", "x,2024-01-31,y\r\n,,\r\n,,\r\n", .fields = 3, 2},
    {"\"Sales, by\nregion\"\nMade;31.01.2024\n   \n", "T1;Mar;e\n", "x;1.234,5;y\n", .fields = 3,
     3},
    {"Report\nAuthor,Bob\n", "a,b,c\n", "x,Jan 5 2024,y\n", .fields = 3, 2},
    {"Report\n", "a;b\n", "x;\u22121\u202f234,5 \u20ac\n", 2, .title_rows = 1},
    {",,\n", "a,b,c\n", "1,2,3\n", .fields = 3, 1},
    {"Report\n", "a,b\n", "1,2,\n3,4,\n", 2, 1, .has_spare_field = true},
    {"Report\n", "a,b,\n", "1,2,\n3,4,\n", .fields = 3, 1},

    {"Report,,\n", "a,b,c\n", "d,e,f\n", 3, .is_unclear = true},
    {"Report\n\n\"x\ny\"\r", "a,b\n", "c,d\n", 2, .is_unclear = true},
    {"Report,2024,\n", "a,b,c\n", "1,2,3\n", 3, .is_unclear = true},
    {"Report\n", ",a,b\n", "0,1,2\n", 3, .is_unclear = true},
    {"Report,,\n", "state,2022,2023\n", "OH,1,2\n", 3, .is_unclear = true},
    {"Source,Bank\n\n", "land,code,1960,1961\n", "x,y,1,2\nz,w,3,4\n", 4, .is_unclear = true},

    {"", "name,score\n", "Ann,absent\nBob,5\n", .fields = 2},
    {"", "name,2024\n", "a,1\nb,2\nc,3\nd,4\ne,5\nf,6\ng,7\nh,8\nAnn,absent\nBob,5\n", .fields = 2},
    {"", "name,score,\n", "Ann,NA,late\nBob,5,\n", .fields = 3},
    {"", ",a\n", "x,y\n0,1\n", .fields = 2},
    {"", "a,,\n", "1,2,3\n4,5,6\n", 3, .warns = true},
    {"", "Report\n", "x,1,2\ny,3,4\n", 1, .warns = true},
    {"", "name\n", "Bob\nSmith, J\nAl\n", .fields = 1},
    {"", "id,name,note\n", "1,a\n2,b\n3,c\n4,d,late\n", .fields = 3},
    {"", "id,name\n", "1,Ann,late\n2,Bob,ok\n", .fields = 2},

    {"", "id,name\n", "1,a,\n2,b,\n", 2, .has_spare_field = true},
    {"", "id\n", "1,\n2,\n", 1, .has_spare_field = true},
    {"", "\"id\",\"name\"\n", "\"1\",\"a\",\n", 2, .has_spare_field = true},
    {"", "id,name\n", "1,a\n2,b,\n3,c\n", .fields = 2},
    {"", "\"s1\"\t\"s2\"\n", "\"g1\"\t1\t2\n\"g2\"\t3\t\n", .fields = 3},
    {"", "\"x\"\n", "\"a\"\t\"b\"\n\"c\"\t\"d\"\n", .fields = 2},
    {"", "s1\ts2\n", "g1\t1\t2\ng2\t3\t4\n", .fields = 2},
};

static struct source_options header_options(void) {
  struct source_options options = options_default();
  options.traits = TRAIT_TEXT | TRAIT_SKIP_LINES | TRAIT_LONE_CR | TRAIT_CSV;
  options.header = true;
  return options;
}

static struct bytes input_of(const struct example *example) {
  struct bytes bytes = {0};
  bytes_add_text(&bytes, example->titles);
  bytes_add_text(&bytes, example->header);
  bytes_add_text(&bytes, example->rows);
  return bytes;
}

static void expect_rows(const struct example *example, struct reading reading) {
  ck_assert_msg(reading.failure.kind == FAILURE_NONE, "%s", reading.failure.message);
  ck_assert_uint_eq(reading.header.size, strlen(example->header));
  ck_assert_uint_eq(reading.head.fields, example->fields);
  ck_assert_uint_eq(reading.head.title_rows, example->title_rows);
  ck_assert_uint_eq(reading.head.dialect.spare_field_after,
                    example->has_spare_field ? example->fields : 0);
  ck_assert_int_eq(*reading.head.warning != '\0', example->warns);
  expect_content(reading, example->rows, strlen(example->rows));
}

static uint32_t number_after(const char *message, const char *flag) {
  const char *found = strstr(message, flag);
  ck_assert_msg(found, "%s", message);
  return (uint32_t)strtoul(found + strlen(flag), NULL, 10);
}

// One piece of advice gives just the rows, and the other takes the very first row for the header.
static void follow_advice(const struct example *example, struct bytes bytes, const char *message) {
  struct source_options options = header_options();
  options.skip_lines = number_after(message, "--skip-lines ");
  expect_rows(example, read_all(WAY_MEMORY, bytes, options, 64, 0));

  options = header_options();
  options.fields = number_after(message, "--fields ");
  ck_assert_uint_eq(options.fields, example->fields);
  struct reading reading = read_all(WAY_MEMORY, bytes, options, 64, 0);
  ck_assert(reading.failure.kind == FAILURE_NONE && reading.head.header_line == 1);
  reading_free(&reading);
}

START_TEST(every_row_of_data_is_kept) {
  const struct example *example = &examples[_i];
  struct bytes bytes = input_of(example);
  struct reading reading = read_all(WAY_DRIP, bytes, header_options(), 64, 0);
  if (example->is_unclear) {
    follow_advice(example, bytes, reading.failure.message);
    expect_failure(reading, FAILURE_INPUT, "line 1 (byte 0)");
  } else {
    expect_rows(example, reading);
  }
  bytes_free(&bytes);
}
END_TEST

START_TEST(titles_are_not_sought_after_skipped_lines_or_for_an_old_carry) {
  struct bytes bytes = input_of(&(struct example){"\n", "Report\n", .rows = "a,b\n1,2\n"});
  struct source_options options = header_options();
  options.skip_lines = 1;
  expect_rows(&(struct example){"", "Report\n", "a,b\n1,2\n", .fields = 1},
              read_all(WAY_FILE, bytes, options, 64, 0));
  options = header_options();
  options.resumes_version_1 = true;
  options.dialect.quoting = QUOTING_LOOSE;
  expect_rows(&(struct example){"", "Report\n", "a,b\n1,2\n", .fields = 2},
              read_all(WAY_FILE, bytes, options, 64, 0));
  bytes_free(&bytes);
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("titles");
  tcase_add_loop_test(tests, every_row_of_data_is_kept, 0, LENGTH(examples));
  tcase_add_test(tests, titles_are_not_sought_after_skipped_lines_or_for_an_old_carry);
  Suite *suite = suite_create("headers and titles");
  suite_add_tcase(suite, tests);
  return suite;
}
