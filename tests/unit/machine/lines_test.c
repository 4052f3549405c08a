// The `lines` format against a reference that reads line by line, and `newlines`.
#include "tests/unit/machine/harness.h"

// `prefixes` is what the pattern says, spelt out.
static const struct pattern_case {
  const char *pattern;
  const char *prefixes[4];
} patterns[] = {
    {"a", {"a"}},
    {"a{2}|b", {"aa", "b"}},
    {"[^a]", {"b", "#"}},
    {"b.", {"ba", "bb", "b#"}},
};

static bool line_matches(const struct pattern_case *pattern, const struct input *input, size_t at) {
  for (const char *const *prefix = pattern->prefixes; *prefix; prefix++) {
    size_t size = strlen(*prefix);
    if (at + size <= input->size && memcmp(input->bytes + at, *prefix, size) == 0) return true;
  }
  return false;
}

static void group_naively(const struct recipe *recipe, const struct pattern_case *pattern,
                          const struct input *input, struct answer *answer) {
  size_t start = 0;
  uint32_t lines = 0;
  for (size_t line = 0, end = 0; line < input->size; line = end) {
    size_t content_end = line_content_end(input, line);
    end = content_end + line_end_size(input, content_end);
    if (lines == 0 && input_has_token(input, line, recipe->dialect.comment)) continue;
    if (lines++ == 0) start = line;

    bool last = lines >= recipe->lines_per_record;
    if (pattern) {
      last =
          end == input->size || line_matches(pattern, input, recipe->starts_with.data ? end : line);
    }
    if (!last) continue;
    lines = 0;
    if (content_end > start || recipe->empty != EMPTY_SKIP) {
      answer_add_record(answer, start, content_end, end);
    }
  }
  bool is_blank = true;
  for (size_t at = start; at < input->size; at++) is_blank &= is_one_of(input->bytes[at], "\r\n");
  if (lines > 0 && !is_blank) answer_fail(answer, start);
}

static void try_recipe(struct recipe recipe, const struct pattern_case *pattern, int variant,
                       size_t most) {
  struct random random = {test_seed() + variant};
  recipe.dialect.comment = token_of((const char *[]){"", "#", "a#"}[variant % 3]);
  recipe.empty = variant % 2 ? EMPTY_SKIP : EMPTY_DEFAULT;
  struct programs programs = programs_compile(recipe);
  for (size_t done = 0; done < 6000; done += most) {
    struct input input = input_random(&random, most, "aab#\n\n\r\r");
    if (random_percent(&random, 30)) {
      size_t blanks = random_below(&random, most / 3);
      random_fill(&random, input.bytes + input.size, blanks, "\r\n", 2);
      input.size += blanks;
    }
    struct answer answer = {0};
    group_naively(&recipe, pattern, &input, &answer);
    programs_expect(&programs, &input, &answer);
  }
  programs_free(&programs);
}

START_TEST(lines_by_count) {
  struct recipe recipe = format_recipe("lines");
  for (; recipe.lines_per_record <= 4; recipe.lines_per_record++) try_recipe(recipe, NULL, _i, 20);
  recipe.lines_per_record = 84;
  try_recipe(recipe, NULL, _i, 600);
}
END_TEST

START_TEST(lines_by_pattern) {
  for (size_t i = 0; i < COUNT_OF(patterns); i++) {
    struct recipe recipe = format_recipe("lines");
    *(_i >= 6 ? &recipe.ends_with : &recipe.starts_with) = text(patterns[i].pattern);
    try_recipe(recipe, &patterns[i], _i, 20);
  }
}
END_TEST

// An empty read's blank lines are its own.
START_TEST(blank_lines_after_fastq_are_framing) {
  struct recipe recipe = format_recipe("lines");
  recipe.lines_per_record = 4;
  struct programs programs = programs_compile(recipe);
  struct input input = input_of("@a\nAC\n+\nII\n@b\n\n+\n\n\r\n\n");
  struct answer answer = {0};
  answer_add_record(&answer, 0, 10, 11);
  answer_add_record(&answer, 11, 17, 18);
  programs_expect(&programs, &input, &answer);
  programs_free(&programs);
}
END_TEST

START_TEST(the_largest_count_is_exact) {
  struct recipe recipe = format_recipe("lines");
  recipe.lines_per_record = UINT32_MAX;
  struct program *program = compile(recipe);
  struct input input = input_of("a\nb\nc\n");
  struct chunk chunk = {.data = input.bytes, .size = input.size, .ends = true};
  struct carry carry = {.counter = 3 * (int64_t)UINT32_MAX - 1};
  struct tally tally = scalar_run(program, &chunk, carry, input.size, NULL);
  ck_assert_uint_eq(tally.marks, 1);
  ck_assert_uint_eq(tally.last_start, 2);
  program_free(program);
}
END_TEST

START_TEST(bad_options_are_named) {
  struct recipe recipe = format_recipe("lines");
  recipe.dialect.comment = token_of_byte('\n');
  expect_refusal(recipe, "--comment cannot be a line end");
  recipe.dialect.comment = token_of_byte('#');
  recipe.lines_per_record = 85;
  expect_refusal(recipe, "--lines-per-record can be at most 84");
  recipe.starts_with = text("a");
  expect_refusal(recipe, "only one of");
}
END_TEST

START_TEST(newlines_makes_every_line_end_lf) {
  struct random random = {test_seed()};
  struct programs programs = programs_compile(builtin_recipe("newlines"));
  for (int round = 0; round < 300; round++) {
    struct input input = input_random(&random, 20, "a\xff\r\n");
    struct answer answer = {0};
    for (size_t at = 0; at < input.size;) {
      size_t size = line_end_size(&input, at);
      answer_add_byte(&answer, size ? '\n' : input.bytes[at], at);
      at += size ? size : 1;
    }
    programs_expect(&programs, &input, &answer);
  }
  programs_free(&programs);
}
END_TEST

TCase *lines_tests(void) {
  TCase *tests = tcase_create("lines");
  tcase_add_loop_test(tests, lines_by_count, 0, 6);
  tcase_add_loop_test(tests, lines_by_pattern, 0, 12);
  tcase_add_test(tests, blank_lines_after_fastq_are_framing);
  tcase_add_test(tests, the_largest_count_is_exact);
  tcase_add_test(tests, bad_options_are_named);
  tcase_add_test(tests, newlines_makes_every_line_end_lf);
  return tests;
}
