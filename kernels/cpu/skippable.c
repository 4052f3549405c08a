// Chooses the skippable classes: the likeliest one, and then each other with which a run of that
// one still ends in a state that can skip. Any choice gives exact results; a good one gives them
// quickly.
#include "kernels/cpu/skippable.h"

#include <string.h>

#include "kernels/cpu/counter_dfa.h"
#include "kernels/cpu/nibble_set.h"

enum { MAX_TRIED = 16 };  // classes; the search is cubic in this

struct choice {
  const struct program *program;
  uint32_t count;
  uint8_t classes[MAX_TRIED];
  uint8_t skips[PROGRAM_MAX_STATES];
};

static bool rules_differ(const struct rule *a, const struct rule *b) {
  return memcmp(a, b, sizeof *a) != 0;
}

bool rule_reads_counter(const struct program *program, uint32_t state, uint32_t symbol) {
  const uint32_t counter_bits = counter_planes(program);
  for (uint32_t bits = counter_bits; bits; bits = (bits - 1) & counter_bits) {
    uint32_t twin = ((symbol / program->class_count) ^ bits) * program->class_count +
                    symbol % program->class_count;
    if (rules_differ(program_rule(program, state, symbol), program_rule(program, state, twin))) {
      return true;
    }
  }
  return false;
}

static enum skip skip_of_rule(const struct program *program, uint32_t state, uint32_t class) {
  const struct rule *rule = program_rule(program, state, class);
  if (rule->marks || rule->flags || rule->counter != COUNTER_KEEP ||
      rule_reads_counter(program, state, class)) {
    return SKIP_NEVER;
  }
  if (rule->bytes == 0) return SKIP_DROPS;
  return rule->bytes == 1 && rule->copies & 1 ? SKIP_COPIES : SKIP_NEVER;
}

static uint32_t choice_next(const struct choice *choice, uint32_t state, uint32_t index) {
  return program_rule(choice->program, state, choice->classes[index])->next;
}

// What skippable bytes do in `state`, if all do the same, and if after any two of them the state is
// as after the second alone.
static enum skip skip_of_state(const struct choice *choice, uint32_t state) {
  enum skip skip = skip_of_rule(choice->program, state, choice->classes[0]);
  for (uint32_t a = 0; a < choice->count; a++) {
    if (skip_of_rule(choice->program, state, choice->classes[a]) != skip) return SKIP_NEVER;
    uint32_t between = choice_next(choice, state, a);
    for (uint32_t b = 0; b < choice->count; b++) {
      if (choice_next(choice, between, b) != choice_next(choice, state, b)) return SKIP_NEVER;
    }
  }
  return skip;
}

// A state can skip only if those that skippable bytes lead to skip in the same way. One round is
// enough, since two such bytes lead nowhere that one does not.
static void choice_find_skips(struct choice *choice) {
  uint8_t skips[PROGRAM_MAX_STATES] = {0};
  for (uint32_t state = 0; state < choice->program->state_count; state++) {
    skips[state] = skip_of_state(choice, state);
  }
  for (uint32_t state = 0; state < choice->program->state_count; state++) {
    choice->skips[state] = skips[state];
    for (uint32_t a = 0; a < choice->count; a++) {
      if (skips[choice_next(choice, state, a)] != skips[state]) choice->skips[state] = SKIP_NEVER;
    }
  }
}

// Whether a long run of the likeliest class ends in a state that can skip, wherever it starts.
static bool choice_is_useful(const struct choice *choice) {
  uint32_t states = choice->program->state_count;
  for (uint32_t start = 0; start < states; start++) {
    uint32_t state = start;
    for (uint32_t steps = 0; choice->skips[state] == SKIP_NEVER; steps++) {
      if (steps == states) return false;
      state = choice_next(choice, state, 0);
    }
  }
  return true;
}

// Takes the class that text is likeliest to be made of, by a rough guess, out of `weights`.
static uint8_t take_heaviest(uint32_t *weights, uint32_t count) {
  uint32_t heaviest = 0;
  for (uint32_t class = 1; class < count; class ++) {
    if (weights[class] > weights[heaviest]) heaviest = class;
  }
  weights[heaviest] = 0;
  return (uint8_t)heaviest;
}

static struct choice choose_classes(const struct program *program) {
  uint32_t weights[256] = {0};
  for (int byte = 0; byte < 256; byte++) {
    weights[program->class_of[byte]] += byte == ' ' || byte == ',' ? 16
                                        : byte > ' ' && byte < 127 ? 8
                                                                   : 1;
  }
  struct choice best = {.program = program};
  for (uint32_t i = 0; i < program->class_count && i < MAX_TRIED; i++) {
    struct choice wider = best;
    wider.classes[wider.count++] = take_heaviest(weights, program->class_count);
    choice_find_skips(&wider);
    if (choice_is_useful(&wider)) best = wider;
    if (best.count == 0) break;
  }
  return best;
}

static uint8_t matches_of_significant_class(const struct choice *choice, uint32_t class) {
  const struct program *program = choice->program;
  uint8_t matches = MATCH_SELF;
  for (uint32_t state = 0; state < program->state_count; state++) {
    const struct rule *rule = program_rule(program, state, class);
    if (choice->skips[rule->next] == SKIP_NEVER) matches |= MATCH_NEXT;
    for (uint32_t a = 0; a < choice->count && choice->skips[state] != SKIP_NEVER; a++) {
      uint32_t other = choice_next(choice, state, a);
      if (other == state) continue;
      if (rules_differ(rule, program_rule(program, other, class)) ||
          rule_reads_counter(program, state, class) || rule_reads_counter(program, other, class)) {
        matches |= MATCH_PREVIOUS;
      }
    }
  }
  return matches;
}

void skippable_find(struct skippable *skippable, const struct program *program) {
  struct choice choice = choose_classes(program);
  *skippable = (struct skippable){.any = choice.count > 0};
  if (!skippable->any) return;
  memcpy(skippable->skips, choice.skips, sizeof skippable->skips);
  for (uint32_t i = 0; i < choice.count; i++) skippable->by_class[choice.classes[i]] = true;
  uint8_t matches[256] = {0};
  for (uint32_t class = 0; class < program->class_count; class ++) {
    if (!skippable->by_class[class]) matches[class] = matches_of_significant_class(&choice, class);
  }
  for (int byte = 0; byte < 256; byte++)
    skippable->matches[byte] = matches[program->class_of[byte]];
}
