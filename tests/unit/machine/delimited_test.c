// The `delimited` format against a search by memcmp.
#include "tests/unit/machine/harness.h"

static bool occurs_at(const struct input *input, struct text delimiter, size_t at) {
  return at + delimiter.size <= input->size &&
         memcmp(input->bytes + at, delimiter.data, delimiter.size) == 0;
}

static void split_naively(const struct recipe *recipe, const struct input *input,
                          struct answer *answer) {
  size_t start = 0;
  for (size_t at = 0; at < input->size; at++) {
    if (!occurs_at(input, recipe->delimiter, at) || (at < start && !recipe->overlapping)) continue;
    size_t end = at + recipe->delimiter.size;
    if (at > start || recipe->empty != EMPTY_SKIP) {
      answer_add_record(answer, start, at > start ? at : start, end);
    }
    start = end;
  }
  if (start < input->size) answer_add_record(answer, start, input->size, input->size);
}

// Whole delimiters, pieces of them, and stray bytes.
static struct input input_around(struct random *random, struct text delimiter) {
  struct input input = {0};
  size_t most = 24 + 4 * delimiter.size;
  for (size_t pieces = random_below(random, 12); pieces > 0; pieces--) {
    size_t from = random_percent(random, 70) ? 0 : random_below(random, delimiter.size);
    size_t size = delimiter.size - from;
    if (random_percent(random, 30)) size = random_below(random, size);
    if (input.size + size + 1 > most) break;
    memcpy(input.bytes + input.size, delimiter.data + from, size);
    input.size += size;
    if (random_percent(random, 30)) input.bytes[input.size++] = 'x';
  }
  return input;
}

static void try_recipe(struct random *random, struct recipe recipe, int inputs) {
  struct programs programs = programs_compile(recipe);
  for (int i = 0; i < inputs; i++) {
    struct input input = input_around(random, recipe.delimiter);
    struct answer answer = {0};
    split_naively(&recipe, &input, &answer);
    programs_expect(&programs, &input, &answer);
  }
  programs_free(&programs);
}

static struct recipe recipe_for(struct text delimiter, int variant) {
  struct recipe recipe = format_recipe("delimited");
  recipe.delimiter = delimiter;
  recipe.overlapping = variant & 1;
  recipe.empty = variant & 2 ? EMPTY_SKIP : EMPTY_DEFAULT;
  return recipe;
}

START_TEST(every_short_delimiter_of_two_bytes) {
  struct random random = {test_seed() + _i};
  for (size_t size = 1; size <= 4; size++) {
    for (uint32_t bits = 0; bits < 1U << size; bits++) {
      uint8_t delimiter[4];
      for (size_t i = 0; i < size; i++) delimiter[i] = bits >> i & 1 ? 0xff : 0;
      try_recipe(&random, recipe_for((struct text){delimiter, size}, _i), 25);
    }
  }
}
END_TEST

// 128 bytes are the most for which skipping empty records needs no counter.
START_TEST(long_delimiters) {
  static const size_t sizes[] = {128, 129, 255};
  struct random random = {test_seed() + _i};
  uint8_t delimiter[PROGRAM_MAX_DELIMITER];
  memset(delimiter, 'a', sizeof delimiter);
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    try_recipe(&random, recipe_for((struct text){delimiter, sizes[i]}, _i), _i & 1 ? 1 : 6);
  }
  random_fill(&random, delimiter, sizeof delimiter, NULL, 0);
  try_recipe(&random, recipe_for((struct text){delimiter, sizeof delimiter}, _i), 3);
}
END_TEST

static uint8_t literal_state_at(const struct program *program, const struct input *input,
                                struct text delimiter, size_t cut) {
  for (size_t back = 1; back <= delimiter.size && back <= cut; back++) {
    if (!occurs_at(input, delimiter, cut - back)) continue;
    return back == delimiter.size ? program->literal.between : program->literal.in_delimiter;
  }
  return cut == 0 ? program->literal.between : program->literal.in_content;
}

START_TEST(a_literal_names_the_state_at_every_cut) {
  static const char *const delimiters[] = {"\n", "\r\n", "END", "aab"};
  struct random random = {test_seed()};
  struct text delimiter = text(delimiters[_i]);
  struct program *program = compile(recipe_for(delimiter, 0));
  for (int round = 0; round < 100; round++) {
    struct input input = input_around(&random, delimiter);
    struct chunk chunk = {.data = input.bytes, .size = input.size, .ends = true};
    for (size_t cut = 0; cut <= input.size; cut++) {
      struct tally tally = scalar_run(program, &chunk, (struct carry){0}, cut, NULL);
      REQUIRE(tally.carry.state == literal_state_at(program, &input, delimiter, cut), "at %zu",
              cut);
    }
  }
  program_free(program);
}
END_TEST

static struct literal literal_of(struct recipe recipe, enum shape shape, bool strip) {
  recipe.shape = shape;
  recipe.strip = strip;
  struct program *program = compile(recipe);
  struct literal literal = program->literal;
  program_free(program);
  return literal;
}

START_TEST(only_a_plain_search_is_a_literal) {
  struct recipe crlf = recipe_for(text("\r\n"), 0);
  ck_assert_int_eq(literal_of(crlf, SHAPE_STARTS, true).shape, LITERAL_STARTS);
  ck_assert_int_eq(literal_of(crlf, SHAPE_SPANS, false).shape, LITERAL_SPANS);
  ck_assert_int_eq(literal_of(crlf, SHAPE_RECORDS, true).shape, LITERAL_RECORDS);
  ck_assert(literal_of(crlf, SHAPE_RECORDS, true).strip);
  ck_assert(!literal_of(crlf, SHAPE_RECORDS, false).strip);
  ck_assert_int_eq(literal_of(recipe_for(text("\n"), 2), SHAPE_STARTS, false).shape, LITERAL_NONE);
  ck_assert_int_eq(literal_of(recipe_for(text("aba"), 0), SHAPE_STARTS, false).shape, LITERAL_NONE);
  ck_assert_int_eq(literal_of(recipe_for(text("aba"), 1), SHAPE_STARTS, false).shape, LITERAL_NONE);
}
END_TEST

START_TEST(the_delimiter_has_1_to_255_bytes) {
  static const uint8_t zeros[PROGRAM_MAX_DELIMITER + 1];
  expect_refusal(recipe_for((struct text){zeros, 0}, 0), "--delimiter must have 1 to 255 bytes");
  expect_refusal(recipe_for((struct text){zeros, sizeof zeros}, 0), "but has 256");
}
END_TEST

TCase *delimited_tests(void) {
  TCase *tests = tcase_create("delimited");
  tcase_add_loop_test(tests, every_short_delimiter_of_two_bytes, 0, 4);
  tcase_add_loop_test(tests, long_delimiters, 0, 4);
  tcase_add_loop_test(tests, a_literal_names_the_state_at_every_cut, 0, 4);
  tcase_add_test(tests, only_a_plain_search_is_a_literal);
  tcase_add_test(tests, the_delimiter_has_1_to_255_bytes);
  return tests;
}
