// Samples that no compiler made: random tables with any planes, counter steps and flags that
// program.h allows. They keep the engines from leaning on the habits of today's formats.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/engine/sample.h"

enum { LETTERS = 4, MAX_RUNS = 3, MAX_RUN_LENGTH = 70, RARE_CLASS = LETTERS + 1 };

static void table_free(struct program *program) {
  if (program->nest) table_free(program->nest);
  free(program->rules);
  free(program->pattern.runs);
  free(program->pattern.sets);
  free(program->reasons);
  free(program);
}

static uint8_t random_letter(struct random *random) {
  return (uint8_t)('a' + random_below(random, LETTERS));
}

static void raise_to(uint32_t *value, uint32_t least) {
  if (*value < least) *value = least;
}

static void make_pattern(struct sample *sample, struct random *random) {
  struct pattern *pattern = &sample->program->pattern;
  pattern->runs = calloc(MAX_RUNS, sizeof *pattern->runs);
  pattern->sets = calloc((size_t)MAX_RUNS * MAX_RUN_LENGTH, sizeof *pattern->sets);
  pattern->run_count = (uint32_t)random_between(random, 1, MAX_RUNS);
  for (uint32_t i = 0; i < pattern->run_count; i++) {
    struct pattern_run *run = &pattern->runs[i];
    *run = (struct pattern_run){.first = (uint16_t)pattern->set_count,
                                .length = (uint16_t)(1 + random_size(random, MAX_RUN_LENGTH - 1)),
                                .begins_line = random_one_in(random, 2),
                                .ends_input = random_one_in(random, 4)};
    uint8_t match[MAX_RUN_LENGTH];
    for (uint32_t j = 0; j < run->length; j++) {
      struct byte_set *set = &pattern->sets[pattern->set_count++];
      for (int k = 0; k < 8; k++) set->words[k] = (uint32_t)random_next(random);
      match[j] = random_letter(random);
      set->words[match[j] / 32] |= 1U << match[j] % 32;
    }
    sample_add_word(sample, match, run->length);
  }
}

// Returns the bits of the context that come from the counter.
static uint32_t make_planes(struct sample *sample, struct random *random, uint32_t modulus) {
  struct program *program = sample->program;
  uint32_t counter_bits = 0;
  program->plane_count = (uint32_t)random_between(random, 0, PROGRAM_MAX_PLANES);
  for (uint32_t i = 0; i < program->plane_count; i++) {
    struct plane *plane = &program->planes[i];
    plane->kind =
        random_one_in(random, 3) ? PLANE_COUNTER : (enum plane_kind)random_below(random, 4);
    if (plane->kind == PLANE_COUNTER) {
      plane->low = (int64_t)random_below(random, 3);
      plane->high =
          random_one_in(random, 3) ? INT64_MAX : plane->low + (int64_t)random_below(random, 2);
      plane->modulus = modulus;
      counter_bits |= 1U << i;
      continue;
    }
    program->lookahead = MARGIN;
    if (plane->kind == PLANE_PATTERN && !program->pattern.runs) make_pattern(sample, random);
    if (plane->kind != PLANE_PATTERN && !program->delimiter_size) {
      program->delimiter_size = (uint32_t)random_between(random, 1, 5);
      for (uint32_t j = 0; j < program->delimiter_size; j++) {
        program->delimiter[j] = random_letter(random);
      }
      sample_add_word(sample, program->delimiter, program->delimiter_size);
    }
  }
  return counter_bits;
}

static void make_output(struct rule *rule, struct random *random, uint32_t bytes, uint32_t marks) {
  rule->bytes = (uint8_t)random_size(random, bytes);
  rule->marks = (uint8_t)random_size(random, marks);
  rule->copies = (uint16_t)(random_next(random) & ((1U << rule->bytes) - 1));
  for (uint32_t i = 0; i < rule->bytes; i++) rule->text[i] = (uint8_t)random_next(random);
  if (rule->marks < marks && random_one_in(random, 3)) rule->flags |= RULE_MARK_AFTER;
  if (random_one_in(random, 8)) rule->flags |= RULE_STARTS;
}

// The rules take the first `steps` of enum counter_step.
static void make_rules(struct program *program, struct random *random, uint32_t counter_bits,
                       uint32_t steps) {
  static const uint32_t limits[] = {0, 1, 1, 2, RULE_MAX_OUTPUT};
  uint32_t most_bytes = RANDOM_PICK(random, limits);
  uint32_t most_marks = RANDOM_PICK(random, limits);
  bool sticky = random_one_in(random, 2);
  uint32_t symbols = program_symbol_count(program);
  for (uint32_t i = 0; i < program->state_count * symbols; i++) {
    struct rule *rule = &program->rules[i];
    uint32_t class = i % program->class_count;
    uint32_t counted = i % symbols / program->class_count & counter_bits;
    rule->next = (uint8_t)(i / symbols);
    if (sticky && class == 0) continue;
    const struct rule *twin = rule - (size_t)counted * program->class_count;
    rule->next = counted ? twin->next : (uint8_t)random_below(random, program->state_count);
    rule->counter = counted ? twin->counter : (uint8_t)random_below(random, steps);
    make_output(rule, random, most_bytes, most_marks);
    if (class == RARE_CLASS && random_one_in(random, 2)) {
      rule->flags |= RULE_FAILS;
      rule->reason = (uint8_t)random_below(random, program->reason_count);
    }
    raise_to(&program->most_bytes, rule->bytes);
    raise_to(&program->most_marks, rule->marks + (rule->flags & RULE_MARK_AFTER));
    program->flags |= rule->flags;
    program->counts |= rule->counter != COUNTER_KEEP;
  }
}

