// The head, on files as users save them.
#include <string.h>

#include "tests/unit/sources/pack.h"

enum {
  JSONL = TRAIT_TEXT | TRAIT_SKIP_LINES,
  LINES = JSONL | TRAIT_LONE_CR,
  CSV = LINES | TRAIT_CSV,
  SAMPLE_SIZE = 64 * 1024,
};

#define MARK "\xef\xbb\xbf"

// An input, its options (CSV if it has no traits), and what its head says.
static const struct example {
  const char *input;
  uint32_t traits, skip_lines, given_fields;
  char given_separator, escape, comment;
  enum quoting quoting;
  const char *header;  // asks for one; "" if the input has none
  const char *rest;    // if not the whole input
  char separator;
  uint32_t fields;
  const char *warning, *error;
} examples[] = {
    {MARK "a\n", .traits = LINES, .rest = "a\n"},
    {MARK MARK, .traits = LINES, .rest = MARK},
    {MARK "a", .traits = TRAIT_DELIMITER},
    {"\xef\xbb", .traits = LINES},
    {"\xff\xfe\n", .traits = TRAIT_DELIMITER},
    {"\xff\xfe\n\1", .traits = LINES, .error = "--encoding UTF-16"},
    {"\xfe\xff", .traits = JSONL, .error = "--encoding UTF-16"},
    {MARK "a\r\nb\rc\n\nd", .traits = LINES, .skip_lines = 4, .rest = "d"},
    {"a\r\nb\rc\nd", .traits = JSONL, .skip_lines = 2, .rest = "d"},
    {"a\r\r\nb", .traits = LINES, .skip_lines = 1, .rest = "\r\nb"},
    {"a\nb", .traits = LINES, .skip_lines = 9, .rest = ""},

    {"", .separator = ','},
    {"one\ncolumn\n", .separator = ',', .fields = 1},
    {"n;t\n1,5;\"x\ny\"\n2,5;z\n", .separator = ';', .fields = 2},
    {"a\tb\tc\r1\t2\t3", .separator = '\t', .fields = 3},
    {"\"a,b\"|c\n\"d,e\"|f\n", .separator = '|', .fields = 2},
    {"a\\,b;c\nd\\,e;f\n", .escape = '\\', .separator = ';', .fields = 2},
    {"#,\n#,\n#,\"\n\na;b\n", .comment = '#', .separator = ';', .fields = 2},
    {";x\n;y\na,b\n", .comment = ';', .separator = ',', .fields = 2},
    {"1,5;2\n3,5;4\n", .error = "--separator"},
    {"a,b;c|d\n|\n", .separator = '|', .fields = 2},
    {"a,b,c\nd,e\nf,g\nh,i,j\n", .separator = ',', .fields = 3},
    {"a\nb\nc;d\n", .separator = ';', .fields = 1},
    {"a,b\nc,d,\"e\n", .separator = ',', .fields = 2},
    {"a;b\n", .given_fields = 7, .separator = ';', .fields = 7},

    {MARK "sep=;\r\na,b\r\n", .rest = "a,b\r\n", .separator = ';', .fields = 1},
    {"sep=\t", .rest = "", .separator = '\t'},
    {"sep=;x\n", .separator = ';', .fields = 2},
    {"sep=\n\n", .separator = ',', .fields = 1},
    {"sep=;\na\n", .given_separator = ';', .separator = ';', .fields = 2, .warning = "sep="},
    {"sep=\"\n", .error = "--separator"},

    {"", .header = "", .separator = ','},
    {"\n\r\n", .header = "", .rest = "", .separator = ','},
    {"a,b", .header = "a,b", .rest = "", .separator = ',', .fields = 2},
    {"a,b\r", .header = "a,b\r", .rest = "", .separator = ',', .fields = 2},
    {"id\n1\n", .header = "id\n", .rest = "1\n", .separator = ',', .fields = 1},
    {",a\n0,1\n", .header = ",a\n", .rest = "0,1\n", .separator = ',', .fields = 2},
    {MARK "\r\n#\"\r\n\"a\r\n\";b\r\n\r\n1;2", .comment = '#', .header = "\"a\r\n\";b\r\n",
     .rest = "\r\n1;2", .separator = ';', .fields = 2},
    {"\"Report\na;b\n1;2\n", .skip_lines = 1, .header = "a;b\n", .rest = "1;2\n", .separator = ';',
     .fields = 2},
    {"Report\r\n\ra;b\n1;2\n", .header = "a;b\n", .rest = "1;2\n", .separator = ';', .fields = 2},
    {"\n\"a,b\n1,2\n", .header = "", .error = "inside a quoted field"},
    {"\n\\", .escape = '\\', .header = "", .error = "inside an escape"},
    {"Report,,\na,b,c\n", .header = "", .error = "--skip-lines"},
    {"\"A, B\",\"\",\"\"\r\na,b,c\r\n", .header = "", .error = "--skip-lines"},
    {"T;;\n;;\na;b;c\n", .skip_lines = 1, .header = "", .error = "--skip-lines"},
    {"a,,\n1,2,3\n", .given_fields = 3, .header = "a,,\n", .rest = "1,2,3\n", .separator = ',',
     .fields = 3},
    {"\n\r\na,\"b\n", .header = "", .error = "line 3 (byte 3)"},
    {"a,\"b\n1,\"c\"\n", .header = "", .error = "--quoting line"},
    {"a,\"b\"c\n", .header = "a,\"b\"c\n", .rest = "", .separator = ',', .fields = 2,
     .warning = "stray quote"},
};

