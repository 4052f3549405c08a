// The plain interpreter. It is written to be read, not to be fast.
#include "kernels/scalar.h"

#include <string.h>

#include "kernels/blank_tail.h"

// The bytes that a context may look at: a chunk with its margins. Indexes count from `data`.
struct window {
  const uint8_t *data;
  size_t size;
  uint64_t position;  // of data[0]
  bool ends;          // the input ends where the window does
};

static struct window window_of(const struct chunk *chunk) {
  return (struct window){
      .data = chunk->data - chunk->before,
      .size = chunk->before + chunk->size + chunk->after,
      .position = chunk->position - chunk->before,
      .ends = chunk->ends,
  };
}

static bool run_matches(const struct pattern *pattern, const struct pattern_run *run,
                        const struct window *window, size_t at) {
  size_t end = at + run->length;
  if (end > window->size) return false;
  if (run->ends_input && !(window->ends && end == window->size)) return false;
  if (run->begins_line && at > 0 && window->data[at - 1] != '\n' && window->data[at - 1] != '\r') {
    return false;
  }
  for (uint32_t i = 0; i < run->length; i++) {
    if (!byte_set_has(&pattern->sets[run->first + i], window->data[at + i])) return false;
  }
  return true;
}

static bool pattern_matches(const struct pattern *pattern, const struct window *window, size_t at) {
  for (uint32_t i = 0; i < pattern->run_count; i++) {
    if (run_matches(pattern, &pattern->runs[i], window, at)) return true;
  }
  return false;
}

// Whether the byte at `at` is byte number `offset` of an occurrence of the delimiter.
static bool delimiter_has(const struct program *program, const struct window *window, size_t at,
                          uint32_t offset) {
  return at >= offset && at - offset + program->delimiter_size <= window->size &&
         window->data[at] == program->delimiter[offset] &&
         memcmp(window->data + at - offset, program->delimiter, program->delimiter_size) == 0;
}

static bool byte_plane_is_set(const struct program *program, enum plane_kind kind,
                              const struct window *window, size_t at) {
  switch (kind) {
    case PLANE_PATTERN:
      return pattern_matches(&program->pattern, window, at);
    case PLANE_DELIMITER_STARTS:
      return delimiter_has(program, window, at, 0);
    case PLANE_DELIMITER_ENDS:
      return delimiter_has(program, window, at, program->delimiter_size - 1);
    case PLANE_DELIMITER_COVERS:
      for (uint32_t offset = 0; offset < program->delimiter_size; offset++) {
        if (delimiter_has(program, window, at, offset)) return true;
      }
      return false;
    case PLANE_COUNTER:
    case PLANE_STACK:
      break;
  }
  return false;
}

// The bits of the context that come from the counter.
static uint32_t counter_context(const struct program *program, int64_t level) {
  uint32_t context = 0;
  for (uint32_t i = 0; i < program->plane_count; i++) {
    const struct plane *plane = &program->planes[i];
    if (plane->kind != PLANE_COUNTER) continue;
    int64_t tested = plane->modulus ? level % plane->modulus : level;
    if (plane->low <= tested && tested <= plane->high) context |= 1U << i;
  }
  return context;
}

uint32_t scalar_byte_context(const struct program *program, const struct chunk *chunk,
                             uint64_t position) {
  struct window window = window_of(chunk);
  size_t at = position - window.position;
  uint32_t context = 0;
  for (uint32_t i = 0; i < program->plane_count; i++) {
    if (byte_plane_is_set(program, program->planes[i].kind, &window, at)) context |= 1U << i;
  }
  return context;
}

static const struct rule *rule_for(const struct program *program, uint32_t state, uint32_t context,
                                   uint8_t byte) {
  return program_rule(program, state, context * program->class_count + program->class_of[byte]);
}

static struct effect rule_effect(const struct rule *rule) {
  return (struct effect){
      .counter = (rule->counter == COUNTER_UP) - (rule->counter == COUNTER_DOWN),
      .next = rule->next,
      .resets = rule->counter == COUNTER_RESET,
  };
}

static uint32_t stack_context(const struct carry *carry, bool steps_up) {
  if (carry->counter + steps_up > STACK_DEPTH) return STACK_TOO_DEEP;
  if (carry->counter <= 0) return STACK_EMPTY;
  int64_t top = carry->counter - 1;
  return STACK_TOP_ZERO + (carry->stack[top / 32] >> (top % 32) & 1);
}

static void stack_set(struct carry *carry, int64_t index, bool bit) {
  if (index < 0 || index >= STACK_DEPTH) return;
  carry->stack[index / 32] &= ~(1U << (index % 32));
  carry->stack[index / 32] |= (uint32_t)bit << (index % 32);
}

static const struct rule *rule_at(const struct program *program, const struct chunk *chunk,
                                  const struct carry *carry, uint8_t byte) {
  if (program->plane_count == 0) return rule_for(program, carry->state, 0, byte);
  if (program->nest) {
    bool up = rule_for(program->nest, carry->nest_state, 0, byte)->counter == COUNTER_UP;
    return rule_for(program, carry->state, stack_context(carry, up), byte);
  }
  // The counter planes never change a rule's step, so the step is known without them.
  uint32_t context = scalar_byte_context(program, chunk, carry->position);
  bool down = rule_for(program, carry->state, context, byte)->counter == COUNTER_DOWN;
  context |= counter_context(program, carry->counter - down);
  return rule_for(program, carry->state, context, byte);
}

