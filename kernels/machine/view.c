// Makes the program for one shape from a draft. It keeps the draft's states, turns events into
// marks and bytes, and leaves out the planes and the differences between bytes that the shape
// cannot see, since small tables are fast ones.
#include <stdlib.h>
#include <string.h>

#include "kernels/machine/draft.h"
#include "kernels/machine/groups.h"

_Static_assert(sizeof(struct rule) == 8 + RULE_MAX_OUTPUT, "a rule must have no padding");

struct view {
  const struct draft *draft;
  enum shape shape;
  bool strip;
  bool names_records;                               // some error gives a record's start
  uint32_t draft_context[1 << PROGRAM_MAX_PLANES];  // by the program's context
};

static bool step_has(const struct step *step, uint32_t events) {
  return (step->events & events) == events;
}

static void rule_mark_ends(struct rule *rule, const struct step *step, bool strip) {
  if (step_has(step, strip ? EVENT_CONTENT_END : EVENT_END_BEFORE)) {
    rule->marks++;
    if (!strip || !step_has(step, EVENT_TERMINATOR)) rule->flags |= RULE_CLOSES;
  }
  if (step_has(step, strip ? EVENT_END_AFTER | EVENT_CONTENT : EVENT_END_AFTER)) {
    rule->flags |= RULE_MARK_AFTER;
  }
}

static struct rule view_rule(const struct view *view, const struct step *step) {
  struct rule rule = {.next = (uint8_t)step->next, .counter = step->counter};
  if (step_has(step, EVENT_FAIL)) {
    rule.flags |= RULE_FAILS;
    rule.reason = step->reason;
  }
  if (view->names_records && step_has(step, EVENT_START)) rule.flags |= RULE_STARTS;

  enum shape shape = view->shape;
  if (shape == SHAPE_STARTS || shape == SHAPE_SPANS) rule.marks = step_has(step, EVENT_START);
  if (shape == SHAPE_SPANS || shape == SHAPE_RECORDS) rule_mark_ends(&rule, step, view->strip);
  if (shape == SHAPE_RECORDS) {
    rule.bytes =
        step_has(step, EVENT_CONTENT) || (!view->strip && step_has(step, EVENT_TERMINATOR));
    rule.copies = rule.bytes;
  }
  if (shape == SHAPE_INDEXES || shape == SHAPE_BYTES_AND_INDEXES) rule.marks = step->size;
  if (shape == SHAPE_BYTES || shape == SHAPE_BYTES_AND_INDEXES) {
    rule.bytes = step->size;
    rule.copies = step->copies;
    memcpy(rule.text, step->text, sizeof rule.text);
  }
  return rule;
}

static struct rule view_rule_at(const struct view *view, uint32_t state, uint32_t context,
                                int input) {
  return view_rule(view, draft_step(view->draft, state, view->draft_context[context], input));
}

static bool view_needs_plane(const struct view *view, uint32_t plane) {
  const struct draft *draft = view->draft;
  for (uint32_t state = 0; state < draft->state_count; state++) {
    for (uint32_t context = 0; context < 1U << draft->plane_count; context++) {
      for (int input = 0; input < INPUT_COUNT; input++) {
        struct rule one = view_rule(view, draft_step(draft, state, context, input));
        struct rule other = view_rule(view, draft_step(draft, state, context ^ 1U << plane, input));
        if (memcmp(&one, &other, sizeof one) != 0) return true;
      }
    }
  }
  return false;
}

static void *duplicate(const void *memory, size_t size) {
  void *copy = malloc(size);
  return copy ? memcpy(copy, memory, size) : NULL;
}

