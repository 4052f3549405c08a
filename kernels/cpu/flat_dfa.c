// Builds the flat DFA of a nested program.
#include "kernels/cpu/flat_dfa.h"

#include <stdlib.h>
#include <string.h>

enum {
  STACKS = 2 << FLAT_DEPTH,  // a stack is a 1 followed by its bits, the top one last
  MAX_COLUMNS = 64,
  TOPS = STACK_TOO_DEEP,  // the contexts of a shallow stack
};

// The rows, in order. Those of the pairs go by stack, then by pair.
enum { TRAP_ROW, IDLE_ROW, FIRST_PAIR_ROW };

// What a byte does to a pair.
struct move {
  bool to_pair;  // else `next` is TRAP_ROW or IDLE_ROW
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
static struct move find_move(struct flat_dfa *flat, const struct program *program, struct pair from,
                             uint32_t context, int byte) {
  const struct rule *rule = rule_for(program, from.state, context, byte);
  const struct rule *nest = rule_for(program->nest, from.nest_state, 0, byte);
  if (!rule_is_silent(rule)) return (struct move){.next = TRAP_ROW};
  if (flat->is_idle[rule->next] && byte != program->restart) {
    return (struct move){.next = IDLE_ROW};
  }
  uint32_t i = 0;
  while (i < flat->pair_count &&
         (flat->pairs[i].state != rule->next || flat->pairs[i].nest_state != nest->next)) {
    i++;
  }
  if (i == FLAT_PAIRS) return (struct move){.next = TRAP_ROW};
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

struct move_table {
  uint32_t column_count;
  uint8_t column_of[256];
  uint8_t bytes[MAX_COLUMNS];  // one of each column
  struct move moves[TOPS][FLAT_PAIRS][MAX_COLUMNS];
};

// False if there are too many.
static bool find_columns(struct move_table *move_table, const struct program *program) {
  for (int byte = 0; byte < 256; byte++) {
    uint32_t i = 0;
    while (i < move_table->column_count && !bytes_are_alike(program, move_table->bytes[i], byte))
      i++;
    if (i == MAX_COLUMNS) return false;
    if (i == move_table->column_count)
      move_table->bytes[move_table->column_count++] = (uint8_t)byte;
    move_table->column_of[byte] = (uint8_t)i;
  }
  return true;
}

// False if no step up is silent. Such a program would be in the trap most of the time.
static bool find_moves(struct move_table *move_table, struct flat_dfa *flat,
                       const struct program *program) {
  bool steps_up = false;
  flat->pair_count = 1;
  for (uint32_t pair = 0; pair < flat->pair_count; pair++) {
    for (uint32_t column = 0; column < move_table->column_count; column++) {
      for (uint32_t top = 0; top < TOPS; top++) {
        struct move move =
            find_move(flat, program, flat->pairs[pair], top, move_table->bytes[column]);
        move_table->moves[top][pair][column] = move;
        steps_up |= move.step == COUNTER_UP;
      }
    }
  }
  return steps_up;
}

static uint32_t flat_state(const struct flat_dfa *flat, uint32_t stack, uint32_t pair) {
  return (FIRST_PAIR_ROW + (stack - 1) * flat->pair_count + pair) * flat->width;
}

static void fill_stack(struct flat_dfa *flat, const struct move_table *move_table,
                       const struct program *program, uint32_t stack) {
  const uint32_t top = stack == 1 ? STACK_EMPTY : STACK_TOP_ZERO + stack % 2;
  for (uint32_t column = 0; column < flat->width; column++) {
    const bool pushed = byte_set_has(&program->pushes_one, move_table->bytes[column]);
    const uint32_t stacks[] = {[COUNTER_KEEP] = stack,
                               [COUNTER_UP] = stack < STACKS / 2 ? stack * 2 + pushed : 0,
                               [COUNTER_DOWN] = stack / 2,
                               [COUNTER_RESET] = 1};
    for (uint32_t pair = 0; pair < flat->pair_count; pair++) {
      struct move move = move_table->moves[top][pair][column];
      uint32_t next =
          stacks[move.step] ? flat_state(flat, stacks[move.step], move.next) : FLAT_TRAP;
      flat->nexts[flat_state(flat, stack, pair) + column] =
          move.to_pair ? next : move.next * flat->width;
    }
  }
}

static bool fill_table(struct flat_dfa *flat, const struct move_table *move_table,
                       const struct program *program) {
  flat->width = move_table->column_count;
  flat->start = flat_state(flat, 1, 0);
  flat->idle = IDLE_ROW * flat->width;
  flat->nexts = calloc(flat_state(flat, STACKS, 0), sizeof *flat->nexts);
  if (!flat->nexts) return false;
  for (uint32_t column = 0; column < flat->width; column++) {
    bool restarts = move_table->bytes[column] == program->restart;
    flat->nexts[flat->idle + column] = restarts ? flat->start : flat->idle;
  }
  for (uint32_t stack = 1; stack < STACKS; stack++) fill_stack(flat, move_table, program, stack);
  memcpy(flat->columns.values, move_table->column_of, sizeof move_table->column_of);
  lookup_finish(&flat->columns, 256);
  return true;
}

bool flat_dfa_build(struct flat_dfa *flat, const struct program *program) {
  *flat = (struct flat_dfa){0};
  if (!program->nest || program->restart < 0) return true;
  for (uint32_t state = 0; state < program->state_count; state++) {
    flat->is_idle[state] = state_is_idle(program, state);
  }
  struct move_table move_table = {0};
  if (!find_columns(&move_table, program) || !find_moves(&move_table, flat, program)) return true;
  return fill_table(flat, &move_table, program);
}

// Undoes flat_state.
struct carry flat_carry(const struct flat_dfa *flat, uint32_t state, uint64_t position) {
  const uint32_t row = state / flat->width - FIRST_PAIR_ROW;
  struct pair pair = flat->pairs[row % flat->pair_count];
  struct carry carry = {.position = position, .state = pair.state, .nest_state = pair.nest_state};
  for (uint32_t stack = 1 + row / flat->pair_count; stack > 1; stack /= 2) {
    carry.stack[0] = carry.stack[0] * 2 + stack % 2;
    carry.counter++;
  }
  return carry;
}
