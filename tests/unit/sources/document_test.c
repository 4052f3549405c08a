// A source with a path: it gives the array alone, however the bytes arrive.
#include <stdio.h>
#include <string.h>

#include "tests/support/random.h"
#include "tests/unit/sources/harness.h"

static struct source_options options_for(const char *path) {
  struct source_options options = options_default();
  options.format = "json-array";
  options.traits = format_find(options.format)->traits;
  options.path = path;
  return options;
}

static struct bytes bytes_of(const char *text) {
  return (struct bytes){.data = (uint8_t *)text, .size = strlen(text)};
}

static const struct {
  const char *path, *before, *array, *after;
} found[] = {
    {"a", "{\"a\":", "[]", "}"},
    {"a", "\xef\xbb\xbf\r\n{ \"a\"\r:\n", "[1, [2], \"]\"]", " , \"b\": [3] }\n"},
    {"a.b", "{\"b\":[0],\"x\":{\"a\":{\"b\":[1]}},\"a\":{\"a\":[2],\"b\":", "[3]", "},\"b\":[4]}"},
    {"a", "{\"s\":\"\\\"a\\\":[\",\"aa\":[0],\"\":[0],\"\\u0061\":", "[1]", ",\"z\":{\"a\":[]}}"},
    {"a\\.\\\\/", "{\"a.\\\\\\/\":", "[1]", "}"},
    {"\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80", "{\"\\u00E9\\u20ac\\ud83d\\uDE00\":", "[1]", "}"},
    {"\xef\xbf\xbdx\xef\xbf\xbd\xef\xbf\xbd", "{\"\\ud83dx\\ude00\\ud83d\":", "[1]", "}"},
    {"a", "{\"a\":", "[1, oops, \\\"]\"]", "}"},
};

START_TEST(the_array_is_the_content) {
  struct bytes bytes = {0};
  bytes_add_text(&bytes, found[_i].before);
  bytes_add_text(&bytes, found[_i].array);
  bytes_add_text(&bytes, found[_i].after);
  for (enum way way = 0; way < WAY_COUNT; way++) {
    struct reading reading = read_all(way, bytes, options_for(found[_i].path), 64, 0);
    ck_assert_uint_eq(reading.head.begin, strlen(found[_i].before));
    expect_content(reading, found[_i].array, strlen(found[_i].array));
  }
  bytes_free(&bytes);
}
END_TEST

static const struct {
  const char *path, *input, *words;
} refused[] = {
    {"a", "", "cut short before the array, at byte 0: expected a value, found the end"},
    {"a", "[{\"a\":[]}]", "the document is an array and no object, at byte 0: give --format"},
    {"a", "{}", "'a' is missing, at byte 1"},
    {"a.b", "{\"a\":{\"x\":1,\"y.z\":{\"b\":[]}},\"b\":[]}", "has the keys x, y\\.z"},
    {"a.b", "{\"a\":[{\"b\":[]}]}", "'a' is an array and no object"},
    {"a", "{\"a\":null}", "'a' is null and no array, at byte 5"},
    {"a", "{\"a\":{\"b\":[]}}", "'a' is an object and no array, at byte 12: it has the keys b"},
    {"a", "{\"x\":[1},\"a\":[]}", "not valid JSON before the array, at byte 7"},
    {"a", "{\"x\":\"\xff\",\"a\":[]}", "expected UTF-8, found the byte 0xff"},
    {"a", "{\"x\":NaN,\"a\":[]}", "expected a value, found 'N'"},
    {"a", "{\"a\":[1]", "cut short after the array, at byte 8: expected ',' or '}'"},
    {"a", "{\r\n\"a\":[\r1\n],\r\n}", "line 5: --path: the document is not valid JSON after"},
    {"a", "{\"a\":[1]}\n{\"a\":[2]}", "expected nothing after the value, found '{'"},
    {"a.b", "{\"a\":{\"b\":[1],\"b\":[2]}}", "'a.b' is repeated"},
    {"a.b", "{\"a\":{\"b\":[1]},\"\\u0061\":0}", "'a' is repeated"},
};

START_TEST(what_is_wrong_around_the_array_is_said) {
  for (enum way way = 0; way < WAY_COUNT; way++) {
    expect_failure(read_all(way, bytes_of(refused[_i].input), options_for(refused[_i].path), 64, 0),
                   FAILURE_INPUT, refused[_i].words);
  }
}
END_TEST

