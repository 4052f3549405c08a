// The `csv` format and its two machines against a recursive-descent reader.
#include "tests/unit/machine/harness.h"

struct reader {
  const struct input *input;
  struct dialect dialect;
  size_t at;
  struct answer rows, fields, tsv;
};

static bool take(struct reader *reader, int byte) {
  if (reader->at == reader->input->size || reader->input->bytes[reader->at] != byte) return false;
  reader->at++;
  return true;
}

// These return false where the input ends too soon.
static bool read_value_byte(struct reader *reader) {
  if (reader->at == reader->input->size) return false;
  static const char special[] = "\t\n\r\\";
  uint8_t byte = reader->input->bytes[reader->at];
  const char *found = byte ? strchr(special, byte) : NULL;
  if (found) answer_add_byte(&reader->tsv, '\\', reader->at);
  answer_add_byte(&reader->tsv, found ? "tnr\\"[found - special] : byte, reader->at++);
  return true;
}

static bool at_field_end(const struct reader *reader) {
  return reader->at == reader->input->size || line_end_size(reader->input, reader->at) ||
         reader->input->bytes[reader->at] == token_first(reader->dialect.separator);
}

static bool read_quoted(struct reader *reader) {
  for (;;) {
    if (!take(reader, reader->dialect.escape) && take(reader, reader->dialect.quote)) {
      if (at_field_end(reader)) return true;
      // Python takes the byte after a closing quote as it is, even the escape.
      if (reader->input->bytes[reader->at] != reader->dialect.quote) return read_value_byte(reader);
    }
    if (!read_value_byte(reader)) return false;
  }
}

static bool read_field(struct reader *reader) {
  if (at_field_end(reader)) answer_add_text(&reader->tsv, "\\N", reader->at);
  if (take(reader, reader->dialect.quote) && !read_quoted(reader)) return false;
  while (!at_field_end(reader)) {
    take(reader, reader->dialect.escape);
    if (!read_value_byte(reader)) return false;
  }
  return true;
}

static bool read_row(struct reader *reader) {
  size_t start = reader->at;
  for (;;) {
    if (!read_field(reader)) return false;
    size_t at = reader->at;
    if (!take(reader, token_first(reader->dialect.separator))) break;
    answer_add_text(&reader->fields, ",", at);
    answer_add_text(&reader->tsv, "\t", at);
  }
  size_t end = reader->at + line_end_size(reader->input, reader->at);
  answer_add_text(&reader->fields, "\n", reader->at);
  answer_add_text(&reader->tsv, "\n", reader->at);
  answer_add_record(&reader->rows, start, reader->at, end);
  reader->at = end;
  return true;
}

static void read_all(struct reader *reader, bool keep_empty) {
  const struct input *input = reader->input;
  while (reader->at < input->size) {
    size_t start = reader->at;
    if (take(reader, token_first(reader->dialect.comment)) ||
        (!keep_empty && line_end_size(input, start))) {
      reader->at = line_content_end(input, start);
      reader->at += line_end_size(input, reader->at);
    } else if (!read_row(reader)) {
      answer_fail(&reader->rows, start);
      answer_fail(&reader->fields, start);
      answer_fail(&reader->tsv, start);
      return;
    }
  }
}

static const struct dialect dialects[] = {
    {.separator = {1, {','}},
     .comment = {0},
     .quote = '"',
     .escape = NO_BYTE,
     .quote_escape = NO_BYTE,
     .quoting = QUOTING_LOOSE},
    {.separator = {1, {','}},
     .comment = {0},
     .quote = '"',
     .escape = '\\',
     .quote_escape = NO_BYTE,
     .quoting = QUOTING_LOOSE},
    {.separator = {1, {','}},
     .comment = {1, {'#'}},
     .quote = '"',
     .escape = NO_BYTE,
     .quote_escape = NO_BYTE,
     .quoting = QUOTING_LOOSE},
    {.separator = {1, {','}},
     .comment = {1, {'#'}},
     .quote = NO_BYTE,
     .escape = NO_BYTE,
     .quote_escape = NO_BYTE,
     .quoting = QUOTING_LOOSE},
    {.separator = {1, {'\t'}},
     .comment = {0},
     .quote = NO_BYTE,
     .escape = '\\',
     .quote_escape = NO_BYTE,
     .quoting = QUOTING_LOOSE},
    {.separator = {1, {'\t'}},
     .comment = {1, {'#'}},
     .quote = 0xff,
     .escape = '\\',
     .quote_escape = NO_BYTE,
     .quoting = QUOTING_LOOSE},
};

