// Chooses the quiet classes: the likeliest one, and each further one that does not unsettle the
// states in which that one stays. Any choice gives exact results; a good one gives them quickly.
#include "kernels/cpu/quiet.h"

#include <string.h>

#include "kernels/cpu/guide.h"
#include "kernels/cpu/sieve.h"

enum { MAX_TRIED = 16 };  // classes; the search is cubic in this

struct choice {
  const struct program *program;
  uint32_t count;
  uint8_t classes[MAX_TRIED];
  uint8_t gaps[PROGRAM_MAX_STATES];
};

static bool rules_differ(const struct rule *a, const struct rule *b) {
  return memcmp(a, b, sizeof *a) != 0;
}

bool rule_is_gated(const struct program *program, uint32_t state, uint32_t symbol) {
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

static enum gap gap_of_rule(const struct program *program, uint32_t state, uint32_t class) {
  const struct rule *rule = program_rule(program, state, class);
  if (rule->marks || rule->flags || rule->counter != COUNTER_KEEP ||
      rule_is_gated(program, state, class)) {
    return GAP_UNSETTLED;
  }
  if (rule->bytes == 0) return GAP_DROPS;
  return rule->bytes == 1 && rule->copies & 1 ? GAP_COPIES : GAP_UNSETTLED;
}

static uint32_t choice_next(const struct choice *choice, uint32_t state, uint32_t index) {
  return program_rule(choice->program, state, choice->classes[index])->next;
}

// What quiet bytes do in `state`, if all do the same and the first of any two leaves no trace.
static enum gap gap_of_state(const struct choice *choice, uint32_t state) {
  enum gap gap = gap_of_rule(choice->program, state, choice->classes[0]);
  for (uint32_t a = 0; a < choice->count; a++) {
    if (gap_of_rule(choice->program, state, choice->classes[a]) != gap) return GAP_UNSETTLED;
    uint32_t between = choice_next(choice, state, a);
    for (uint32_t b = 0; b < choice->count; b++) {
      if (choice_next(choice, between, b) != choice_next(choice, state, b)) return GAP_UNSETTLED;
    }
  }
  return gap;
}

// A state is settled only if those that quiet bytes lead to have the same gap. One pass is enough,
// since two quiet bytes lead nowhere that one does not.
static void choice_settle(struct choice *choice) {
  uint8_t gaps[PROGRAM_MAX_STATES] = {0};
  for (uint32_t state = 0; state < choice->program->state_count; state++) {
    gaps[state] = gap_of_state(choice, state);
  }
  for (uint32_t state = 0; state < choice->program->state_count; state++) {
    choice->gaps[state] = gaps[state];
    for (uint32_t a = 0; a < choice->count; a++) {
      if (gaps[choice_next(choice, state, a)] != gaps[state]) choice->gaps[state] = GAP_UNSETTLED;
    }
  }
}

// Whether a long run of the likeliest class ends in a settled state, wherever it starts.
static bool choice_is_useful(const struct choice *choice) {
  uint32_t states = choice->program->state_count;
  for (uint32_t start = 0; start < states; start++) {
    uint32_t state = start;
    for (uint32_t steps = 0; choice->gaps[state] == GAP_UNSETTLED; steps++) {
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
    choice_settle(&wider);
    if (choice_is_useful(&wider)) best = wider;
    if (best.count == 0) break;
  }
  return best;
}

static uint8_t picks_of_loud_class(const struct choice *choice, uint32_t class) {
  const struct program *program = choice->program;
  uint8_t picks = PICK_SELF;
  for (uint32_t state = 0; state < program->state_count; state++) {
    const struct rule *rule = program_rule(program, state, class);
    if (choice->gaps[rule->next] == GAP_UNSETTLED) picks |= PICK_NEXT;
    for (uint32_t a = 0; a < choice->count && choice->gaps[state] != GAP_UNSETTLED; a++) {
      uint32_t other = choice_next(choice, state, a);
      if (other == state) continue;
      if (rules_differ(rule, program_rule(program, other, class)) ||
          rule_is_gated(program, state, class) || rule_is_gated(program, other, class)) {
        picks |= PICK_PREVIOUS;
      }
    }
  }
  return picks;
}

void quiet_find(struct quiet *quiet, const struct program *program) {
  struct choice choice = choose_classes(program);
  *quiet = (struct quiet){.any = choice.count > 0};
  if (!quiet->any) return;
  memcpy(quiet->gaps, choice.gaps, sizeof quiet->gaps);
  for (uint32_t i = 0; i < choice.count; i++) quiet->is_quiet[choice.classes[i]] = true;
  uint8_t picks[256] = {0};
  for (uint32_t class = 0; class < program->class_count; class ++) {
    if (!quiet->is_quiet[class]) picks[class] = picks_of_loud_class(&choice, class);
  }
  for (int byte = 0; byte < 256; byte++) quiet->picks[byte] = picks[program->class_of[byte]];
}
