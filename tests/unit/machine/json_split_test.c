// The formats `json` and `json-array` against a reader that passes over whole values.
#include "tests/unit/machine/documents.h"

enum { NONE = -1 };

struct reader {
  const struct input *input;
  size_t at;
  struct answer *answer;
};

static int peek(const struct reader *reader) {
  return reader->at < reader->input->size ? reader->input->bytes[reader->at] : NONE;
}

static int peek_past_space(struct reader *reader) {
  while (is_one_of(peek(reader), " \t\r\n")) reader->at++;
  return peek(reader);
}

static bool refuse(struct reader *reader, size_t position, const char *words) {
  answer_fail(reader->answer, position);
  reader->answer->error_words = words;
  return false;
}

// A string, or brackets with all that they hold. False if the input ends first.
// NOLINTNEXTLINE(misc-no-recursion)
static bool pass_enclosed(struct reader *reader) {
  bool is_string = peek(reader) == '"';
  for (reader->at++; !is_one_of(peek(reader), is_string ? "\"" : "]}");) {
    if (peek(reader) == NONE) return false;
    if (!is_string && is_one_of(peek(reader), "\"[{")) {
      if (!pass_enclosed(reader)) return false;
    } else {
      reader->at += is_string && peek(reader) == '\\' ? 2 : 1;
    }
  }
  reader->at++;
  return true;
}

static bool read_record(struct reader *reader, bool in_array) {
  size_t start = reader->at;
  bool whole;
  if (is_one_of(peek(reader), "\"[{")) {
    whole = pass_enclosed(reader);
  } else {
    const char *ends = in_array ? " \t\r\n\"[]{}," : " \t\r\n\"[]{}";
    while (peek(reader) != NONE && !is_one_of(peek(reader), ends)) reader->at++;
    whole = !in_array || peek(reader) != NONE;
  }
  if (!whole) return refuse(reader, start, "ends inside");
  answer_add_record(reader->answer, start, reader->at, reader->at);
  return true;
}

static bool read_values(struct reader *reader) {
  while (peek_past_space(reader) != NONE) {
    if (is_one_of(peek(reader), "]}")) return refuse(reader, reader->at, "no opening");
    if (!read_record(reader, false)) return false;
  }
  return true;
}

static bool read_array(struct reader *reader) {
  if (peek_past_space(reader) != '[') return refuse(reader, reader->at, "not a JSON array");
  int last = reader->input->bytes[reader->at++];  // '[', ',' or 'v' for a value
  for (int next; (next = peek_past_space(reader)) != ']'; last = next == ',' ? ',' : 'v') {
    if (next == NONE) return refuse(reader, reader->at, "before the array's closing");
    if (next == '}') return refuse(reader, reader->at, "closed by }");
    if (next == ',' && last != 'v') return refuse(reader, reader->at, "extra comma");
    if (next != ',' && last == 'v') return refuse(reader, reader->at, "comma is missing");
    if (next == ',') {
      reader->at++;
    } else if (!read_record(reader, true)) {
      return false;
    }
  }
  if (last == ',') return refuse(reader, reader->at, "extra comma");
  reader->at++;
  return peek_past_space(reader) == NONE || refuse(reader, reader->at, "text after");
}

static const struct format {
  const char *name;
  bool (*read)(struct reader *reader);
  const char *before, *between, *after;
} formats[] = {{"json", read_values, "", "\n", ""}, {"json-array", read_array, " [", ",", "]\n"}};

// Returns the number of records, or NONE if the input is refused.
static int expect_records(const struct programs *programs, const struct format *format,
                          const struct input *input) {
  struct answer answer = {0};
  bool accepted = format->read(&(struct reader){.input = input, .answer = &answer});
  programs_expect(programs, input, &answer);
  return accepted ? (int)answer.record_count : NONE;
}

START_TEST(damaged_documents) {
  const struct format *format = &formats[_i];
  struct random random = {test_seed() + _i};
  struct programs programs = programs_compile(format_recipe(format->name));
  for (int round = 0; round < 1000; round++) {
    struct input input = input_of_values(&random, format->before, format->between, format->after);
    if (round < 100) ck_assert_int_ne(expect_records(&programs, format, &input), NONE);
    input_damage(&input, &random);
    expect_records(&programs, format, &input);
  }
  programs_free(&programs);
}
END_TEST

START_TEST(punctuation_in_any_order) {
  struct random random = {test_seed() + _i};
  struct programs programs = programs_compile(format_recipe(formats[_i].name));
  for (int round = 0; round < 4000; round++) {
    struct input input = input_random(&random, 10, "[]]{}\"\",,,\\ 11");
    if (round % 4) input.bytes[0] = '[';
    expect_records(&programs, &formats[_i], &input);
  }
  programs_free(&programs);
}
END_TEST

START_TEST(splitting_has_no_depth_limit) {
  struct random random = {test_seed()};
  struct programs programs = programs_compile(format_recipe(formats[_i].name));
  struct input input = input_of(formats[_i].before);
  input_add_nest(&input, &random, 1100);
  input_add(&input, formats[_i].between);
  input_add(&input, "2");
  input_add(&input, formats[_i].after);
  ck_assert_int_eq(expect_records(&programs, &formats[_i], &input), 2);
  programs_free(&programs);
}
END_TEST

TCase *json_split_tests(void) {
  TCase *tests = tcase_create("json_split");
  tcase_add_loop_test(tests, damaged_documents, 0, COUNT_OF(formats));
  tcase_add_loop_test(tests, punctuation_in_any_order, 0, COUNT_OF(formats));
  tcase_add_loop_test(tests, splitting_has_no_depth_limit, 0, COUNT_OF(formats));
  return tests;
}