static struct programs compile_with(struct recipe recipe, int variant) {
  recipe.dialect = dialects[variant / 2];
  recipe.empty = variant % 2 ? EMPTY_KEEP : EMPTY_DEFAULT;
  return programs_compile(recipe);
}

START_TEST(the_format_and_the_machines_see_the_same_rows) {
  struct random random = {test_seed() + _i};
  struct programs rows = compile_with(format_recipe("csv"), _i);
  struct programs fields = compile_with(builtin_recipe("csv-fields"), _i);
  struct programs tsv = compile_with(builtin_recipe("csv-to-tsv"), _i);
  for (int round = 0; round < 600; round++) {
    struct input input = input_random(&random, 20, "a,,\t\"\"\"\xff\\#\r\n\n");
    struct reader reader = {.input = &input, .dialect = dialects[_i / 2]};
    read_all(&reader, _i % 2);
    programs_expect(&rows, &input, &reader.rows);
    programs_expect(&fields, &input, &reader.fields);
    programs_expect(&tsv, &input, &reader.tsv);
  }
  programs_free(&rows);
  programs_free(&fields);
  programs_free(&tsv);
}
END_TEST

START_TEST(examples) {
  struct recipe tsv = builtin_recipe("csv-to-tsv");
  expect_output(tsv, ",\"\",\"x\n\"\"\\\"\n\n1,2,", "\\N\t\tx\\n\"\\\\\n1\t2\t\\N\n");
  expect_output(tsv, "5\" nail,\"a\"b\"\r\n", "5\" nail\tab\"\n");
  expect_output(builtin_recipe("csv-fields"), "a,\"b,c\"\r\nd,e", ",\n,\n");
  tsv.dialect.escape = '"';
  expect_output(tsv, "\"a\"\"b\",c\"d", "a\"b\tc\"d\n");
}
END_TEST

START_TEST(clashing_bytes_are_named) {
  struct recipe recipe = format_recipe("csv");
  recipe.dialect = (struct dialect){.separator = {1, {'"'}},
                                    .comment = {0},
                                    .quote = '"',
                                    .escape = NO_BYTE,
                                    .quote_escape = NO_BYTE,
                                    .quoting = QUOTING_LOOSE};
  expect_refusal(recipe, "--separator and --quote");
  recipe.dialect = (struct dialect){.separator = {1, {','}},
                                    .comment = {0},
                                    .quote = '"',
                                    .escape = ',',
                                    .quote_escape = NO_BYTE,
                                    .quoting = QUOTING_LOOSE};
  expect_refusal(recipe, "--separator and --escape");
  recipe.dialect = (struct dialect){.separator = {1, {'\n'}},
                                    .comment = {0},
                                    .quote = '"',
                                    .escape = NO_BYTE,
                                    .quote_escape = NO_BYTE,
                                    .quoting = QUOTING_LOOSE};
  expect_refusal(recipe, "--separator cannot be a line end");
  recipe.dialect = (struct dialect){.separator = {1, {','}},
                                    .comment = {0},
                                    .quote = '\r',
                                    .escape = NO_BYTE,
                                    .quote_escape = NO_BYTE,
                                    .quoting = QUOTING_LOOSE};
  expect_refusal(recipe, "--quote cannot be a line end");
}
END_TEST

TCase *csv_tests(void) {
  TCase *tests = tcase_create("csv");
  tcase_add_loop_test(tests, the_format_and_the_machines_see_the_same_rows, 0,
                      2 * COUNT_OF(dialects));
  tcase_add_test(tests, examples);
  tcase_add_test(tests, clashing_bytes_are_named);
  return tests;
}