// The size of the array at `data`, or all if it does not end.
static size_t array_size(const uint8_t *data, size_t size) {
  size_t depth = 0;
  for (size_t at = 0; at < size; at++) {
    if (data[at] == '"') {
      for (at++; at < size && data[at] != '"'; at++) at += data[at] == '\\';
    } else if (data[at] == '[' || data[at] == '{') {
      depth++;
    } else if ((data[at] == ']' || data[at] == '}') && --depth == 0) {
      return at + 1;
    }
  }
  return size;
}

static uint64_t last_line(struct text bytes) {
  uint64_t line = 1;
  for (size_t at = 1; at < bytes.size; at++)
    line += bytes.data[at] == '\r' || (bytes.data[at] == '\n' && bytes.data[at - 1] != '\r');
  return line;
}

// Backslashes are mostly kept inside strings, since one outside takes its block off the fast path.
static void add_punctuation(struct bytes *bytes, struct random *random) {
  static const char *const pieces[] = {
      "[",     "[", "{", "]", "}", "]", "\r", "\n", ";|[y", "\"\\\\\"", "\"\\\"]\\\\\\\"\"",
      "\"}\"", "}",
  };
  static const char *const strays[] = {"\"", "\\"};
  for (uint64_t count = random_below(random, 400); count > 0; count--) {
    uint64_t draw = random_below(random, 160);
    bytes_add_text(bytes, draw < LENGTH(strays) ? strays[draw] : pieces[draw % LENGTH(pieces)]);
  }
}

START_TEST(any_bytes_end_where_their_brackets_balance) {
  struct random random = {test_seed()};
  const size_t begin = strlen("{\"a\":");
  for (int round = 0; round < 1500; round++) {
    struct bytes bytes = {0};
    bytes_add_text(&bytes, "{\"a\":[[[[[[");
    add_punctuation(&bytes, &random);
    for (int i = 0; i < 60; i++) bytes_add_text(&bytes, "]");
    size_t size = array_size(bytes.data + begin, bytes.size - begin);
    bool ends = begin + size < bytes.size;
    char words[32];
    snprintf(words, sizeof words,
             "line %d:", (int)last_line((struct text){bytes.data, begin + size}));
    if (ends) bytes.data[begin + size] = '?';

    struct reading reading = read_all(round % WAY_COUNT, bytes, options_for("a"), 4096, 0);
    ck_assert_uint_eq(reading.content.size, size);
    if (ends) expect_failure(reading, FAILURE_INPUT, words);
    if (!ends) reading_free(&reading);
    bytes_free(&bytes);
  }
}
END_TEST

static void add_long_array(struct bytes *bytes, const char *before) {
  bytes_add_text(bytes, before);
  for (int i = 0; i < 200000; i++) bytes_add_text(bytes, "{\"a\":[\"text\"]},");
  bytes_add_text(bytes, "0]");
}

START_TEST(memory_does_not_grow_with_the_document) {
  struct bytes bytes = {0};
  add_long_array(&bytes, "{\"x\":[");
  add_long_array(&bytes, ",\"a\":[");
  size_t array_end = bytes.size;
  add_long_array(&bytes, ",\"z\":[");
  bytes_add_text(&bytes, "}");
  struct input input;
  input_open(&input, WAY_FILE, bytes, options_for("a"));
  input_read_to(&input, array_end, 1 << 16);
  ck_assert_uint_le(input.most_reserved, 1 << 19);
  input_close(&input);
  bytes_free(&bytes);
}
END_TEST

START_TEST(the_sample_of_a_table_ends_with_the_array) {
  struct source_options options = options_for("a");
  options.is_for_table = true;
  struct input input;
  input_open(&input, WAY_FILE, bytes_of("{\"a\":[{}],\"z\":[{\"b\":-Infinity}]}"), options);
  const struct head *head;
  struct failure failure;
  struct chunk sample;
  ck_assert_int_eq(source_read_head(input.source, &head, &failure), PROGRESS_DONE);
  while (source_peek(input.source, 4096, &sample, &failure) == PROGRESS_AGAIN) continue;
  ck_assert(head->is_json && sample.ends && sample.position == head->begin);
  ck_assert_uint_eq(sample.size, strlen("[{}]"));
  input_close(&input);
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("document");
  tcase_add_loop_test(tests, the_array_is_the_content, 0, LENGTH(found));
  tcase_add_loop_test(tests, what_is_wrong_around_the_array_is_said, 0, LENGTH(refused));
  tcase_add_test(tests, any_bytes_end_where_their_brackets_balance);
  tcase_add_test(tests, memory_does_not_grow_with_the_document);
  tcase_add_test(tests, the_sample_of_a_table_ends_with_the_array);
  Suite *suite = suite_create("a document with a path");
  suite_add_tcase(suite, tests);
  return suite;
}
