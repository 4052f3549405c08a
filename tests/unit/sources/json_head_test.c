// Which JSON format the head chooses, and what it refuses to take for JSON Lines.
#include <string.h>

#include "tests/unit/sources/harness.h"

static const struct example {
  const char *input;
  const char *chosen;
  bool is_document;  // which `jsonl` refuses
} examples[] = {
    {"", .chosen = "json"},
    {"{\"a\":1}\n{\"a\":2}\n", .chosen = "jsonl"},
    {"\xef\xbb\xbf\r\n [1,\"]\\\"\"] \r\n\r\n[2]", .chosen = "jsonl"},
    {"-1.5e3\ntrue\n", .chosen = "jsonl"},
    {"{\"a\":1}\n \n", .chosen = "json"},
    {" [1,2]\n", .chosen = "json-array"},
    {"{}{}\n{}\n", .chosen = "json"},
    {"1 2\n3\n", .chosen = "json"},

    {"[\n  {\"a\": 1},\n  {\"a\": 2}\n]\n", .chosen = "json-array", .is_document = true},
    {"[\r\n{\"a\":1}\r\n]", .chosen = "json-array", .is_document = true},
    {"[{\"a\":1},\n{\"a\":2}]", .chosen = "json-array", .is_document = true},
    {"{\n\t\"a\": 1\n}\n{\n\t\"a\": 2\n}\n", .chosen = "json", .is_document = true},
    {"{\"data\": [\n{\"a\":1},\n{\"a\":2}]}", .chosen = "json", .is_document = true},
    {"{\"a\": 1,\n \"b\": 2}", .chosen = "json", .is_document = true},
    {"{\"a\":1}\r{\"a\":2}\r", .chosen = "json", .is_document = true},
    {"[1]\r\r[2]", .chosen = "json", .is_document = true},

    // JSON Lines with a bad first line.
    {"{\n{\"a\":2}\n", .chosen = "json"},
    {"[\n[1]\n[2]\n", .chosen = "json-array"},
    {"{\"a\":[\n{\"b\":1,\n{\"c\":1}\n", .chosen = "json"},
    {"{\"a\":\"cut\n{\"a\":2}\n", .chosen = "json"},
    {"{\"a\":1\n{\"a\":2}\n", .chosen = "json"},
    {"{\"a\":1,\n\"b\":2}\n{\"a\":3}\n", .chosen = "json"},
};

static struct source_options options_for(const char *format, bool chooses) {
  struct source_options options = options_default();
  options.traits = TRAIT_TEXT | TRAIT_JSON;
  options.format = format;
  options.chooses_json = chooses;
  return options;
}

static struct bytes bytes_of(const char *text) {
  return (struct bytes){.data = (uint8_t *)text, .size = strlen(text)};
}

static void expect_format(struct reading reading, const char *format) {
  ck_assert_msg(reading.failure.kind == FAILURE_NONE, "%s", reading.failure.message);
  ck_assert_str_eq(reading.head.format, format);
  reading_free(&reading);
}

START_TEST(the_first_lines_tell_the_format) {
  const struct example *example = &examples[_i];
  struct bytes bytes = bytes_of(example->input);
  for (enum way way = 0; way < WAY_COUNT; way++) {
    expect_format(read_all(way, bytes, options_for("json", true), 64, 0), example->chosen);
    struct reading as_lines = read_all(way, bytes, options_for("jsonl", false), 64, 0);
    if (example->is_document) {
      const char *advice = strstr(as_lines.failure.message, "--format ");
      ck_assert(advice && strcmp(advice + strlen("--format "), example->chosen) == 0);
      expect_failure(as_lines, FAILURE_INPUT, "line 1 (byte 0)");
    } else {
      expect_format(as_lines, "jsonl");
    }
  }
}
END_TEST

START_TEST(only_the_sample_counts) {
  struct bytes bytes = {0};
  bytes_add_text(&bytes, "[");
  while (bytes.size < 70000) bytes_add_text(&bytes, "1,");
  bytes_add_text(&bytes, "1]\n[2]\n");
  expect_format(read_all(WAY_FEED, bytes, options_for("json", true), 4096, 0), "json-array");
  bytes_free(&bytes);
}
END_TEST

START_TEST(a_text_sequence_is_refused_but_for_an_old_carry) {
  static const char *const formats[] = {"jsonl", "json", "json-array"};
  struct bytes bytes = bytes_of("\n\x1e{}\n");
  struct source_options options = options_for(formats[_i], false);
  expect_failure(read_all(WAY_FILE, bytes, options, 64, 0), FAILURE_INPUT, "--delimiter '\\x1e'");
  options.resumes_version_1 = true;
  expect_format(read_all(WAY_FILE, bytes, options, 64, 0), formats[_i]);
}
END_TEST

static const struct example of_tables[] = {
    {"a,b\n1,2\n", .chosen = "csv"},
    {"\"{\",b\n1,2\n", .chosen = "csv"},
    {"", .chosen = "csv"},
    {"{\"a\":1}", .chosen = "json"},
    {"\xef\xbb\xbf\n {\"a\":1}\n{\"a\":2}\n", .chosen = "jsonl"},
    {"[\n  {\"a\": 1}\n]\n", .chosen = "json-array"},
    {"\x1e{\"a\":1}\n", .chosen = "jsonl"},
    {"\x1e{\n  \"a\": 1\n}\n", .chosen = "json"},
};

START_TEST(the_first_byte_tells_what_a_table_is_made_from) {
  struct source_options options = options_for("csv", false);
  options.traits = format_find("csv")->traits;
  options.is_for_table = options.may_be_json = options.header = true;
  const struct example *example = &of_tables[_i];
  for (enum way way = 0; way < WAY_COUNT; way++) {
    struct reading reading = read_all(way, bytes_of(example->input), options, 64, 0);
    ck_assert_int_eq(reading.head.is_json, strcmp(example->chosen, "csv") != 0);
    if (reading.head.is_json) ck_assert_uint_eq(reading.header.size, 0);
    expect_format(reading, example->chosen);
  }
}
END_TEST

START_TEST(a_slow_pipe_of_lines_waits_for_one_line) {
  struct bytes bytes = bytes_of("{\"a\":1}\n");
  struct input input;
  input_open(&input, WAY_FEED, bytes, options_for("jsonl", false));
  input_feed(&input, bytes.size);
  const struct head *head;
  struct failure failure;
  ck_assert(!input.feed.ended);
  ck_assert_int_eq(source_read_head(input.source, &head, &failure), PROGRESS_DONE);
  input_close(&input);
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("json");
  tcase_add_loop_test(tests, the_first_lines_tell_the_format, 0, LENGTH(examples));
  tcase_add_test(tests, only_the_sample_counts);
  tcase_add_loop_test(tests, a_text_sequence_is_refused_but_for_an_old_carry, 0, 3);
  tcase_add_loop_test(tests, the_first_byte_tells_what_a_table_is_made_from, 0, LENGTH(of_tables));
  tcase_add_test(tests, a_slow_pipe_of_lines_waits_for_one_line);
  Suite *suite = suite_create("the head of JSON");
  suite_add_tcase(suite, tests);
  return suite;
}
