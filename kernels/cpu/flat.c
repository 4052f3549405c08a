// Builds the flat table of a nested program.
#include "kernels/cpu/flat.h"

#include <stdlib.h>

enum {
  STACKS = 2 << FLAT_DEPTH,
  COLUMN = STACKS * FLAT_PAIRS + 32,  // a cache line more, so that columns start in different sets
  MAX_COLUMNS = 64,
  TOPS = STACK_TOO_DEEP,  // the contexts of a shallow stack
};

// What a byte does to a pair.
struct move {
  bool to_pair;  // else `next` is FLAT_TRAP or FLAT_IDLE
  uint8_t next;
  uint8_t step;  // enum counter_step
};

static const struct rule *rule_for(const struct program *program, uint32_t state, uint32_t context,
                                   int byte) {
  return program_rule(program, state, context * program->class_count + program->class_of[byte]);
}

static bool rule_is_silent(const struct rule *rule) {
  return !rule->bytes && !rule->marks && !rule->flags;
}

static bool state_is_idle(const struct program *program, uint32_t state) {
  for (uint32_t context = 0; context <= STACK_TOO_DEEP; context++) {
    for (int byte = 0; byte < 256; byte++) {
      const struct rule *rule = rule_for(program, state, context, byte);
      if (!rule_is_silent(rule) || (rule->next != state && byte != program->restart)) return false;
    }
  }
  return true;
}

// Numbers the pair that the move leads to, if that is new.
static struct move find_move(struct flat *flat, const struct program *program, struct pair from,
                             uint32_t context, int byte) {
  const struct rule *rule = rule_for(program, from.state, context, byte);
  const struct rule *nest = rule_for(program->nest, from.nest_state, 0, byte);
  if (!rule_is_silent(rule)) return (struct move){.next = FLAT_TRAP};
  if (flat->is_idle[rule->next] && byte != program->restart) {
    return (struct move){.next = FLAT_IDLE};
  }
  uint32_t i = 0;
  while (i < flat->pair_count &&
         (flat->pairs[i].state != rule->next || flat->pairs[i].nest_state != nest->next)) {
    i++;
  }
  if (i == FLAT_PAIRS) return (struct move){.next = FLAT_TRAP};
  if (i == flat->pair_count)
    flat->pairs[flat->pair_count++] = (struct pair){rule->next, nest->next};
  return (struct move){.to_pair = true, .next = (uint8_t)i, .step = nest->counter};
}

static bool bytes_are_alike(const struct program *program, int one, int other) {
  return program->class_of[one] == program->class_of[other] &&
         program->nest->class_of[one] == program->nest->class_of[other] &&
         byte_set_has(&program->pushes_one, one) == byte_set_has(&program->pushes_one, other) &&
         (one == program->restart) == (other == program->restart);
}

struct sketch {
  uint32_t column_count;
  uint8_t column_of[256];
  uint8_t bytes[MAX_COLUMNS];  // one of each column
  struct move moves[MAX_COLUMNS][TOPS][FLAT_PAIRS];
};

// False if there are too many.
static bool find_columns(struct sketch *sketch, const struct program *program) {
  for (int byte = 0; byte < 256; byte++) {
    uint32_t i = 0;
    while (i < sketch->column_count && !bytes_are_alike(program, sketch->bytes[i], byte)) i++;
    if (i == MAX_COLUMNS) return false;
    if (i == sketch->column_count) sketch->bytes[sketch->column_count++] = (uint8_t)byte;
    sketch->column_of[byte] = (uint8_t)i;
  }
  return true;
}

// False if no step up is silent. Such a program would be in the trap most of the time.
static bool find_moves(struct sketch *sketch, struct flat *flat, const struct program *program) {
  bool steps_up = false;
  flat->pair_count = 1;
  for (uint32_t pair = 0; pair < flat->pair_count; pair++) {
    for (uint32_t column = 0; column < sketch->column_count; column++) {
      for (uint32_t top = 0; top < TOPS; top++) {
        struct move move = find_move(flat, program, flat->pairs[pair], top, sketch->bytes[column]);
        sketch->moves[column][top][pair] = move;
        steps_up |= move.step == COUNTER_UP;
      }
    }
  }
  return steps_up;
}

static void fill_column(uint16_t *column, const struct move (*moves)[FLAT_PAIRS], bool pushed) {
  for (uint32_t stack = 1; stack < STACKS; stack++) {
    const struct move *row = moves[stack == 1 ? STACK_EMPTY : STACK_TOP_ZERO + stack % 2];
    const uint32_t stacks[] = {[COUNTER_KEEP] = stack,
                               [COUNTER_UP] = stack < STACKS / 2 ? stack * 2 + pushed : 0,
                               [COUNTER_DOWN] = stack / 2,
                               [COUNTER_RESET] = 1};
    for (uint32_t pair = 0; pair < FLAT_PAIRS; pair++) {
      struct move move = row[pair];
      uint32_t next = stacks[move.step] ? stacks[move.step] * FLAT_PAIRS + move.next : FLAT_TRAP;
      column[stack * FLAT_PAIRS + pair] = (uint16_t)(move.to_pair ? next : move.next);
    }
  }
}

static bool fill_table(struct flat *flat, const struct sketch *sketch,
                       const struct program *program) {
  flat->nexts = calloc((size_t)sketch->column_count * COLUMN, sizeof *flat->nexts);
  if (!flat->nexts) return false;
  for (size_t i = 0; i < sketch->column_count; i++) {
    uint8_t byte = sketch->bytes[i];
    uint16_t *column = flat->nexts + i * COLUMN;
    fill_column(column, sketch->moves[i], byte_set_has(&program->pushes_one, byte));
    column[FLAT_IDLE] = byte == program->restart ? FLAT_START : FLAT_IDLE;
  }
  for (int byte = 0; byte < 256; byte++) {
    flat->columns[byte] = flat->nexts + (size_t)sketch->column_of[byte] * COLUMN;
  }
  return true;
}

bool flat_build(struct flat *flat, const struct program *program) {
  *flat = (struct flat){0};
  if (!program->nest || program->restart < 0) return true;
  for (uint32_t state = 0; state < program->state_count; state++) {
    flat->is_idle[state] = state_is_idle(program, state);
  }
  struct sketch sketch = {0};
  if (!find_columns(&sketch, program) || !find_moves(&sketch, flat, program)) return true;
  return fill_table(flat, &sketch, program);
}

struct carry flat_carry(const struct flat *flat, uint32_t state, uint64_t position) {
  struct pair pair = flat->pairs[state % FLAT_PAIRS];
  struct carry carry = {.position = position, .state = pair.state, .nest_state = pair.nest_state};
  for (uint32_t stack = state / FLAT_PAIRS; stack > 1; stack /= 2) {
    carry.stack[0] = carry.stack[0] * 2 + stack % 2;
    carry.counter++;
  }
  return carry;
}