static bool program_take_planes(struct program *program, struct view *view) {
  const struct draft *draft = view->draft;
  for (uint32_t plane = 0; plane < draft->plane_count; plane++) {
    if (!draft->nest && !view_needs_plane(view, plane)) continue;
    uint32_t contexts = 1U << program->plane_count;
    for (uint32_t context = 0; context < contexts; context++) {
      view->draft_context[contexts + context] = view->draft_context[context] | 1U << plane;
    }
    program->planes[program->plane_count++] = draft->planes[plane];
    if (draft->planes[plane].kind != PLANE_PATTERN) continue;

    const struct pattern *pattern = &draft->pattern;
    program->pattern = *pattern;
    program->pattern.runs = duplicate(pattern->runs, pattern->run_count * sizeof *pattern->runs);
    program->pattern.sets = duplicate(pattern->sets, pattern->set_count * sizeof *pattern->sets);
    if (!program->pattern.runs || !program->pattern.sets) return false;
  }
  return true;
}

// Two bytes are in one class if their rules are equal in every state and context.
static bool view_find_classes(const struct view *view, uint32_t contexts, struct groups *classes) {
  size_t height = (size_t)view->draft->state_count * contexts;
  // NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): a draft has at least one state
  struct rule *columns = malloc(256 * height * sizeof *columns);
  if (!columns) return false;
  for (uint32_t row = 0; row < height; row++) {
    for (int byte = 0; byte < 256; byte++) {
      columns[byte * height + row] = view_rule_at(view, row / contexts, row % contexts, byte);
    }
  }
  groups_find(classes, columns, 256, height * sizeof *columns);
  free(columns);
  return true;
}

static bool program_take_rules(struct program *program, const struct view *view) {
  uint32_t contexts = 1U << program->plane_count;
  struct groups classes;
  if (!view_find_classes(view, contexts, &classes)) return false;
  program->class_count = classes.count;
  for (int byte = 0; byte < 256; byte++) program->class_of[byte] = (uint8_t)classes.of_row[byte];

  size_t height = (size_t)program->state_count * contexts;
  program->rules = malloc(height * classes.count * sizeof *program->rules);
  program->end_rules = malloc(height * sizeof *program->end_rules);
  if (!program->rules || !program->end_rules) return false;
  for (uint32_t row = 0; row < height; row++) {
    for (uint32_t i = 0; i < classes.count; i++) {
      program->rules[row * classes.count + i] =
          view_rule_at(view, row / contexts, row % contexts, classes.first_row[i]);
    }
    program->end_rules[row] = view_rule_at(view, row / contexts, row % contexts, END_OF_INPUT);
  }
  return true;
}

static uint32_t larger(uint32_t one, uint32_t other) {
  return one > other ? one : other;
}

static uint32_t plane_lookahead(const struct program *program, enum plane_kind kind) {
  if (kind == PLANE_DELIMITER_STARTS || kind == PLANE_DELIMITER_COVERS) {
    return program->delimiter_size - 1;
  }
  uint32_t most = 0;
  for (uint32_t i = 0; kind == PLANE_PATTERN && i < program->pattern.run_count; i++) {
    // Only one more byte can show that the input does not end with a run.
    const struct pattern_run *run = &program->pattern.runs[i];
    most = larger(most, run->length - 1U + run->ends_input);
  }
  return most;
}

static void program_note_facts(struct program *program) {
  for (uint32_t i = 0; i < program->state_count * program_symbol_count(program); i++) {
    const struct rule *rule = &program->rules[i];
    uint32_t marks = rule->marks + ((rule->flags & RULE_MARK_AFTER) != 0);
    program->most_bytes = larger(program->most_bytes, rule->bytes);
    program->most_marks = larger(program->most_marks, marks);
    program->flags |= rule->flags;
    program->counts |= rule->counter != COUNTER_KEEP;
  }
  for (uint32_t i = 0; i < program->state_count << program->plane_count; i++) {
    program->can_fail_at_end |= (program->end_rules[i].flags & RULE_FAILS) != 0;
  }
  for (uint32_t i = 0; i < program->plane_count; i++) {
    program->lookahead =
        larger(program->lookahead, plane_lookahead(program, program->planes[i].kind));
  }
}