static struct source_options options_for(const struct example *example) {
  struct source_options options = options_default();
  options.traits = example->traits ? example->traits : CSV;
  options.skip_lines = example->skip_lines;
  options.fields = example->given_fields;
  options.header = example->header != NULL;
  options.count_fields = options.gives_positions = true;
  options.dialect.quoting = example->quoting;
  if (example->given_separator)
    options.dialect.separator = token_of_byte((uint8_t)example->given_separator);
  if (example->escape) options.dialect.escape = (uint8_t)example->escape;
  if (example->comment) options.dialect.comment = token_of_byte((uint8_t)example->comment);
  return options;
}

static uint64_t line_ends_in(const char *text, size_t size) {
  uint64_t count = 0;
  for (size_t i = 0; i < size; i++) {
    count += text[i] == '\n' || (text[i] == '\r' && (i + 1 == size || text[i + 1] != '\n'));
  }
  return count;
}

static void expect_head(const struct example *example, struct reading reading) {
  if (example->error) {
    expect_failure(reading, FAILURE_INPUT, example->error);
    return;
  }
  const struct head *head = &reading.head;
  const char *rest = example->rest ? example->rest : example->input;
  const char *header = example->header ? example->header : "";
  ck_assert_msg(reading.failure.kind == FAILURE_NONE, "%s", reading.failure.message);
  ck_assert_uint_eq(head->begin, strlen(example->input) - strlen(rest));
  ck_assert_int_eq(token_first(head->dialect.separator),
                   example->separator ? example->separator : NO_BYTE);
  ck_assert_uint_eq(head->fields, example->fields);
  ck_assert(example->warning ? strstr(head->warning, example->warning) != NULL : !*head->warning);
  size_t size = strlen(header);
  ck_assert_uint_eq(head->lines, line_ends_in(example->input, head->begin));
  ck_assert_uint_eq(head->header_line,
                    size ? line_ends_in(example->input, head->begin - size) + 1 : 0);
  ck_assert(reading.header.size == size && memcmp(reading.header.data, header, size) == 0);
  while (size > 0 && strchr("\r\n", header[size - 1])) size--;
  ck_assert_uint_eq(head->header_content_size, size);
  expect_content(reading, rest, strlen(rest));
}

static void try_example(const struct example *example) {
  struct bytes bytes = {.data = (uint8_t *)example->input, .size = strlen(example->input)};
  struct source_options options = options_for(example);
  for (enum way way = 0; way < WAY_COUNT; way++) {
    expect_head(example, read_all(way, bytes, options, 64, 1));
  }
  for (enum packing packing = 0; packing < PACK_COUNT; packing++) {
    struct bytes packed = pack_stream(packing, bytes, bytes.size < 100 ? 1 : SIZE_MAX);
    expect_head(example, read_all(WAY_FILE, packed, options, 1 << 18, 1));
    bytes_free(&packed);
  }
}

START_TEST(every_source_has_the_same_head) {
  try_example(&examples[_i]);
}
END_TEST

// Appends to a string, and gives where the new part starts.
static size_t repeat(struct bytes *string, const char *text, size_t times) {
  size_t start = string->size;
  for (size_t i = 0; i < times; i++) bytes_add_text(string, text);
  bytes_add(string, "", 1);
  string->size--;
  return start;
}

START_TEST(only_the_sample_counts) {
  struct bytes string = {0};
  repeat(&string, "title\r\n", 30000);
  size_t rest = repeat(&string, "a;b\n", SAMPLE_SIZE / 4);
  repeat(&string, ",,\n", SAMPLE_SIZE);
  const char *input = (const char *)string.data;
  try_example(&(struct example){input, .skip_lines = 30000, .rest = input + rest, .separator = ';',
                                .fields = 2});
  bytes_free(&string);
}
END_TEST

