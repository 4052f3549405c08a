// Gives each record of a round its reason, finds one that must fail the job, and says what is
// wrong.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "daemon/operators/check/check.h"

struct found_fault round_fault(const struct round *round, struct fault_cursor *cursor,
                               uint64_t start, uint64_t end) {
  struct found_fault first = {.position = end};
  for (size_t i = 0; i < MAX_CHECKS; i++) {
    const struct list *faults = &round->extra[i];
    size_t *next = &cursor->next[i];
    while (*next < faults->count && list_fault(faults, *next).position < start) ++*next;
    if (*next == faults->count) continue;
    struct found_fault fault = list_fault(faults, *next);
    if (fault.position < first.position) first = fault;
  }
  return first;
}

// The first record from `index` on that ends after the next fault. A GPU leaves the spans in no
// cache, so a search that reads few of them is far quicker than a walk.
static size_t next_suspect(const struct round *round, const struct fault_cursor *cursor,
                           size_t index) {
  uint64_t fault = UINT64_MAX;
  for (size_t i = 0; i < MAX_CHECKS; i++) {
    const struct list *faults = &round->extra[i];
    if (cursor->next[i] < faults->count)
      fault = smaller(fault, list_fault(faults, cursor->next[i]).position);
  }
  for (size_t step = 1; step > 0;) {
    size_t last = index + step - 1;
    bool is_clear = last < round->spans.count / 2 && round->spans.marks[2 * last + 1] <= fault;
    if (is_clear) index += step;
    step = is_clear ? step * 2 : step / 2;
  }
  return index;
}

// A record that is still open is judged too, so that a long one fails early. Whichever of a fault
// and the size limit comes first in it counts, so the error does not depend on the chunks.
static bool record_stops(const struct check *check, uint64_t start, uint64_t end, bool may_go_on,
                         struct found_fault *fault) {
  const struct operator_setup *setup = check->base.setup;
  bool is_held = layout_has_records(setup->layout) || (setup->check.rejects && fault->reason);
  if (is_held && record_is_too_long(&check->records, start, end)) {
    bool fault_counts =
        setup->check.invalid == INVALID_FAIL && fault->position - start < setup->max_record_size;
    if (!fault_counts) fault->reason = 0;
    return true;
  }
  bool awaits_explanation = may_go_on && end - start <= MOST_EXPLAINED;
  return setup->check.invalid == INVALID_FAIL && fault->reason && !awaits_explanation;
}

void round_judge(const struct check *check, struct check_state *state) {
  struct round *round = &state->round;
  const struct list *spans = &round->spans;
  struct verdict *verdict = &round->verdict;
  *verdict = (struct verdict){.count = spans->count / 2};
  struct fault_cursor cursor = {0};
  size_t fault_count = 0;
  for (size_t i = 0; i < MAX_CHECKS; i++) fault_count += round->extra[i].count;
  bool holds_all = layout_has_records(check->base.setup->layout);  // a good one can be too long
  if (fault_count == 0 && !holds_all) return;

  memset(round->tags, 0, verdict->count);
  for (size_t i = 0;; i++) {
    if (!holds_all) i = next_suspect(round, &cursor, i);
    if (2 * i >= spans->count) return;
    bool is_whole = 2 * i + 1 < spans->count;
    uint64_t start = spans->marks[2 * i], end = is_whole ? spans->marks[2 * i + 1] : round->end;
    struct found_fault fault = round_fault(round, &cursor, start, end);
    if (record_stops(check, start, end, !is_whole && !round->tally.failed, &fault)) {
      *verdict = (struct verdict){i, verdict->bad_count, true};
      state->stop_fault = fault;
      return;
    }
    round->tags[i] = fault.reason;
    verdict->bad_count += is_whole && fault.reason;
  }
}

// What is said must not depend on whether the record lies in one chunk.
void round_explain(const struct check *check, struct task *task, size_t index,
                   struct found_fault fault, char explanation[EXPLANATION_SIZE]) {
  const struct operator_setup *setup = check->base.setup;
  const struct round *round = &((struct check_state *)task->state)->round;
  const uint64_t *span = round->spans.marks + 2 * index;
  snprintf(explanation, EXPLANATION_SIZE, "the fault is at byte %" PRIu64, fault.position);
  if (2 * index + 1 >= round->spans.count) return;
  size_t size = span[1] - span[0];
  if (size > smaller(check->records.keep, MOST_EXPLAINED)) return;

  const uint8_t *bytes = round_bytes(round, task, span[0], span[1]);
  uint8_t *copy = NULL;
  if (!bytes && span[0] >= round->begin && span[1] <= round->end) {
    copy = allocate(size, &task->failure);
    if (copy && task_read(task, span[0], size, copy)) bytes = copy;
  }
  if (bytes) {
    check_explain(&setup->recipe, larger(setup->head->fields, 1), (struct text){bytes, size},
                  fault.position - span[0], fault.reason, explanation);
  }
  free(copy);
}