// Such a program has RULE_CLOSES on every mark that is for an earlier record.
static struct rule rule_as_framing(const struct rule *rule) {
  uint8_t closes = rule->flags & RULE_CLOSES;
  return (struct rule){
      .next = rule->next, .marks = closes != 0, .flags = closes, .counter = rule->counter};
}

static bool program_take_line_group(struct program *program, uint32_t size) {
  struct line_group *group = &program->line_group;
  size_t count = (size_t)program->state_count * program_symbol_count(program);
  group->size = size;
  // NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): a program has at least one rule
  group->framing_rules = malloc(count * sizeof *group->framing_rules);
  if (!group->framing_rules) return false;
  for (size_t i = 0; i < count; i++) group->framing_rules[i] = rule_as_framing(&program->rules[i]);
  for (const char *line_end = "\n\r"; !program->counts && *line_end; line_end++) {
    uint32_t state = 0;
    for (uint32_t lines = 1; lines < size; lines++) {
      state = program_rule(program, state, program->class_of[(uint8_t)*line_end])->next;
      group->lines_ended[state] = (uint8_t)lines;
    }
  }
  program->lookahead = larger(program->lookahead, 2 * line_group_tail_lines(group));
  return true;
}

static struct literal view_literal(const struct view *view) {
  struct literal literal = view->draft->literal;
  literal.strip = view->strip && view->shape != SHAPE_STARTS;
  literal.shape = LITERAL_STARTS;
  if (view->shape == SHAPE_SPANS) literal.shape = LITERAL_SPANS;
  if (view->shape == SHAPE_RECORDS) literal.shape = LITERAL_RECORDS;
  return literal;
}

static bool program_fill(struct program *program, struct view *view) {
  const struct draft *draft = view->draft;
  program->state_count = draft->state_count;
  program->mark_space = view->shape == SHAPE_RECORDS ? MARKS_IN_OUTPUT : MARKS_IN_INPUT;
  program->fingerprint = draft_fingerprint(draft);
  program->pushes_one = draft->pushes_one;
  program->restart = draft->nest ? draft->restart : NO_BYTE;
  if (draft->is_literal) program->literal = view_literal(view);
  program->delimiter_size = (uint32_t)draft->delimiter.size;
  if (draft->delimiter.size) {
    memcpy(program->delimiter, draft->delimiter.data, draft->delimiter.size);
  }
  program->reason_count = DRAFT_MAX_REASONS;
  program->reasons = duplicate(draft->reasons, sizeof draft->reasons);
  if (!program->reasons || !program_take_planes(program, view) ||
      !program_take_rules(program, view)) {
    return false;
  }
  program_note_facts(program);
  return !draft->line_group_size || program_take_line_group(program, draft->line_group_size);
}

static void program_free_one(struct program *program) {
  if (!program) return;
  free(program->rules);
  free(program->end_rules);
  free(program->line_group.framing_rules);
  free(program->pattern.runs);
  free(program->pattern.sets);
  free(program->reasons);
  free(program);
}

// All but the nest. NULL if memory runs out.
static struct program *program_of(const struct draft *draft, enum shape shape, bool strip) {
  struct view view = {.draft = draft, .shape = shape, .strip = strip};
  for (int i = 0; i < DRAFT_MAX_REASONS; i++) view.names_records |= draft->reasons[i].names_record;
  struct program *program = calloc(1, sizeof *program);
  if (program && program_fill(program, &view)) return program;
  program_free_one(program);
  return NULL;
}

struct program *draft_view(const struct draft *draft, enum shape shape, bool strip,
                           struct failure *failure) {
  struct program *program = program_of(draft, shape, strip);
  if (program && draft->nest) program->nest = program_of(draft->nest, SHAPE_BYTES, false);
  if (program && (program->nest || !draft->nest)) return program;
  program_free(program);
  fail_for_memory(failure);
  return NULL;
}

void program_free(struct program *program) {
  if (program) program_free_one(program->nest);
  program_free_one(program);
}