static void allocate_rules(struct program *program) {
  size_t rule_count = (size_t)program->state_count * program_symbol_count(program);
  program->rules =
      calloc(rule_count + (program->state_count << program->plane_count), sizeof(struct rule));
  program->end_rules = program->rules + rule_count;
}

// All but the planes and the rules.
static struct program *begin_table(struct sample *sample, struct random *random, uint32_t round) {
  static const uint32_t states[] = {1, 2, 3, 4, 7, 8, 12, 20, 70};
  struct program *program = calloc(1, sizeof *program);
  sample->program = program;
  sample->free_program = table_free;
  sample->first_filler = 'a' + LETTERS - 1;
  sample->last_filler = 'z';
  sample_add_word(sample, "\n", 1);
  sample_add_word(sample, "\r", 1);

  program->state_count = states[round % (sizeof states / sizeof *states)];
  program->class_count = RARE_CLASS + 1;
  program->class_of[SAMPLE_RARE_BYTE] = RARE_CLASS;
  for (uint32_t i = 0; i < LETTERS; i++) {
    program->class_of['a' + i] = (uint8_t)(i + 1);
    sample_add_word(sample, &(uint8_t){(uint8_t)('a' + i)}, 1);
  }
  program->mark_space = random_one_in(random, 3) ? MARKS_IN_OUTPUT : MARKS_IN_INPUT;
  program->reason_count = 3;
  program->reasons = calloc(program->reason_count, sizeof *program->reasons);
  program->restart = -1;
  return program;
}

void sample_table(struct sample *sample, struct random *random, uint32_t round) {
  struct program *program = begin_table(sample, random, round);
  uint32_t modulus = random_one_in(random, 3) ? (uint32_t)random_between(random, 2, 5) : 0;
  uint32_t counter_bits = make_planes(sample, random, modulus);
  uint32_t steps = counter_bits == 0 && random_one_in(random, 2) ? 1 : 3 + random_one_in(random, 2);
  allocate_rules(program);
  make_rules(program, random, counter_bits, modulus ? 2 : steps);
  snprintf(
      sample->recipe, sizeof sample->recipe,
      "table states %u planes %u (kinds %d %d) modulus %u counts %d bytes %u marks %u space %d",
      program->state_count, program->plane_count, program->planes[0].kind, program->planes[1].kind,
      modulus, program->counts, program->most_bytes, program->most_marks, program->mark_space);
}

// Mostly, a and b push, c pops and CR resets. So stretches of few words go very deep, or below 0.
static struct program *make_nest(struct random *random) {
  static const uint8_t usual_steps[] = {COUNTER_KEEP, COUNTER_UP, COUNTER_DOWN, COUNTER_KEEP,
                                        COUNTER_RESET};
  struct program *nest = calloc(1, sizeof *nest);
  nest->state_count = (uint32_t)random_between(random, 1, NEST_MAX_STATES);
  nest->class_count = 4 + random_one_in(random, 2);
  nest->class_of['a'] = nest->class_of['b'] = 1;
  nest->class_of['c'] = 2;
  nest->class_of['d'] = 3;
  nest->class_of['\r'] = nest->class_count > 4 ? 4 : 2;
  nest->restart = -1;
  allocate_rules(nest);
  bool sticky = random_one_in(random, 2);
  for (uint32_t i = 0; i < nest->state_count * nest->class_count; i++) {
    uint32_t class = i % nest->class_count;
    struct rule *rule = &nest->rules[i];
    rule->next = (uint8_t)(sticky && class == 0 ? i / nest->class_count
                                                : random_below(random, nest->state_count));
    rule->counter = class > 0 && random_one_in(random, 6) ? (uint8_t)random_below(random, 3)
                                                          : usual_steps[class];
    nest->counts |= rule->counter != COUNTER_KEEP;
  }
  return nest;
}

void sample_nested_table(struct sample *sample, struct random *random, uint32_t round) {
  struct program *program = begin_table(sample, random, round);
  program->nest = make_nest(random);
  program->pushes_one.words['a' / 32] = 1U << 'a' % 32;
  program->plane_count = 2;
  program->planes[0].kind = program->planes[1].kind = PLANE_STACK;
  allocate_rules(program);
  make_rules(program, random, 0, 1);
  snprintf(sample->recipe, sizeof sample->recipe,
           "nested table states %u nest %u bytes %u marks %u space %d", program->state_count,
           program->nest->state_count, program->most_bytes, program->most_marks,
           program->mark_space);
}

// The byte must have a class of its own in both tables.
static void make_restart(struct program *program, uint8_t byte) {
  const struct program *nest = program->nest;
  program->restart = byte;
  for (uint32_t i = program->class_of[byte];
       i < program->state_count * program_symbol_count(program); i += program->class_count) {
    program->rules[i].next = 0;
  }
  for (uint32_t state = 0; state < nest->state_count; state++) {
    nest->rules[state * nest->class_count + nest->class_of[byte]] =
        (struct rule){.counter = COUNTER_RESET};
  }
}

void sample_prefiltered_table(struct sample *sample, struct random *random, uint32_t round) {
  sample_nested_table(sample, random, round);
  struct program *program = sample->program;
  make_restart(program, 'd');
  const uint32_t loud_one_in = 8U << random_below(random, 4);
  for (uint32_t i = 0; i < program->state_count * program_symbol_count(program); i++) {
    struct rule *rule = &program->rules[i];
    if (!random_one_in(random, loud_one_in)) *rule = (struct rule){.next = rule->next};
  }
}
