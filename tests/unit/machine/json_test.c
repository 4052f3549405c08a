// The `jsonl` format, and the JSON machines against references that skip whole strings.
#include "tests/unit/machine/harness.h"

START_TEST(jsonl_splits_at_lf) {
  struct random random = {test_seed() + _i};
  struct recipe recipe = format_recipe("jsonl");
  recipe.empty = _i ? EMPTY_KEEP : EMPTY_DEFAULT;
  struct programs programs = programs_compile(recipe);
  for (int round = 0; round < 600; round++) {
    struct input input = input_random(&random, 20, "1\"\f \t\r\r\n\n");
    struct answer answer = {0};
    for (size_t start = 0, lf = 0; start < input.size; start = lf + 1) {
      lf = find_lf(&input, start);
      while (!_i && start < lf && is_one_of(input.bytes[start], " \t\r")) start++;
      if (!_i && start == lf) continue;
      bool terminated = lf < input.size;
      bool crlf = terminated && lf > start && input.bytes[lf - 1] == '\r';
      answer_add_record(&answer, start, lf - crlf, lf + terminated);
    }
    programs_expect(&programs, &input, &answer);
  }
  programs_free(&programs);
}
END_TEST

// Each reference reads the bytes from `at` to `end`.
typedef void reference(const uint8_t *bytes, size_t at, size_t end, struct answer *answer);

// Just past the string that opens at `at`.
static size_t string_end(const uint8_t *bytes, size_t at, size_t end) {
  for (at++; at < end && bytes[at] != '"';) at += bytes[at] == '\\' ? 2 : 1;
  return at < end ? at + 1 : end;
}

static size_t copy_up_to(const uint8_t *bytes, size_t at, size_t end, struct answer *answer) {
  for (; at < end; at++) answer_add_byte(answer, bytes[at], at);
  return end;
}

static void brackets(const uint8_t *bytes, size_t at, size_t end, struct answer *answer) {
  while (at < end) {
    if (is_one_of(bytes[at], "{}[]")) answer_add_byte(answer, bytes[at], at);
    at = bytes[at] == '"' ? string_end(bytes, at, end) : at + 1;
  }
}

static void minify(const uint8_t *bytes, size_t at, size_t end, struct answer *answer) {
  for (bool after_bare = false;;) {
    size_t gap = at;
    while (at < end && is_one_of(bytes[at], " \t\r\n")) at++;
    if (at == end) return;
    bool bare = !is_one_of(bytes[at], "{}[],:\"");
    if (after_bare && bare && at > gap) answer_add_byte(answer, ' ', at);
    after_bare = bare;
    at = copy_up_to(bytes, at, bytes[at] == '"' ? string_end(bytes, at, end) : at + 1, answer);
  }
}

static size_t requote(const uint8_t *bytes, size_t at, size_t end, struct answer *answer) {
  answer_add_byte(answer, '"', at);
  for (at++; at < end && bytes[at] != '\''; at++) {
    bool escaped = bytes[at] == '\\';
    at += escaped;
    if (at == end || (escaped ? bytes[at] != '\'' : bytes[at] == '"')) {
      answer_add_byte(answer, '\\', at);
    }
    if (at < end) answer_add_byte(answer, bytes[at], at);
  }
  if (at < end) answer_add_byte(answer, '"', at);
  return at + 1;
}

static void quotes(const uint8_t *bytes, size_t at, size_t end, struct answer *answer) {
  while (at < end) {
    if (bytes[at] == '\'') {
      at = requote(bytes, at, end, answer);
    } else {
      at = copy_up_to(bytes, at, bytes[at] == '"' ? string_end(bytes, at, end) : at + 1, answer);
    }
  }
}

static const struct {
  const char *name;
  reference *reference;
  bool by_line;
} machines[] = {
    {"json-brackets", brackets, false}, {"jsonl-brackets", brackets, true},
    {"json-minify", minify, false},     {"jsonl-minify", minify, true},
    {"json-quotes", quotes, false},     {"jsonl-quotes", quotes, true},
};

START_TEST(machines_agree_with_their_references) {
  struct random random = {test_seed() + _i};
  struct programs programs = programs_compile(builtin_recipe(machines[_i].name));
  for (int round = 0; round < 1000; round++) {
    struct input input = input_random(&random, 24, "11\xff{}[],:\"\"\"'''\\\\\\  \t\r\n");
    struct answer answer = {0};
    for (size_t at = 0, end = 0; at < input.size; at = end + 1) {
      end = machines[_i].by_line ? find_lf(&input, at) : input.size;
      machines[_i].reference(input.bytes, at, end, &answer);
      if (end < input.size) answer_add_byte(&answer, '\n', end);
    }
    programs_expect(&programs, &input, &answer);
  }
  programs_free(&programs);
}
END_TEST

START_TEST(examples) {
  expect_output(builtin_recipe("json-brackets"), "{\"a\":\"}\\\"]\",\"b\":[]}", "{[]}");
  expect_output(builtin_recipe("json-minify"), "{ \"a b\" : [ 1   2 ] }\n", "{\"a b\":[1 2]}");
  expect_output(builtin_recipe("jsonl-minify"), "{\"a b\r\n{ \"c\" : 1 }\r\n",
                "{\"a b\r\n{\"c\":1}\n");
  expect_output(builtin_recipe("json-quotes"), "{'k':'it\\'s \"x\"\\n',\"b'\":1}",
                "{\"k\":\"it's \\\"x\\\"\\n\",\"b'\":1}");
}
END_TEST

TCase *json_tests(void) {
  TCase *tests = tcase_create("json");
  tcase_add_loop_test(tests, jsonl_splits_at_lf, 0, 2);
  tcase_add_loop_test(tests, machines_agree_with_their_references, 0, COUNT_OF(machines));
  tcase_add_test(tests, examples);
  return tests;
}
