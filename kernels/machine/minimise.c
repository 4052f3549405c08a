// Merges a draft's equal states by Moore's method: group the states by what their steps do, then
// split the groups by where their steps lead until none splits. The result is numbered breadth
// first, so two drafts that behave alike end up identical.
#include <stdlib.h>
#include <string.h>

#include "kernels/machine/draft.h"
#include "kernels/machine/groups.h"

_Static_assert(GROUPS_MAX_ROWS >= INPUT_COUNT << PROGRAM_MAX_PLANES, "a column must fit in a row");

static bool group_by_effect(const struct draft *draft, struct groups *states) {
  size_t width = draft_width(draft);
  struct step *effects = malloc(draft->state_count * width * sizeof *effects);
  if (!effects) return false;
  for (size_t i = 0; i < draft->state_count * width; i++) {
    effects[i] = draft->steps[i];
    effects[i].next = 0;
  }
  groups_find(states, effects, draft->state_count, width * sizeof *effects);
  free(effects);
  return true;
}

// `targets` has the next states, column by column.
static void split_groups(struct groups *states, uint32_t state_count, const uint16_t *targets,
                         const struct groups *columns, uint16_t *rows) {
  size_t row_length = columns->count + 1;
  for (uint32_t before = 0; before != states->count;) {
    before = states->count;
    for (uint32_t state = 0; state < state_count; state++) {
      uint16_t *row = rows + state * row_length;
      for (uint32_t i = 0; i < columns->count; i++) {
        row[i] = states->of_row[targets[columns->first_row[i] * state_count + state]];
      }
      row[columns->count] = states->of_row[state];
    }
    groups_find(states, rows, state_count, row_length * sizeof *rows);
  }
}

// There can be as many rounds as states, so each looks at only one of any equal columns.
static bool split_by_targets(const struct draft *draft, struct groups *states) {
  size_t width = draft_width(draft);
  uint32_t count = draft->state_count;
  uint16_t *targets = malloc(width * count * sizeof *targets);
  uint16_t *rows = malloc((width + 1) * count * sizeof *rows);
  bool allocated = targets && rows;
  if (allocated) {
    for (uint32_t state = 0; state < count; state++) {
      for (size_t column = 0; column < width; column++) {
        targets[column * count + state] = draft->steps[state * width + column].next;
      }
    }
    struct groups columns;
    groups_find(&columns, targets, width, count * sizeof *targets);
    split_groups(states, count, targets, &columns, rows);
  }
  free(targets);
  free(rows);
  return allocated;
}

// Keeps one state of each group that can be reached. `group_of` goes by state.
static bool renumber(struct draft *draft, const uint16_t *group_of, struct failure *failure) {
  size_t width = draft_width(draft);
  struct step *steps = malloc(draft->state_count * width * sizeof *steps);
  if (!steps) return fail_for_memory(failure);

  uint16_t kept[DRAFT_MAX_STATES] = {0};       // the old state behind each new one
  uint16_t number_of[DRAFT_MAX_STATES] = {0};  // by group; 0 also stands for none yet
  uint32_t count = 1;
  for (uint32_t state = 0; state < count; state++) {
    for (size_t column = 0; column < width; column++) {
      struct step step = draft->steps[kept[state] * width + column];
      uint16_t group = group_of[step.next];
      if (group != group_of[0] && number_of[group] == 0) {
        kept[count] = step.next;
        number_of[group] = (uint16_t)count++;
      }
      step.next = number_of[group];
      steps[state * width + column] = step;
    }
  }

  struct text names[DRAFT_MAX_STATES] = {0};
  for (uint32_t state = 0; state < count; state++) names[state] = draft->names[kept[state]];
  memcpy(draft->names, names, sizeof names);
  draft->literal.in_content = (uint8_t)number_of[group_of[draft->literal.in_content]];
  draft->literal.in_delimiter = (uint8_t)number_of[group_of[draft->literal.in_delimiter]];
  free(draft->steps);
  draft->steps = steps;
  draft->state_count = count;
  return true;
}

bool draft_trim(struct draft *draft, struct failure *failure) {
  uint16_t alone[DRAFT_MAX_STATES];
  for (uint32_t state = 0; state < DRAFT_MAX_STATES; state++) alone[state] = (uint16_t)state;
  return renumber(draft, alone, failure);
}

bool draft_minimise(struct draft *draft, struct failure *failure) {
  struct groups states;
  if (!group_by_effect(draft, &states) || !split_by_targets(draft, &states)) {
    return fail_for_memory(failure);
  }
  return renumber(draft, states.of_row, failure);
}
