// Builds a program's guide.
#include "kernels/cpu/guide.h"

#include <string.h>

// A sweep gives up on a tile in which a rule fails. So this also stands for a rule that the guide's
// id does not settle.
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

struct merger {
  uint32_t count;
  uint8_t merged[PROGRAM_MAX_SYMBOLS];  // the guide's symbol, by the program's
  uint8_t firsts[TINY_LIMIT];           // and the other way round
};

// False if there are too many symbols left.
static bool merge_symbols(struct merger *merger, const struct program *program) {
  for (uint32_t symbol = 0; symbol < program_symbol_count(program); symbol++) {
    uint32_t counted = symbol / program->class_count & counter_planes(program);
    uint32_t plain = symbol - counted * program->class_count;
    uint32_t i = 0;
    while (i < merger->count && !symbols_are_alike(program, merger->firsts[i], plain)) i++;
    if (i == TINY_LIMIT) return false;
    if (i == merger->count) merger->firsts[merger->count++] = (uint8_t)plain;
    merger->merged[symbol] = (uint8_t)i;
  }
  return true;
}

static void take_rules(struct guide *guide, const struct program *program,
                       const struct merger *merger) {
  static const struct stride strides[] = {[COUNTER_KEEP] = {-1, 0},
                                          [COUNTER_UP] = {-1, 1},
                                          [COUNTER_DOWN] = {-1, -1},
                                          [COUNTER_RESET] = {0, 0}};
  for (uint32_t state = 0; state < program->state_count; state++) {
    for (uint32_t symbol = 0; symbol < merger->count; symbol++) {
      const struct rule *rule = program_rule(program, state, merger->firsts[symbol]);
      uint32_t id = state * TINY_LIMIT + symbol;
      guide->rules[state * merger->count + symbol] = *rule;
      guide->strides[id] = strides[rule->counter];
      guide->steps |= (uint64_t)(rule->counter != COUNTER_KEEP) << id;
    }
  }
}

// False if there are too many distinct outputs.
static bool take_outputs(struct guide *guide, const struct program *program,
                         const struct merger *merger) {
  const uint32_t gives_up = id_rules_add(&guide->outputs, &GIVES_UP);
  uint8_t *output_of = guide->output_of.values;
  bool is_set[256] = {0};
  uint32_t id = 0;
  for (uint32_t symbol = 0; symbol < program_symbol_count(program); symbol++) {
    uint32_t context = symbol / program->class_count & counter_planes(program);
    for (uint32_t state = 0; state < program->state_count; state++) {
      const struct rule *rule = program_rule(program, state, symbol);
      id = rule->flags & RULE_FAILS ? gives_up : id_rules_add(&guide->outputs, rule);
      if (id == ID_COUNT) return false;
      uint32_t at = context * ID_COUNT + state * TINY_LIMIT + merger->merged[symbol];
      output_of[at] = (uint8_t)(is_set[at] && output_of[at] != id ? gives_up : id);
      is_set[at] = true;
    }
  }
  // The lookup is fastest with few distinct values, so the entries that never occur get a common
  // one.
  for (int at = 0; at < 256; at++) output_of[at] = output_of[is_set[at] ? at : TINY_LIMIT];
  lookup_finish(&guide->output_of, 256);
  return true;
}

bool guide_build(struct guide *guide, const struct program *program, bool has_context,
                 const struct vector *vector) {
  const struct program *stepper = program->nest ? program->nest : program;
  struct merger merger = {0};
  if (!program_has_counter(program)) return true;
  if (stepper->state_count > TINY_LIMIT || !merge_symbols(&merger, stepper)) return true;
  if (!program->nest && !take_outputs(guide, program, &merger)) return true;

  guide->exists = true;
  take_rules(guide, stepper, &merger);
  for (int i = 0; i < 256; i++) {
    guide->symbols.values[i] = merger.merged[has_context ? i : stepper->class_of[i]];
    uint32_t top = STACK_TOP_ZERO + byte_set_has(&program->pushes_one, (uint8_t)i);
    guide->pushes[i] = (uint8_t)(top * program->class_count);
  }
  lookup_finish(&guide->symbols, has_context ? program_symbol_count(program) : 256);
  return tracer_build(&guide->tracer, guide->rules, stepper->state_count, merger.count, vector);
}
