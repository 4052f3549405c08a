// The judge: gives each record of a round its reason, and finds one that must fail the job.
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
  if (fault_count == 0 && job->order.result != RESULT_RECORDS) return;

  for (size_t i = 0; 2 * i < spans->count; i++) {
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