START_TEST(a_header_may_be_longer_than_the_sample) {
  struct bytes string = {0};
  repeat(&string, "name\t", 30000);
  repeat(&string, "last\r\n", 1);
  const char *input = (const char *)string.data;
  struct example example = {input, .header = input, .rest = "", .separator = '\t', .fields = 30001};
  try_example(&example);

  struct source_options options = options_for(&example);
  options.max_record_size = 100000;
  expect_failure(read_all(WAY_FEED, string, options, 64, 0), FAILURE_LIMIT, "--max-record-size");
  bytes_free(&string);
}
END_TEST

START_TEST(a_first_row_longer_than_the_sample_sets_the_field_count) {
  struct bytes string = {0};
  repeat(&string, "1.5;", 30000);
  repeat(&string, "0\n1\n", 1);
  try_example(&(struct example){(const char *)string.data, .separator = ';', .fields = 30001});
  bytes_free(&string);
}
END_TEST

START_TEST(comments_that_fill_the_sample_give_a_warning) {
  struct bytes string = {0};
  repeat(&string, "#;\n", SAMPLE_SIZE);
  repeat(&string, "a,b\n1,2\n", 1);
  try_example(&(struct example){(const char *)string.data, .comment = '#', .header = "a,b\n",
                                .rest = "1,2\n", .separator = ',', .fields = 2,
                                .warning = "--separator"});
  bytes_free(&string);
}
END_TEST

START_TEST(a_fault_in_the_sample_comes_after_the_rows) {
  struct bytes rows = {.data = (uint8_t *)"a;b\n1;2\n", .size = 8};
  struct bytes packed = pack_stream(_i, rows, SIZE_MAX);
  packed.size--;
  struct reading reading =
      read_all(WAY_FILE, packed, options_for(&(struct example){.header = ""}), 64, 0);
  ck_assert(token_first(reading.head.dialect.separator) == ';' && reading.content.size == 4);
  expect_failure(reading, FAILURE_INPUT, "cut off");
  bytes_free(&packed);
}
END_TEST

static const struct example enough[] = {
    {"a\n", .traits = LINES},
    {"title\n{", .traits = JSONL, .skip_lines = 1},
    {"a\n", .given_separator = ',', .quoting = QUOTING_LOOSE},
    {"a,b\n", .given_separator = ',', .escape = '\\'},
    {"sep=;\n", .quoting = QUOTING_LOOSE},
    {"a,b\n", .given_separator = ',', .quoting = QUOTING_LOOSE, .given_fields = 2, .header = ""},
};

START_TEST(a_slow_pipe_waits_only_for_what_the_head_needs) {
  const struct example *example = &enough[_i];
  struct bytes bytes = {.data = (uint8_t *)example->input, .size = strlen(example->input)};
  struct source_options options = options_for(example);
  options.count_fields = false;
  struct input input;
  input_open(&input, WAY_FEED, bytes, options);
  input_feed(&input, bytes.size);
  const struct head *head;
  struct failure failure;
  ck_assert(!input.feed.ended);
  ck_assert_int_eq(source_read_head(input.source, &head, &failure), PROGRESS_DONE);
  input_close(&input);
}
END_TEST

// With --separator, a first piece must show that there are no spaces to skip and several columns.
START_TEST(a_first_piece_may_be_short_if_it_settles_the_head) {
  static const char *const pieces[] = {"a;b", "a;\"b", "a; b\n", "a\nb;c\n", "a"};
  struct bytes bytes = {.data = (uint8_t *)pieces[_i], .size = strlen(pieces[_i])};
  struct source_options options =
      options_for(&(struct example){.traits = CSV | TRAIT_NULLS, .given_separator = ';'});
  options.is_piece = true;
  for (enum way way = 0; way < WAY_COUNT; way++) {
    struct reading reading = read_all(way, bytes, options, 64, 0);
    if (_i < 2) {
      expect_content(reading, bytes.data, bytes.size);
    } else {
      expect_failure(reading, FAILURE_USAGE, "first piece");
    }
  }
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("head");
  tcase_add_loop_test(tests, every_source_has_the_same_head, 0, LENGTH(examples));
  tcase_add_test(tests, only_the_sample_counts);
  tcase_add_test(tests, a_header_may_be_longer_than_the_sample);
  tcase_add_test(tests, a_first_row_longer_than_the_sample_sets_the_field_count);
  tcase_add_test(tests, comments_that_fill_the_sample_give_a_warning);
  tcase_add_loop_test(tests, a_fault_in_the_sample_comes_after_the_rows, 0, PACK_COUNT);
  tcase_add_loop_test(tests, a_slow_pipe_waits_only_for_what_the_head_needs, 0, LENGTH(enough));
  tcase_add_loop_test(tests, a_first_piece_may_be_short_if_it_settles_the_head, 0, 5);
  Suite *suite = suite_create("the head");
  suite_add_tcase(suite, tests);
  return suite;
}