// Moves past `byte`, whose rule is `rule`.
static void carry_step(struct carry *carry, const struct program *program, const struct rule *rule,
                       uint8_t byte) {
  carry->position++;
  carry->state = rule->next;
  if (program->nest) {
    rule = rule_for(program->nest, carry->nest_state, 0, byte);
    carry->nest_state = rule->next;
    if (rule->counter == COUNTER_UP) {
      stack_set(carry, carry->counter, byte_set_has(&program->pushes_one, byte));
    }
    if (rule->counter == COUNTER_DOWN) stack_set(carry, carry->counter - 1, false);
    if (rule->counter == COUNTER_RESET) memset(carry->stack, 0, sizeof carry->stack);
  }
  carry->counter = effect_on_counter(rule_effect(rule), carry->counter);
}

static uint32_t tail_lines_at(const struct chunk *chunk, uint64_t tail, uint64_t position) {
  return position < tail ? 0 : blank_tail_count(chunk, tail, position, position + 1);
}

// As rule_at, but a record that starts in the blank tail, which begins at `tail`, is framing.
static const struct rule *rule_with_tail(const struct program *program, const struct chunk *chunk,
                                         uint64_t tail, const struct carry *carry, uint8_t byte) {
  const struct rule *rule = rule_at(program, chunk, carry, byte);
  if (carry->position < tail) return rule;
  struct carry after = *carry;
  after.blank_lines += tail_lines_at(chunk, tail, carry->position);
  carry_step(&after, program, rule, byte);
  if (!blank_tail_holds_record(program, &after)) return rule;
  return &program->line_group.framing_rules[rule - program->rules];
}

const struct rule *scalar_rule_at(const struct program *program, const struct chunk *chunk,
                                  struct carry carry) {
  return rule_with_tail(program, chunk, blank_tail_begin(program, chunk), &carry,
                        chunk->data[carry.position - chunk->position]);
}

static uint32_t rule_mark_count(const struct rule *rule) {
  return rule->marks + ((rule->flags & RULE_MARK_AFTER) != 0);
}

static bool output_has_room(const struct output *output, const struct tally *tally,
                            const struct rule *rule) {
  return tally->bytes + rule->bytes <= output->byte_room &&
         tally->marks + rule_mark_count(rule) <= output->mark_room;
}

// Writes a rule's output behind what `tally` has counted. `width` is 1 for a byte, 0 for the end.
static void output_write(const struct output *output, const struct program *program,
                         const struct tally *tally, const struct rule *rule, uint8_t byte,
                         uint32_t width) {
  for (uint32_t i = 0; i < rule->bytes; i++) {
    output->bytes[tally->bytes + i] = rule_byte(rule, i, byte);
  }
  bool in_output = program->mark_space == MARKS_IN_OUTPUT;
  uint64_t before = in_output ? output->byte_base + tally->bytes : tally->carry.position;
  uint64_t after = before + (in_output ? rule->bytes : width);
  for (uint32_t i = 0; i < rule_mark_count(rule); i++) {
    uint64_t mark = i < rule->marks ? before : after;
    if (output->mark_width == sizeof(uint32_t)) {
      ((uint32_t *)output->marks)[tally->marks + i] = (uint32_t)mark;
    } else {
      ((uint64_t *)output->marks)[tally->marks + i] = mark;
    }
  }
}

static void tally_add(struct tally *tally, const struct rule *rule) {
  tally->bytes += rule->bytes;
  tally->marks += rule_mark_count(rule);
  if (rule->flags & RULE_STARTS) tally->last_start = tally->carry.position;
  if (rule->flags & RULE_FAILS) {
    tally->failed = true;
    tally->reason = rule->reason;
  }
}

struct tally scalar_run(const struct program *program, const struct chunk *chunk,
                        struct carry carry, uint64_t end, const struct output *output) {
  struct tally tally = {.carry = carry, .last_start = NO_POSITION};
  const uint64_t tail = blank_tail_begin(program, chunk);
  while (tally.carry.position < end) {
    uint8_t byte = chunk->data[tally.carry.position - chunk->position];
    const struct rule *rule = rule_with_tail(program, chunk, tail, &tally.carry, byte);
    if (output) {
      if (!output_has_room(output, &tally, rule)) break;
      output_write(output, program, &tally, rule, byte, 1);
    }
    tally_add(&tally, rule);
    if (tally.failed) break;
    tally.carry.blank_lines += tail_lines_at(chunk, tail, tally.carry.position);
    carry_step(&tally.carry, program, rule, byte);
  }
  return tally;
}

struct tally scalar_finish(const struct program *program, struct carry carry,
                           const struct output *output) {
  uint32_t context =
      program->nest ? stack_context(&carry, false) : counter_context(program, carry.counter);
  const struct rule *rule = &program->end_rules[(carry.state << program->plane_count) + context];
  struct tally tally = {.carry = carry, .last_start = NO_POSITION};
  if (blank_tail_holds_record(program, &carry)) return tally;
  if (output) output_write(output, program, &tally, rule, 0, 0);
  tally_add(&tally, rule);
  return tally;
}

void scalar_summarize(const struct program *program, const struct chunk *chunk, uint64_t begin,
                      uint64_t end, struct summary *summary) {
  summary->begin = begin;
  summary->end = end;
  summary->blank_lines = blank_tail_count(chunk, blank_tail_begin(program, chunk), begin, end);
  for (uint32_t state = 0; state < program->state_count; state++) {
    summary->from[state] = (struct effect){.next = (uint8_t)state};
  }
  for (uint64_t position = begin; position < end; position++) {
    uint32_t context = scalar_byte_context(program, chunk, position);
    uint8_t byte = chunk->data[position - chunk->position];
    for (uint32_t state = 0; state < program->state_count; state++) {
      struct effect *effect = &summary->from[state];
      *effect = effect_then(*effect, rule_effect(rule_for(program, effect->next, context, byte)));
    }
  }
}
