// Samples of users' machines: random machine files, compiled like any other.
#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/engine/sample.h"

enum motion {
  MOTION_RANDOM,       // states soon merge
  MOTION_PERMUTATION,  // they never do
  MOTION_STICKY,       // most bytes change nothing
  MOTION_COUNT,
};

enum writing { WRITES_RARELY, WRITES_COPIES, WRITES_FEW, WRITES_ANY, WRITES_MOST, WRITES_COUNT };

struct design {
  uint32_t states, classes;  // class 0 is all bytes but the words
  enum motion motion;
  enum writing writing;
  bool splits, fails;
};

static uint32_t output_size(const struct design *design, struct random *random, uint32_t class) {
  switch (design->writing) {
    case WRITES_RARELY:
      return class > 0 && random_one_in(random, 4);
    case WRITES_COPIES:
      return class == 0 || !random_one_in(random, 4);
    case WRITES_FEW:
      return class == 0 ? 1 : (uint32_t)random_below(random, 4);
    case WRITES_ANY:
      return (uint32_t)random_between(random, 0, RULE_MAX_OUTPUT);
    default:
      return RULE_MAX_OUTPUT;
  }
}

static void write_output(FILE *file, const struct design *design, struct random *random,
                         uint32_t class) {
  uint32_t size = output_size(design, random, class);
  if (design->splits) {
    bool cuts = design->writing == WRITES_FEW ? size == 2 : size > 0;
    fputs(cuts ? " cut\n" : "\n", file);
    return;
  }
  bool copies = design->writing == WRITES_COPIES || (design->writing == WRITES_FEW && class == 0);
  for (uint32_t i = 0; i < size; i++) {
    if (copies || random_one_in(random, 2)) {
      fputs(" $", file);
    } else {
      fprintf(file, " \"\\x%02x\"", (unsigned)random_below(random, 256));
    }
  }
  fputc('\n', file);
}

static void choose_next_states(const struct design *design, struct random *random, uint32_t class,
                               uint8_t *next) {
  for (uint32_t state = 0; state < design->states; state++) {
    if (design->motion == MOTION_PERMUTATION) {
      uint64_t other = random_between(random, 0, state);
      next[state] = next[other];
      next[other] = (uint8_t)state;
    } else if (design->motion == MOTION_STICKY && class == 0 && !random_one_in(random, 4)) {
      next[state] = (uint8_t)state;
    } else {
      next[state] = (uint8_t)random_below(random, design->states);
    }
  }
}

// The byte of class c is c * step, for an odd step, so that the classes scatter over all bytes.
static void write_machine(FILE *file, const struct design *design, struct random *random,
                          struct sample *sample) {
  uint32_t step = (uint32_t)random_next(random) | 1;
  for (uint32_t class = design->classes; class --> 0;) {
    uint8_t byte = (uint8_t)(class * step);
    uint8_t next[PROGRAM_MAX_STATES] = {0};
    choose_next_states(design, random, class, next);
    if (byte != SAMPLE_RARE_BYTE) sample_add_word(sample, &byte, 1);
    for (uint32_t state = 0; state < design->states; state++) {
      if (class == 0 && design->fails && !random_one_in(random, 4)) {
        fprintf(file, "s%u \"\\x%02x\" fail\n", state, SAMPLE_RARE_BYTE);
      }
      if (class == 0) fprintf(file, "s%u any s%u", state, next[state]);
      if (class > 0) fprintf(file, "s%u \"\\x%02x\" s%u", state, byte, next[state]);
      write_output(file, design, random, class);
    }
  }
}

void sample_machine(struct sample *sample, struct random *random, uint32_t round) {
  static const uint32_t states[] = {2, 256, 3, 4, 5, 64, 8, 9, 16, 17, 1, 33, 100};
  static const uint32_t classes[] = {2, 3, 4, 5, 8, 9, 16, 17, 40};
  struct recipe recipe = {.shape = (enum shape)(round % 6)};
  struct design design = {
      .states = states[round % (sizeof states / sizeof *states)],
      .classes = random_one_in(random, 16) ? 255 : RANDOM_PICK(random, classes),
      .motion = (enum motion)random_below(random, MOTION_COUNT),
      .writing = (enum writing)random_below(random, WRITES_COUNT),
      .splits = recipe.shape < SHAPE_BYTES,
      .fails = random_one_in(random, 3),
  };
  // A split needs up to twice the states, to know that a record has begun.
  if (design.splits && design.states > PROGRAM_MAX_STATES / 2) design.states /= 2;

  char *text = NULL;
  FILE *file = open_memstream(&text, &recipe.machine.size);
  write_machine(file, &design, random, sample);
  fclose(file);
  recipe.machine.data = (const uint8_t *)text;
  snprintf(sample->recipe, sizeof sample->recipe,
           "states %u classes %u motion %d writing %d fails %d ", design.states, design.classes,
           design.motion, design.writing, design.fails);
  sample->last_filler = SAMPLE_RARE_BYTE - 1;
  sample_compile(sample, &recipe);
  free(text);
}
