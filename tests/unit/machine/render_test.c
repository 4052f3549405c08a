// Machines as rules and as drawings.
#include <stdlib.h>

#include "tests/unit/machine/harness.h"

static char *render(struct recipe recipe, enum rendering rendering) {
  struct failure failure = {0};
  char *rendered = machine_render(&recipe, rendering, &failure);
  ck_assert_msg(rendered, "%s", failure.message);
  return rendered;
}

// Leaves out what only errors use, since a machine file cannot name a record in one.
static void expect_same_rule(struct rule one, struct rule other) {
  one.flags &= ~RULE_STARTS;
  one.reason = other.reason;
  if (one.flags & RULE_FAILS) one.next = other.next;
  REQUIRE(memcmp(&one, &other, sizeof one) == 0, "the rules differ");
}

START_TEST(every_builtin_parses_back) {
  for (size_t i = 0; builtin_at(i); i++) {
    struct recipe recipe = builtin_recipe(builtin_at(i)->name);
    if (strstr(recipe.builtin, "tokens")) continue;  // a machine file has no stack
    char *rules = render(recipe, RENDER_RULES);
    struct program *builtin = compile(recipe);
    struct program *parsed = compile(machine_recipe(rules, SHAPE_BYTES));
    ck_assert_uint_eq(builtin->state_count, parsed->state_count);
    for (uint32_t state = 0; state < builtin->state_count; state++) {
      expect_same_rule(builtin->end_rules[state], parsed->end_rules[state]);
      for (int byte = 0; byte < 256; byte++) {
        expect_same_rule(*program_rule(builtin, state, builtin->class_of[byte]),
                         *program_rule(parsed, state, parsed->class_of[byte]));
      }
    }
    program_free(builtin);
    program_free(parsed);
    free(rules);
  }
}
END_TEST

static const char odd_machine[] =
    "a\\N&lt; [0-9^] b \"\\\"\" $ cut\n"
    "a\\N&lt; any a\\N&lt;\n"
    "b any a\\N&lt;\n"
    "b end fail\n"
    "unreached any b\n";

START_TEST(rules_keep_their_names) {
  char *rules = render(machine_recipe(odd_machine, SHAPE_BYTES), RENDER_RULES);
  ck_assert_str_eq(rules,
                   "# state  input        next     output\n"
                   "a\\N&lt;  [0-9\\^]      b        \"\\\"\" $ cut\n"
                   "a\\N&lt;  any          a\\N&lt;\n"
                   "b        any          a\\N&lt;\n"
                   "b        end          fail\n");
  free(rules);
}
END_TEST

START_TEST(labels_stay_text) {
  char *dot = render(machine_recipe(odd_machine, SHAPE_BYTES), RENDER_DOT);
  ck_assert_str_eq(dot,
                   "digraph machine {\n"
                   "  rankdir=LR;\n"
                   "  start [shape=point];\n"
                   "  start -> s0;\n"
                   "  fail [shape=octagon];\n"
                   "  s0 [label=\"a\\\\N&amp;lt;\"];\n"
                   "  s0 -> s1 [label=\"[0-9\\\\^] / \\\"\\\\\\\"\\\" $ cut\"];\n"
                   "  s0 -> s0 [label=\"any\"];\n"
                   "  s1 [label=\"b\"];\n"
                   "  s1 -> s0 [label=\"any\"];\n"
                   "  s1 -> fail [label=\"end\", style=dashed];\n"
                   "}\n");
  free(dot);
}
END_TEST

START_TEST(a_nested_machine_shows_its_stack) {
  char *rules = render(builtin_recipe("json-tokens"), RENDER_RULES);
  ck_assert_ptr_nonnull(strstr(rules, "\"]\" @array "));
  ck_assert_ptr_nonnull(strstr(rules, "\"[\" @too-deep "));
  free(rules);
}
END_TEST

START_TEST(only_machines_are_rendered) {
  struct recipe recipe = format_recipe("lines");
  struct failure failure = {0};
  ck_assert_ptr_null(machine_render(&recipe, RENDER_DOT, &failure));
  ck_assert_int_eq(failure.kind, FAILURE_USAGE);
}
END_TEST

TCase *render_tests(void) {
  TCase *tests = tcase_create("render");
  tcase_add_test(tests, every_builtin_parses_back);
  tcase_add_test(tests, rules_keep_their_names);
  tcase_add_test(tests, labels_stay_text);
  tcase_add_test(tests, a_nested_machine_shows_its_stack);
  tcase_add_test(tests, only_machines_are_rendered);
  return tests;
}
