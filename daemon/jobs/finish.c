// The stages after a job's main sweep: the last of its output, and its outcome.
#include <inttypes.h>

#include "daemon/jobs/place.h"
#include "daemon/jobs/share.h"
#include "daemon/jobs/stages.h"
#include "daemon/jobs/stream.h"
#include "kernels/scalar.h"

static bool finish_put(struct job *job, const struct scrap *scrap,
                       void (*join)(struct batch *batch, struct batcher *batcher)) {
  struct sweep *sweep = &job->sweep;
  if (sweep->mode == SWEEP_BUFFERS) {
    if (!place_scrap(job, NULL, scrap, &sweep->placed, &sweep->failure)) return false;
  } else if (sweep_has_batches(sweep) && scrap->tally.bytes + scrap->tally.marks > 0) {
    struct slot *slot = stream_scrap(job, scrap, &sweep->failure);
    if (!slot) return false;
    scheduler_lock(job->scheduler);
    share_add(job, slot);
    STAILQ_INSERT_TAIL(&sweep->total.slots, slot, link);
    share_deliver(job, &sweep->total.slots, join);
    scheduler_unlock(job->scheduler);
  }
  yield_add(&sweep->total, &scrap->tally);
  return true;
}

// What ends the last record: the rule for the input's end, or the mark at the range's last edge.
static bool finish_last_record(struct job *job) {
  const struct cursor *cursor = &job->sweep.cursor;
  const struct program *program = job->wanted.program;
  struct scrap scrap;
  if (cursor->phase == RANGE_INSIDE && !job->order.more) {
    struct output output = scrap_output(&scrap);
    scrap.tally = scalar_finish(program, cursor->carry, &output);
  } else if (cursor->phase == RANGE_ENDED && cursor->closes) {
    uint64_t mark = program->mark_space == MARKS_IN_OUTPUT ? 0 : cursor->carry.position;
    scrap = scrap_of_mark(mark, cursor->carry);
  } else {
    return true;
  }
  if (job->sweep.mode == SWEEP_CHECKS) scrap.tally.marks = 0;  // its last task has seen to that
  return finish_put(job, &scrap, batch_join);
}

static bool finish_output(struct job *job) {
  const struct sweep *sweep = &job->sweep;
  const struct tally *total = &sweep->total.tally;
  if (sweep->failure.kind) return false;
  if (!total->failed && !finish_last_record(job)) return false;
  if (total->failed || total->marks == 0 || !result_has_closing_offset(job->order.result)) {
    return true;
  }
  struct scrap closing = scrap_of_mark(sweep->cursor.carry.position, sweep->cursor.carry);
  return finish_put(job, &closing, batch_close);
}

static struct amount finish_amount(const struct job *job) {
  const struct tally *total = &job->sweep.total.tally;
  enum result result = job->order.result;
  if (!result_has_output(result)) return (struct amount){0};
  if (sweep_has_batches(&job->sweep)) {
    return (struct amount){job->batcher.data_size, job->batcher.value_count};
  }
  return (struct amount){total->bytes, total->marks + (result == RESULT_RECORDS)};
}

static uint64_t finish_count(const struct job *job, struct amount amount) {
  const struct tally *total = &job->sweep.total.tally;
  switch (job->order.result) {
    case RESULT_OFFSETS:
    case RESULT_PARTS:
      return amount.value_count - (amount.value_count > 0);
    case RESULT_SPANS:
      return total->marks / 2;
    case RESULT_COUNT:
    case RESULT_CHECK:
    case RESULT_RECORDS:
    case RESULT_OUTPUT_INDEXES:
      return total->marks;
    default:
      return total->bytes;
  }
}

// The head counts as input of the range that it lies in.
static uint64_t finish_input_bytes(const struct job *job) {
  uint64_t end = smaller(job->sweep.claimed, job->order.range_end);
  return end - smaller(larger(job->order.range_begin, job->shift), end);
}

static enum step finish_with_bad_input(struct job *job) {
  const struct tally *total = &job->sweep.total.tally;
  const struct reason *reason = &job->wanted.program->reasons[total->reason];
  bool names_record = reason->names_record && total->last_start != NO_POSITION;
  uint64_t position = names_record ? total->last_start : total->carry.position;
  job->outcome.error_position = position;
  fail(&job->outcome.failure, FAILURE_INPUT, "%s, %s byte %" PRIu64, reason->text,
       names_record ? "in the record that starts at" : "at", position);
  return stage_fail(job);
}

static struct stored_carry finish_carry(const struct job *job) {
  return (struct stored_carry){
      .given = true,
      .fingerprint = job_fingerprint(job),
      .carry = job->sweep.cursor.carry,
      .version = job->order.version,
      .dialect = job->head->dialect,
      .one_column = job->head->fields == 1,
      .record_start = job->sweep.total.tally.last_start,
  };
}

enum step stage_finish(struct job *job, struct worker *worker) {
  (void)worker;
  struct outcome *outcome = &job->outcome;
  bool is_whole = finish_output(job);
  struct amount amount = finish_amount(job);
  if (is_whole && job->submission.count_first && !job->is_writing) {
    // Bad input fails the job only after the output before it, as in one go.
    job->sized = amount;
    job->stage = stage_reopen;
    return STEP_SIZED;
  }
  outcome->amount = amount;
  outcome->count = finish_count(job, amount);
  outcome->input_bytes = finish_input_bytes(job);
  outcome->bad_count = job->sweep.total.bad_count;
  outcome->error_position = job->sweep.total.culprit.position;
  outcome->reason = job->sweep.total.culprit.reason;
  if (!is_whole) return stage_fail_as_sweep(job);
  if (job->is_writing &&
      (amount.data_size != job->sized.data_size || amount.value_count != job->sized.value_count)) {
    fail_input_changed(&outcome->failure);
    return stage_fail(job);
  }
  if (job->sweep.total.tally.failed) return finish_with_bad_input(job);
  if (job->order.more) outcome->carry = finish_carry(job);
  return STEP_CLOSE;
}

enum step stage_finish_summary(struct job *job, struct worker *worker) {
  (void)worker;
  if (job->sweep.failure.kind) return stage_fail_as_sweep(job);
  struct outcome *outcome = &job->outcome;
  job->sweep.summary.begin = job->order.range_begin;
  job->sweep.summary.end = job->order.range_end;
  outcome->summary = &job->sweep.summary;
  outcome->summary_version = job->order.version;
  outcome->summary_states = job->wanted.program->state_count;
  outcome->summary_fingerprint = job_fingerprint(job);
  outcome->input_bytes = finish_input_bytes(job);
  return STEP_CLOSE;
}
