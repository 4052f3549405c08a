// The syntax and the limits of patterns.
#include <ctype.h>
#include <stdio.h>

#include "tests/unit/machine/harness.h"

static struct recipe starts_with(const char *pattern) {
  struct recipe recipe = format_recipe("lines");
  recipe.starts_with = text(pattern);
  return recipe;
}

// Tries `line` as the second of two, where a match makes it a record of its own.
static void expect_match(const char *pattern, const char *line, bool matches) {
  struct input input = input_of("\r\n");
  memcpy(input.bytes + 2, line, strlen(line));
  input.size += strlen(line);
  struct answer answer = {0};
  if (matches) answer_add_record(&answer, 0, 0, 2);
  answer_add_record(&answer, matches ? 2 : 0, input.size, input.size);
  struct programs programs = programs_compile(starts_with(pattern));
  programs_expect(&programs, &input, &answer);
  programs_free(&programs);
}

static const struct {
  const char *pattern, *matching, *other;
} examples[] = {
    {"\\d{4}-\\d{2}", "2026-12-25", "2026-1"},
    {"\\S", "\xff", "\tat"},
    {"\\s\\w\\w\\w", "\f_9Z", " a-b"},
    {"\\${4}", "$$$$", "$$$ "},
    {"From ", "From x", "From:"},
    {"[a-cx-]{3}", "bx-", "bxd"},
    {"[^\\d ]", "x", "7"},
    {"[\\]\\\\^]{3}", "]\\^", "]\\["},
    {"\\[\\.\\|", "[.|", "[x|"},
    {"\\t\\x41", "\tA", "\ta"},
    {"INFO|WARN|E.{2}", "Err", "Er"},
    {"[[:digit:]]{2}", "42", "4]"},
    {"[^[:upper:][:space:]_]", "a", "Z"},
    {"[[:]{2}", "[:", "[d"},
    {"a]}", "a]}", "a]"},
    {"\xc3\xa9", "\xc3\xa9", "\xc3\xa8"},
    {"a.b", "a-b", "a\rb"},
    {"a[^x]b", "a-b", "a\nb"},
    {"a\\sb", "a b", "a\nb"},
};

START_TEST(patterns_match_what_they_say) {
  expect_match(examples[_i].pattern, examples[_i].matching, true);
  expect_match(examples[_i].pattern, examples[_i].other, false);
}
END_TEST

static const struct {
  const char *name;
  int (*has)(int byte);
} posix_classes[] = {
    {"alnum", isalnum}, {"alpha", isalpha}, {"blank", isblank}, {"cntrl", iscntrl},
    {"digit", isdigit}, {"graph", isgraph}, {"lower", islower}, {"print", isprint},
    {"punct", ispunct}, {"space", isspace}, {"upper", isupper}, {"xdigit", isxdigit},
};

START_TEST(posix_classes_are_those_of_the_c_locale) {
  char rules[64];
  snprintf(rules, sizeof rules, "s [[:%s:]] s $\ns any s", posix_classes[_i].name);
  struct program *program = compile(machine_recipe(rules, SHAPE_BYTES));
  for (int byte = 0; byte < 256; byte++) {
    bool has = program_rule(program, 0, program->class_of[byte])->bytes;
    REQUIRE(has == (posix_classes[_i].has(byte) != 0), "byte %d", byte);
  }
  program_free(program);
}
END_TEST

static const struct {
  const char *pattern, *cause;
} mistakes[] = {
    {"", "--starts-with: the pattern or one of its alternatives is empty"},
    {"a|", "is empty"},
    {"\\d+", "write \\+"},
    {"a*", "write \\*"},
    {"^a", "write \\^"},
    {"$$$$", "write \\$"},
    {"(a|b)", "write \\("},
    {"{", "write \\{"},
    {"a{2}{2}", "write \\{"},
    {"a{1,3}", "a repeat is {n}"},
    {"a{0}", "a repeat is {n}"},
    {"a{", "a repeat is {n}"},
    {"\xc3\xa9{2}", "UTF-8"},
    {"a{251}", "at most 250 bytes"},
    {"a{250}b", "at most 250 bytes"},
    {"a{99999999999999999999}", "at most 250 bytes"},
    {"a\\n", "never matches a line end"},
    {"[\r\n]", "never matches a line end"},
    {"[a", "closing ]"},
    {"[[:digits:]]", "no POSIX class named \"digits\""},
    {"[:digit:]", "write [[:digit:]]"},
    {"[[:digit:]", "closing ]"},
    {"[]", "class is empty"},
    {"[z-a]", "z-a runs backwards"},
    {"\\q", "unknown escape \\q"},
    {"\\x4", "two hex digits"},
    {"a\\", "last backslash"},
};

START_TEST(mistakes_are_named) {
  expect_refusal(starts_with(mistakes[_i].pattern), mistakes[_i].cause);
}
END_TEST

START_TEST(the_largest_pattern_fits_the_margin) {
  char pattern[1024];
  size_t size = 0;
  for (int i = 0; i < 64; i++) size += snprintf(pattern + size, 16, "%02dx{248}|", i);
  pattern[size - 1] = '\0';
  char line[251] = "63";
  memset(line + 2, 'x', 248);
  expect_match(pattern, line, true);
  line[249] = 'y';
  expect_match(pattern, line, false);

  struct program *program = compile(starts_with(pattern));
  ck_assert_uint_le(program->lookahead, MARGIN);
  program_free(program);
  snprintf(pattern + size - 1, 16, "|a");
  expect_refusal(starts_with(pattern), "at most 64 alternatives");
}
END_TEST

TCase *pattern_tests(void) {
  TCase *tests = tcase_create("pattern");
  tcase_add_loop_test(tests, patterns_match_what_they_say, 0, COUNT_OF(examples));
  tcase_add_loop_test(tests, posix_classes_are_those_of_the_c_locale, 0, COUNT_OF(posix_classes));
  tcase_add_loop_test(tests, mistakes_are_named, 0, COUNT_OF(mistakes));
  tcase_add_test(tests, the_largest_pattern_fits_the_margin);
  return tests;
}
