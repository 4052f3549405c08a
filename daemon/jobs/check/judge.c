// The judge: gives each record of a round its reason, and finds one that must fail the job.
#include <string.h>

#include "daemon/jobs/state.h"

// The first fault from `start` up to `end`. `next` is each check's place in its list.
static struct flaw record_flaw(const struct round *round, size_t next[MAX_CHECKS], uint64_t start,
                               uint64_t end) {
  struct flaw first = {.position = end};
  for (size_t i = 0; i < MAX_CHECKS; i++) {
    const struct list *faults = &round->faults[i];
    while (next[i] < faults->count && list_flaw(faults, next[i]).position < start) next[i]++;
    if (next[i] == faults->count) continue;
    struct flaw flaw = list_flaw(faults, next[i]);
    if (flaw.position < first.position) first = flaw;
  }
  return first;
}

// The first record from `index` on that ends after the next fault. A GPU leaves the spans in no
// cache, so a search that reads few of them is far quicker than a walk.
static size_t next_suspect(const struct round *round, const size_t next[MAX_CHECKS], size_t index) {
  uint64_t fault = UINT64_MAX;
  for (size_t i = 0; i < MAX_CHECKS; i++) {
    const struct list *faults = &round->faults[i];
    if (next[i] < faults->count) fault = smaller(fault, list_flaw(faults, next[i]).position);
  }
  for (size_t step = 1; step > 0;) {
    size_t last = index + step - 1;
    bool is_clear = last < round->count && round->spans.marks[2 * last + 1] <= fault;
    if (is_clear) index += step;
    step = is_clear ? step * 2 : step / 2;
  }
  return index;
}

// A record that is still open is judged too, so that a long one fails early. Whichever of a fault
// and the size limit comes first in it counts, so the error does not depend on the chunks.
static bool round_stops_at(const struct order *order, struct round *round, uint64_t start,
                           uint64_t end, struct flaw flaw) {
  uint64_t most = order->source.max_record_size;
  bool is_held = order->result == RESULT_RECORDS || (order->rejects && flaw.reason);
  bool is_too_long = is_held && end - start > most;
  if (order->invalid == INVALID_FAIL && !(is_too_long && flaw.position - start >= most)) {
    round->stop_reason = flaw.reason;
  }
  round->stops = is_too_long || round->stop_reason;
  return round->stops;
}

void round_judge(const struct job *job, struct round *round) {
  const struct list *spans = &round->spans;
  size_t fault_count = 0, next[MAX_CHECKS] = {0};
  for (size_t i = 0; i < MAX_CHECKS; i++) fault_count += round->faults[i].count;
  round->count = spans->count / 2;
  bool holds_all = job->order.result == RESULT_RECORDS;  // so that a good one can be too long
  if (fault_count == 0 && !holds_all) return;

  memset(round->reasons, 0, round->count);
  for (size_t i = 0;; i++) {
    if (!holds_all) i = next_suspect(round, next, i);
    if (2 * i >= spans->count) return;
    bool is_whole = 2 * i + 1 < spans->count;
    uint64_t start = spans->marks[2 * i], end = is_whole ? spans->marks[2 * i + 1] : round->end;
    struct flaw flaw = record_flaw(round, next, start, end);
    if (round_stops_at(&job->order, round, start, end, flaw)) {
      round->count = i;
      return;
    }
    round->reasons[i] = flaw.reason;
    round->bad_count += is_whole && flaw.reason;
  }
}
