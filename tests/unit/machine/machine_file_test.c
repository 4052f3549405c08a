// The syntax of machine files, and what their errors say.
#include <stdio.h>

#include "tests/unit/machine/harness.h"

static const struct {
  const char *rules, *input, *output;
} examples[] = {
    {"w [ \\t] g \" \" # a run\nw any w $\ng [ \\t] g\ng any w $\nw end w \".\"", "a \t b", "a b."},
    {"s any s\ns end s \".\"", "", "."},
    {"\xef\xbb\xbfs \"a\" s \"b\"\r\n\r\ns any s $\r\n", "ac", "bc"},
    {"# old line ends\rs \"a\" s\rs any s $\r", "ac", "c"},
    {"s \"#\" s \"#1\"#x\ns [#;] s\n\ts\tany\ts\t$", "#;a", "#1a"},
    {"s any s \"<\"$ $\">\"\"\"", "a", "<aa>"},
    {"s [^a-c\\-\\]] s\ns any s $", "abd-]\xff", "ab-]"},
    {"s \"\\x41\" s \"\\n\\r\\t\\\\\\\"\\]\\-\\xfF\"\ns \"\\0\" s\ns any s", "A",
     "\n\r\t\\\"]-\xff"},
    {"s any s \"1\"\ns \"a\" s \"2\"\ns end s \"3\"\ns end s \"4\"", "a", "13"},
    {"any any end \"1\"\nend any cut \"2\"\ncut any any \"3\"", "aaaa", "1231"},
    {"s any s \"0123456789abcde\" $", "!", "0123456789abcde!"},
};

START_TEST(files_mean_what_they_say) {
  expect_output(machine_recipe(examples[_i].rules, SHAPE_BYTES), examples[_i].input,
                examples[_i].output);
}
END_TEST

static const struct {
  const char *rules, *message;
} mistakes[] = {
    {"", "has no rules"},
    {"# nothing\n", "has no rules"},
    {"\xff\xfes", "UTF-16"},
    {"\nlonely \"a\" lonely\n", "line 2: state \"lonely\" has no rule for the byte \"\\0\""},
    {"s any t\n\nt [^\\xfe] s", "line 3: state \"t\" has no rule for the byte \"\\xfe\""},
    {"s \"a\" s\r\ns any typo\r\n", "line 2: unknown state \"typo\""},
    {"s any s\ns end gone", "line 2: unknown state \"gone\""},
    {"s", "line 1: the rule ends where it needs an input"},
    {"s any # s", "line 1: the rule ends where it needs the next state"},
    {"s any $", "expected the next state or fail, but found \"$\""},
    {"s a s", "expected an input (\"x\", [class], any or end), but found \"a\""},
    {"s any s word", "expected an output (\"text\", $ or cut), but found \"word\""},
    {"s any s \x1b[31m", "but found \"\\x1b\""},
    {"fail any fail", "expected a state's name"},
    {"\"s\" any s", "expected a state's name"},
    {"s \"ab\" s", "one byte, but this one has 2"},
    {"s \"\" s", "one byte, but this one has 0"},
    {"s \"a s", "closing quote"},
    {"s [a s", "closing ]"},
    {"s any s \"\\q\"", "unknown escape \\q"},
    {"s any s \"0123456789abcdefg\"", "at most 16 bytes"},
    {"s any s \"0123456789abcdef\" $", "at most 16 bytes"},
    {"s any s\ns end s $", "line 2: an end rule has no byte for $"},
    {"s any s cut", "line 1: cut is for splits alone"},
    {"s any a123456789b123456789c123456789d123456789e123456789f123456789g1234", "at most 64 bytes"},
};

START_TEST(errors_give_the_line_and_the_cause) {
  expect_refusal(machine_recipe(mistakes[_i].rules, SHAPE_BYTES), mistakes[_i].message);
}
END_TEST

START_TEST(the_257th_state_is_refused) {
  static char rules[8192];
  size_t size = 0;
  for (int state = 0; state < 256; state++) {
    size += snprintf(rules + size, 32, "s%d any s%d\n", state, state + 1);
  }
  expect_refusal(machine_recipe(rules, SHAPE_BYTES), "line 256: a machine can have at most 256");
}
END_TEST

static bool is_printable(const char *message) {
  for (; *message; message++) {
    if (*message < ' ' || *message > '~') return false;
  }
  return true;
}

START_TEST(a_damaged_file_compiles_or_is_refused_in_plain_text) {
  struct random random = {test_seed()};
  for (int round = 0; round < 1000; round++) {
    struct input file = input_of(examples[round % COUNT_OF(examples)].rules);
    file.bytes[random_below(&random, file.size)] = (uint8_t)random_next(&random);
    if (random_percent(&random, 30)) file.size = random_below(&random, file.size);
    struct recipe recipe = {.machine = {file.bytes, file.size}, .shape = SHAPE_BYTES};
    struct failure failure = {0};
    struct program *program = program_compile(&recipe, &failure);
    REQUIRE(program || (failure.kind == FAILURE_USAGE && is_printable(failure.message)), "%s",
            failure.message);
    program_free(program);
  }
}
END_TEST

TCase *machine_file_tests(void) {
  TCase *tests = tcase_create("machine_file");
  tcase_add_loop_test(tests, files_mean_what_they_say, 0, COUNT_OF(examples));
  tcase_add_loop_test(tests, errors_give_the_line_and_the_cause, 0, COUNT_OF(mistakes));
  tcase_add_test(tests, the_257th_state_is_refused);
  tcase_add_test(tests, a_damaged_file_compiles_or_is_refused_in_plain_text);
  return tests;
}
