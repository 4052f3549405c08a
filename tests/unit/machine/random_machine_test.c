// Random machines, written out as files, against a walk through the table that they were drawn as.
#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/machine/harness.h"

enum { AT_END = 256 };

struct move {
  uint8_t next, size;
  bool fails, cuts;
  int16_t output[RULE_MAX_OUTPUT];  // -1 for the input byte
};

// A byte's class is the byte modulo `classes`.
struct model {
  uint32_t states, classes;
  struct move moves[PROGRAM_MAX_STATES][AT_END + 1];
};

static struct model model;

static struct move move_draw(struct random *random, bool splits, bool at_end) {
  struct move move = {
      .next = (uint8_t)random_below(random, model.states),
      .size = (uint8_t)random_below(random, random_percent(random, 10) ? RULE_MAX_OUTPUT + 1 : 2),
      .fails = random_percent(random, at_end ? 20 : 1),
      .cuts = splits && random_percent(random, 30),
  };
  for (int i = 0; i < move.size; i++) {
    bool copies = !at_end && random_percent(random, 50);
    move.output[i] = (int16_t)(copies ? -1 : (int)random_below(random, 256));
  }
  return move;
}

static void model_draw(struct random *random, uint32_t states, uint32_t classes, bool splits) {
  model.states = states;
  model.classes = classes;
  for (uint32_t state = 0; state < states; state++) {
    for (uint32_t i = 0; i < classes; i++) model.moves[state][i] = move_draw(random, splits, false);
    model.moves[state][AT_END] = move_draw(random, splits, true);
  }
}

static void move_write(FILE *file, const struct move *move, uint32_t copy) {
  if (move->fails) {
    fputs(" fail", file);
  } else {
    fprintf(file, " s%u-%u", move->next, copy);
  }
  for (int i = 0; i < move->size; i++) {
    if (move->output[i] < 0) fputs(" $", file);
    if (move->output[i] >= 0) fprintf(file, " \"\\x%02x\"", move->output[i]);
  }
  fputs(move->cuts ? " cut\n" : "\n", file);
}

// Writes each state `copies` times over. A rule leads to any copy of its next state.
static char *model_write(struct random *random, uint32_t copies) {
  char *rules = NULL;
  size_t size = 0;
  FILE *file = open_memstream(&rules, &size);
  for (uint32_t copy = 0; copy < copies; copy++) {
    for (uint32_t state = 0; state < model.states; state++) {
      for (uint32_t i = 0; i < model.classes; i++) {
        fprintf(file, "s%u-%u [", state, copy);
        for (uint32_t byte = i; byte < 256; byte += model.classes) fprintf(file, "\\x%02x", byte);
        fputs("]", file);
        move_write(file, &model.moves[state][i], random_below(random, copies));
      }
      fprintf(file, "s%u-%u end", state, copy);
      move_write(file, &model.moves[state][AT_END], 0);
    }
  }
  fclose(file);
  return rules;
}

static void model_walk(const struct input *input, bool splits, struct answer *answer) {
  uint32_t state = 0;
  size_t start = 0;
  for (size_t at = 0; at <= input->size; at++) {
    bool at_end = at == input->size;
    const struct move *move =
        &model.moves[state][at_end ? AT_END : input->bytes[at] % model.classes];
    for (int i = 0; i < move->size; i++) {
      answer_add_byte(answer, move->output[i] < 0 ? input->bytes[at] : move->output[i], at);
    }
    if (move->fails) {
      answer_fail(answer, at);
      return;
    }
    if (splits && (at_end ? start < at : move->cuts)) {
      answer_add_record(answer, start, at + !at_end, at + !at_end);
      start = at + 1;
    }
    state = move->next;
  }
}

static void model_try(struct random *random, bool splits, int inputs) {
  char *rules = model_write(random, 1);
  struct programs all =
      programs_compile(machine_recipe(rules, splits ? SHAPE_STARTS : SHAPE_BYTES));
  for (int i = 0; i < inputs; i++) {
    struct input input = input_random(random, 24, NULL);
    struct answer answer = {0};
    model_walk(&input, splits, &answer);
    programs_expect(&all, &input, &answer);
  }
  programs_free(&all);
  free(rules);
}

START_TEST(small_machines) {
  struct random random = {test_seed() + _i};
  for (int round = 0; round < 60; round++) {
    model_draw(&random, random_between(&random, 1, 10), random_between(&random, 1, 6), _i);
    model_try(&random, _i, 15);
  }
}
END_TEST

// Splitting with 256 states takes the counter, which halves the classes that fit.
START_TEST(the_largest_machines) {
  struct random random = {test_seed() + _i};
  model_draw(&random, 256, _i ? 128 : 256, _i);
  model_try(&random, _i, 40);
}
END_TEST

START_TEST(a_split_past_the_limit_is_refused) {
  struct random random = {test_seed()};
  model_draw(&random, 256, 129, true);
  char *rules = model_write(&random, 1);
  expect_refusal(machine_recipe(rules, SHAPE_STARTS), "at most 128 kinds of byte");
  free(rules);
}
END_TEST

static uint64_t fingerprint_of(const char *rules, enum shape shape) {
  struct program *program = compile(machine_recipe(rules, shape));
  uint64_t fingerprint = program_fingerprint(program);
  program_free(program);
  return fingerprint;
}

START_TEST(copied_and_rendered_machines_compile_to_the_same_program) {
  struct random random = {test_seed() + _i};
  enum shape shape = _i ? SHAPE_STARTS : SHAPE_BYTES;
  for (int round = 0; round < 40; round++) {
    model_draw(&random, random_between(&random, 1, 10), random_between(&random, 1, 40), _i);
    char *rules = model_write(&random, 1);
    char *copied = model_write(&random, 3);
    struct recipe recipe = machine_recipe(rules, shape);
    struct failure failure = {0};
    char *rendered = machine_render(&recipe, RENDER_RULES, &failure);
    ck_assert_msg(rendered, "%s", failure.message);
    ck_assert_uint_eq(fingerprint_of(copied, shape), fingerprint_of(rules, shape));
    ck_assert_uint_eq(fingerprint_of(rendered, shape), fingerprint_of(rules, shape));
    free(rules);
    free(copied);
    free(rendered);
  }
}
END_TEST

// Only the last state of the ring writes, so each round of minimising tells one more state apart.
START_TEST(states_that_differ_only_far_ahead_stay_apart) {
  struct random random = {test_seed()};
  model.states = 256;
  model.classes = 1;
  for (uint32_t state = 0; state < 256; state++) {
    model.moves[state][0] = (struct move){.next = (uint8_t)(state + 1), .size = state == 255};
    model.moves[state][AT_END] = (struct move){0};
  }
  char *rules = model_write(&random, 1);
  struct program *program = compile(machine_recipe(rules, SHAPE_BYTES));
  ck_assert_uint_eq(program->state_count, 256);
  ck_assert_uint_eq(program->class_count, 1);
  program_free(program);
  free(rules);
}
END_TEST

TCase *random_machine_tests(void) {
  TCase *tests = tcase_create("random_machine");
  tcase_add_loop_test(tests, small_machines, 0, 2);
  tcase_add_loop_test(tests, the_largest_machines, 0, 2);
  tcase_add_test(tests, a_split_past_the_limit_is_refused);
  tcase_add_loop_test(tests, copied_and_rendered_machines_compile_to_the_same_program, 0, 2);
  tcase_add_test(tests, states_that_differ_only_far_ahead_stay_apart);
  return tests;
}
