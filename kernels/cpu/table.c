// Builds the CPU engine's tables for a program.
#include "kernels/cpu/table.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/bulk.h"
#include "kernels/cpu/context.h"

static struct action action_of(const struct table *table, uint32_t state, uint32_t symbol) {
  const struct program *program = table->program;
  const struct rule *rule = program_rule(program, state, symbol);
  bool after = rule->flags & RULE_MARK_AFTER;
  bool copies = rule->copies & 1;
  struct action action = {
      .next = rule->next,
      .bytes = rule->bytes,
      .marks = rule_marks(rule),
      .keep = copies ? 0xff : 0,
      .text = copies || !rule->bytes ? 0 : rule->text[0],
      .after = after * (program->mark_space == MARKS_IN_INPUT ? 1 : rule->bytes),
      .copies_skipped = table->skippable.skips[rule->next] == SKIP_COPIES ? -1 : 0,
  };
  if (rule->flags & RULE_STARTS) action.flags |= ACTION_STARTS;
  if (action.bytes > 1 || action.marks > 1) action.flags |= ACTION_WIDE;
  if (rule->flags & RULE_FAILS || rule->counter != COUNTER_KEEP) action.flags |= ACTION_SPECIAL;
  if (rule_reads_counter(program, state, symbol))
    action.flags |= ACTION_SPECIAL | ACTION_READS_COUNTER;
  return action;
}

// Whatever the counter is.
static void flag_extension(struct table *table, uint32_t state, uint32_t class) {
  const struct program *program = table->program;
  struct rule *row = &table->flagged_rules[(size_t)state * program_symbol_count(program)];
  const uint32_t planes = counter_planes(program);
  for (uint32_t context = 0; context <= planes; context++) {
    row[(context & planes) * program->class_count + class].flags |= RULE_EXTENDS_VISIT;
  }
}

static void fill_actions(struct table *table) {
  const struct program *program = table->program;
  const struct skippable *skippable = &table->skippable;
  for (uint32_t symbol = 0; symbol < program_symbol_count(program); symbol++) {
    memset(table->nexts[symbol], 0, STATE_ROW);
    for (uint32_t state = 0; state < program->state_count; state++) {
      struct action action = action_of(table, state, symbol);
      if (skippable->by_class[symbol] && skippable->skips[action.next] == SKIP_NEVER) {
        action.flags |= ACTION_SPECIAL;
        table->extends_visits = true;
        flag_extension(table, state, symbol);
      }
      table->actions[symbol * table->stride + state * table->spacing] = action;
      table->copies_skipped |= action.copies_skipped != 0;
      table->nexts[symbol][state] = action.next;
      if (table->spacing == SHIFT_BITS) {
        table->shifts[symbol] |= (uint64_t)action.next * SHIFT_BITS << state * SHIFT_BITS;
      }
    }
  }
}

static bool prepare_walks(struct table *table) {
  const struct program *program = table->program;
  size_t symbols = program_symbol_count(program);
  table->spacing = program->state_count <= SHIFT_MAX_STATES ? SHIFT_BITS : 1;
  table->stride = program->state_count * table->spacing;
  table->actions = calloc(symbols * table->stride, sizeof *table->actions);
  table->nexts = aligned_alloc(BLOCK, symbols * STATE_ROW);
  if (!table->actions || !table->nexts || !context_prepare(table)) return false;
  skippable_find(&table->skippable, program);
  nibble_set_build(&table->significant, table->skippable.matches);
  fill_actions(table);
  return true;
}

static bool copy_rules(struct table *table) {
  const struct program *program = table->program;
  size_t size = (size_t)program->state_count * program_symbol_count(program) * sizeof(struct rule);
  table->flagged_rules = malloc(size);
  return table->flagged_rules && memcpy(table->flagged_rules, program->rules, size);
}

struct table *table_build(const struct program *program, const struct vector *vector) {
  struct table *table = calloc(1, sizeof *table);
  if (!table) return NULL;
  table->program = program;
  table->vector = vector;
  table->is_literal =
      program->literal.shape != LITERAL_NONE && !(program->flags & (RULE_STARTS | RULE_FAILS));
  bool built = copy_rules(table) &&
               (program->nest ? flat_dfa_build(&table->flat, program) : prepare_walks(table));
  if (built && bulk_prepare(table)) return table;
  table_free(table);
  return NULL;
}

void table_free(struct table *table) {
  free(table->actions);
  free(table->flagged_rules);
  free(table->nexts);
  free(table->filters);
  free(table->flat.nexts);
  tracer_free(&table->counter_dfa.tracer);
  tracer_free(&table->tracer);
  free(table);
}
