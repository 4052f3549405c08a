// Builds a program's counter DFA.
#include "kernels/cpu/counter_dfa.h"

#include <string.h>

// The bulk path gives up on a tile in which a rule fails. So this also stands for a rule that an id
// of the counter DFA leaves ambiguous.
static const struct rule GIVES_UP = {.flags = RULE_FAILS};

uint32_t counter_planes(const struct program *program) {
  uint32_t bits = 0;
  for (uint32_t i = 0; i < program->plane_count; i++) {
    if (program->planes[i].kind == PLANE_COUNTER) bits |= 1U << i;
  }
  return bits;
}

// Whether two symbols have equal rules, whatever the counter, but for the output of those that
// fail.
static bool symbols_are_alike(const struct program *program, uint32_t one, uint32_t other) {
  const uint32_t planes = counter_planes(program);
  for (uint32_t context = 0; context <= planes; context++) {
    uint32_t shift = (context & planes) * program->class_count;
    for (uint32_t state = 0; state < program->state_count; state++) {
      const struct rule *a = program_rule(program, state, one + shift);
      const struct rule *b = program_rule(program, state, other + shift);
      if (a->next != b->next || a->counter != b->counter) return false;
      if (!((a->flags | b->flags) & RULE_FAILS) && memcmp(a, b, sizeof *a) != 0) return false;
    }
  }
  return true;
}

struct merged_symbols {
  uint32_t count;
  uint8_t merged[PROGRAM_MAX_SYMBOLS];  // the counter DFA's symbol, by the program's
  uint8_t firsts[SMALL_LIMIT];          // and the other way round
};

// False if there are too many symbols left.
static bool merge_symbols(struct merged_symbols *merged_symbols, const struct program *program) {
  for (uint32_t symbol = 0; symbol < program_symbol_count(program); symbol++) {
    uint32_t counted = symbol / program->class_count & counter_planes(program);
    uint32_t plain = symbol - counted * program->class_count;
    uint32_t i = 0;
    while (i < merged_symbols->count &&
           !symbols_are_alike(program, merged_symbols->firsts[i], plain))
      i++;
    if (i == SMALL_LIMIT) return false;
    if (i == merged_symbols->count)
      merged_symbols->firsts[merged_symbols->count++] = (uint8_t)plain;
    merged_symbols->merged[symbol] = (uint8_t)i;
  }
  return true;
}

static void take_rules(struct counter_dfa *counter_dfa, const struct program *program,
                       const struct merged_symbols *merged_symbols) {
  static const struct counter_update updates[] = {[COUNTER_KEEP] = {-1, 0},
                                                  [COUNTER_UP] = {-1, 1},
                                                  [COUNTER_DOWN] = {-1, -1},
                                                  [COUNTER_RESET] = {0, 0}};
  for (uint32_t state = 0; state < program->state_count; state++) {
    for (uint32_t symbol = 0; symbol < merged_symbols->count; symbol++) {
      const struct rule *rule = program_rule(program, state, merged_symbols->firsts[symbol]);
      uint32_t id = state * SMALL_LIMIT + symbol;
      counter_dfa->rules[state * merged_symbols->count + symbol] = *rule;
      counter_dfa->updates[id] = updates[rule->counter];
      counter_dfa->steps |= (uint64_t)(rule->counter != COUNTER_KEEP) << id;
    }
  }
}

// False if there are too many distinct outputs.
static bool take_outputs(struct counter_dfa *counter_dfa, const struct program *program,
                         const struct merged_symbols *merged_symbols) {
  const uint32_t gives_up = id_rules_add(&counter_dfa->outputs, &GIVES_UP);
  uint8_t *output_of = counter_dfa->output_of.values;
  bool is_set[256] = {0};
  uint32_t id = 0;
  for (uint32_t symbol = 0; symbol < program_symbol_count(program); symbol++) {
    uint32_t context = symbol / program->class_count & counter_planes(program);
    for (uint32_t state = 0; state < program->state_count; state++) {
      const struct rule *rule = program_rule(program, state, symbol);
      id = rule->flags & RULE_FAILS ? gives_up : id_rules_add(&counter_dfa->outputs, rule);
      if (id == ID_COUNT) return false;
      uint32_t at = context * ID_COUNT + state * SMALL_LIMIT + merged_symbols->merged[symbol];
      output_of[at] = (uint8_t)(is_set[at] && output_of[at] != id ? gives_up : id);
      is_set[at] = true;
    }
  }
  // The lookup is fastest with few distinct values, so the entries that never occur get a common
  // one.
  for (int at = 0; at < 256; at++) output_of[at] = output_of[is_set[at] ? at : SMALL_LIMIT];
  lookup_finish(&counter_dfa->output_of, 256);
  return true;
}

bool counter_dfa_build(struct counter_dfa *counter_dfa, const struct program *program,
                       bool has_context, const struct vector *vector) {
  const struct program *stepper = program->nest ? program->nest : program;
  struct merged_symbols merged_symbols = {0};
  if (!program_has_counter(program)) return true;
  if (stepper->state_count > SMALL_LIMIT || !merge_symbols(&merged_symbols, stepper)) return true;
  if (!program->nest && !take_outputs(counter_dfa, program, &merged_symbols)) return true;

  counter_dfa->exists = true;
  take_rules(counter_dfa, stepper, &merged_symbols);
  for (int i = 0; i < 256; i++) {
    counter_dfa->symbols.values[i] = merged_symbols.merged[has_context ? i : stepper->class_of[i]];
    uint32_t top = STACK_TOP_ZERO + byte_set_has(&program->pushes_one, (uint8_t)i);
    counter_dfa->pushes[i] = (uint8_t)(top * program->class_count);
  }
  lookup_finish(&counter_dfa->symbols, has_context ? program_symbol_count(program) : 256);
  return tracer_build(&counter_dfa->tracer, counter_dfa->rules, stepper->state_count,
                      merged_symbols.count, vector);
}
