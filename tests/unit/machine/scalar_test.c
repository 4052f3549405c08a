// The corners of the interpreter that no format reaches through the harness.
#include "tests/unit/machine/harness.h"

static struct chunk chunk_at(const char *string, uint64_t position) {
  return (struct chunk){
      .data = (const uint8_t *)string, .size = strlen(string), .position = position, .ends = true};
}

START_TEST(a_run_stops_before_the_first_byte_that_does_not_fit) {
  struct program *program = compile(machine_recipe("s any s $ \"-\"", SHAPE_BYTES_AND_INDEXES));
  struct chunk chunk = chunk_at("abc", 100);
  char bytes[8] = {0};
  uint32_t marks[8] = {0};
  struct output output = {
      .bytes = (uint8_t *)bytes, .byte_room = 5, .marks = marks, .mark_room = 8, .mark_width = 4};
  struct tally tally = scalar_run(program, &chunk, (struct carry){.position = 100}, 103, &output);
  ck_assert_uint_eq(tally.carry.position, 102);
  ck_assert_str_eq(bytes, "a-b-");
  static const uint32_t expected[8] = {100, 100, 101, 101};
  ck_assert_mem_eq(marks, expected, sizeof marks);

  output.mark_room = 3;
  tally = scalar_run(program, &chunk, (struct carry){.position = 100}, 103, &output);
  ck_assert_uint_eq(tally.carry.position, 101);
  ck_assert_uint_eq(tally.marks, 2);
  program_free(program);
}
END_TEST

START_TEST(positions_pass_32_bits) {
  struct program *program = compile(format_recipe("delimited"));
  uint64_t base = UINT32_MAX;
  struct chunk chunk = chunk_at("a\nb", base);
  uint64_t marks[2] = {0};
  struct output output = {.marks = marks, .mark_room = 2, .mark_width = 8};
  scalar_run(program, &chunk, (struct carry){.position = base}, base + 3, &output);
  ck_assert_uint_eq(marks[0], base);
  ck_assert_uint_eq(marks[1], base + 2);
  program_free(program);
}
END_TEST

START_TEST(a_bracket_and_its_partner_have_one_level) {
  // Marks the brackets of level 1.
  struct rule rules[] = {
      {.counter = COUNTER_UP},
      {.counter = COUNTER_DOWN},
      {.counter = COUNTER_UP, .marks = 1},
      {.counter = COUNTER_DOWN, .marks = 1},
  };
  struct program program = {
      .state_count = 1,
      .class_count = 2,
      .plane_count = 1,
      .class_of = {[']'] = 1},
      .planes = {{.kind = PLANE_COUNTER, .low = 1, .high = 1}},
      .rules = rules,
  };
  struct chunk chunk = chunk_at("[[[]][]", 0);
  uint64_t marks[8] = {0};
  struct output output = {.marks = marks, .mark_room = 8, .mark_width = 8};
  struct tally tally = scalar_run(&program, &chunk, (struct carry){0}, chunk.size, &output);
  static const uint64_t expected[8] = {1, 4, 5, 6};
  ck_assert_mem_eq(marks, expected, sizeof marks);
  ck_assert_int_eq(tally.carry.counter, 1);
}
END_TEST

TCase *scalar_tests(void) {
  TCase *tests = tcase_create("scalar");
  tcase_add_test(tests, a_run_stops_before_the_first_byte_that_does_not_fit);
  tcase_add_test(tests, positions_pass_32_bits);
  tcase_add_test(tests, a_bracket_and_its_partner_have_one_level);
  return tests;
}
