// `json-tokens` and `jsonl-tokens` against a recursive parser.
#include "tests/unit/machine/documents.h"
#include "tests/unit/machine/json_reference.h"

static const char *const names[] = {"json-tokens", "jsonl-tokens"};

static void read_document(const struct input *input, struct answer *answer) {
  static const char *const words[] = {
      [FAULT_SYNTAX] = "invalid", [FAULT_TRUNCATED] = "cut off", [FAULT_DEPTH] = "1024"};
  struct verdict verdict = json_read(input, 0, input->size, false, answer);
  if (verdict.fault) answer_fail(answer, verdict.position);
  answer->error_words = words[verdict.fault];
}

static void read_lines(const struct input *input, struct answer *answer) {
  for (size_t at = 0, lf = 0; at < input->size; at = lf + 1) {
    lf = find_lf(input, at);
    while (at < lf && is_one_of(input->bytes[at], " \t\r")) at++;
    if (at < lf) json_read(input, at, lf, false, answer);
    if (lf < input->size) answer_add_byte(answer, '\n', lf);
  }
}

// Returns whether the input is valid.
static bool expect_tokens(const struct programs *programs, const struct input *input) {
  struct answer answer = {0};
  (programs->recipes[0].builtin == names[0] ? read_document : read_lines)(input, &answer);
  programs_expect(programs, input, &answer);
  return !memchr(answer.bytes, '!', answer.size);
}

START_TEST(damaged_documents) {
  struct random random = {test_seed() + _i};
  struct programs programs = programs_compile(builtin_recipe(names[_i]));
  for (int round = 0; round < 2500; round++) {
    const char *line_end = round % 2 ? "\n" : "\r\n";
    struct input input = _i ? input_of_values(&random, "", line_end, "") : input_of(line_end);
    if (!_i) input_add_json(&input, &random);
    if (round < 100) REQUIRE(expect_tokens(&programs, &input), "%s", input_in_hex(&input));
    input_damage(&input, &random);
    expect_tokens(&programs, &input);
  }
  programs_free(&programs);
}
END_TEST

START_TEST(any_byte_at_any_place) {
  struct programs programs = programs_compile(builtin_recipe(names[_i]));
  static const char *const documents[] = {"[-0.1e+2,13E4]", "[true,false,null]",
                                          "{\"\\n\\u00e9\":{}}", "[\"\\t\\u00e9\",[]] "};
  for (size_t i = 0; i < COUNT_OF(documents); i++) {
    for (size_t at = 0; documents[i][at]; at++) {
      for (int byte = 0; byte <= 0x80; byte++) {
        struct input input = input_of(documents[i]);
        input.bytes[at] = (uint8_t)byte;
        expect_tokens(&programs, &input);
      }
    }
  }
  programs_free(&programs);
}
END_TEST

START_TEST(the_depth_limit_is_1024) {
  struct random random = {test_seed() + _i};
  struct programs programs = programs_compile(builtin_recipe(names[_i]));
  for (int round = 0; round < 24; round++) {
    int depth = 1023 + round % 4;
    struct input input = {0};
    input_add_nest(&input, &random, depth);
    input_add(&input, _i ? "\n{\"a\":[]}" : "\n");
    ck_assert_int_eq(expect_tokens(&programs, &input), depth <= 1024);
    input_damage(&input, &random);
    expect_tokens(&programs, &input);
  }
  programs_free(&programs);
}
END_TEST

// Engines start anywhere after an LF without looking back.
START_TEST(a_line_end_leaves_a_zero_carry) {
  struct random random = {test_seed()};
  struct program *program = compile(builtin_recipe("jsonl-tokens"));
  ck_assert_int_eq(program->restart, '\n');
  for (int round = 0; round < 1000; round++) {
    struct input input = input_random(&random, 12, "[{{]\"\\:1");
    input_add(&input, "\n");
    struct chunk chunk = chunk_of(program, &input, 0, input.size);
    struct carry carry = scalar_run(program, &chunk, (struct carry){0}, input.size, NULL).carry;
    struct carry zero = {.position = input.size};
    REQUIRE(carry.position == zero.position && carry.counter == 0 && carry.state == 0 &&
                carry.nest_state == 0 && memcmp(carry.stack, zero.stack, sizeof zero.stack) == 0,
            "after %s", input_in_hex(&input));
  }
  program_free(program);
}
END_TEST

START_TEST(examples) {
  expect_output(builtin_recipe("json-tokens"), "{\"a\":[1,\"b\",true]}", "{Kk[VvSsVv]}");
  expect_output(builtin_recipe("json-tokens"), "\"\xff\"", "Ss");
  expect_output(builtin_recipe("jsonl-tokens"), "{\n \r\n[]]x\n01\ntru\n1",
                "{!\n\n[]!\nVv!\nV!\nVv");
}
END_TEST

TCase *json_tokens_tests(void) {
  TCase *tests = tcase_create("json_tokens");
  tcase_add_loop_test(tests, damaged_documents, 0, COUNT_OF(names));
  tcase_add_loop_test(tests, any_byte_at_any_place, 0, COUNT_OF(names));
  tcase_add_loop_test(tests, the_depth_limit_is_1024, 0, COUNT_OF(names));
  tcase_add_test(tests, a_line_end_leaves_a_zero_carry);
  tcase_add_test(tests, examples);
  return tests;
}
