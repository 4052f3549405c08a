// The stages after a job's main pass: its totals, and the message if it has failed.
#include <inttypes.h>

#include "daemon/jobs/internal.h"

static struct amount job_amount(const struct job *job, const struct tally *total) {
  const struct sink *sink = job->pipeline.setup.sink;
  if (job->spec.layout == LAYOUT_NONE) return (struct amount){0};
  if (sink && sink->joiner) return sink->given;
  return (struct amount){total->bytes, total->marks + (job->spec.layout == LAYOUT_RECORDS)};
}

// Of records, parts or a transducer's output bytes.
static uint64_t job_count(const struct job *job, const struct tally *total, struct amount amount) {
  enum layout layout = job->spec.layout;
  if (layout_has_closing_offset(layout)) return excess(amount.value_count, 1);
  if (layout == LAYOUT_SPANS) return total->marks / 2;
  return job->spec.transduces && layout != LAYOUT_VALUES ? total->bytes : total->marks;
}

// The head counts as input of the range that it lies in.
static uint64_t job_input_bytes(const struct job *job) {
  uint64_t end = smaller(pass_result(job->pipeline.pass)->read_up_to, job->spec.range_end);
  return excess(end, larger(job->spec.range_begin, job->shift));
}

// A file that is rewritten can look bad, or outgrow its count, though neither version would.
static enum progress job_fail_for_cause(struct job *job) {
  struct outcome *outcome = &job->outcome;
  if (outcome->failure.kind == FAILURE_IO ||
      source_is_unchanged(job->input.source, &outcome->failure)) {
    return PROGRESS_FAILED;
  }
  outcome->error_position = NO_POSITION;
  outcome->reason = 0;
  return PROGRESS_FAILED;
}

static enum progress job_fail_in_line(struct job *job, uint64_t line) {
  struct failure cause = job->outcome.failure;
  if (line > 0)
    fail(&job->outcome.failure, cause.kind, "line %" PRIu64 ": %s", line, cause.message);
  return job_fail_for_cause(job);
}

static enum progress stage_name_line(struct job *job) {
  const struct pass_result *result = pass_result(job->pipeline.pass);
  return job_fail_in_line(job, result->failure.kind ? 0 : result->lines + 1);
}

static enum progress stage_count_lines(struct job *job) {
  struct carry first = {.position = job->input.head->begin};
  return pipeline_run(job, &operator_idle, first, first.position, job->outcome.error_position,
                      stage_name_line);
}

// The head is read once more, and the error stands even if that fails.
static enum progress stage_read_head_for_lines(struct job *job) {
  struct failure ignored;
  enum progress progress = source_read_head(job->input.source, &job->input.head, &ignored);
  if (progress == PROGRESS_FAILED) return job_fail_for_cause(job);
  return progress == PROGRESS_DONE ? job_go(job, stage_count_lines) : progress;
}

// A job that has not counted lines reads the input again as far as the error.
static enum progress job_fail_at(struct job *job, uint64_t position, uint64_t line) {
  const struct head *head = job->input.head;
  job->outcome.error_position = position;
  if (position < head->begin) line = head->header_line;
  bool can_count = (head->seekable || job_offloads(job)) && job->shift == 0;
  if (line > 0 || !can_count) return job_fail_in_line(job, line);
  if (head->seekable) return job_go(job, stage_count_lines);
  source_rewind(job->input.source);
  return job_go(job, stage_read_head_for_lines);
}

static void job_describe_rule(struct job *job, const struct pass_result *result) {
  const struct reason *reason = &job_program(job)->reasons[result->total.reason];
  bool names_record = reason->names_record && result->total.last_start != NO_POSITION;
  fail(&job->outcome.failure, FAILURE_INPUT, "%s, %s byte %" PRIu64 "%s%s", reason->text,
       names_record ? "in the record that starts at" : "at", result->blamed,
       *reason->advice ? ": " : "", reason->advice);
}

static struct stored_carry job_last_carry(const struct job *job, const struct pass_result *result) {
  return (struct stored_carry){
      .given = true,
      .version = job->spec.version,
      .fingerprint = job_fingerprint(job),
      .carry = result->carry,
      .dialect = job->input.head->dialect,
      .one_column = job->input.head->fields == 1,
      .record_start = result->total.last_start,
  };
}

enum progress job_ask_for_buffers(struct job *job, struct amount amount) {
  job->sized = amount;
  job_post(job, EVENT_SIZED, URGENT);
  return job_go(job, stage_reopen);
}

enum progress stage_finish(struct job *job) {
  const struct pass_result *result = pass_result(job->pipeline.pass);
  struct outcome *outcome = &job->outcome;
  struct amount amount = job_amount(job, &result->total);
  if (!result->failure.kind && job->submission.count_first && !job->is_writing) {
    // Bad input fails the job only after the output before it, as in one go.
    return job_ask_for_buffers(job, amount);
  }
  outcome->amount = amount;
  outcome->count = job_count(job, &result->total, amount);
  outcome->input_bytes = job_input_bytes(job);
  outcome->bad_count = job->pipeline.findings.bad_count;
  outcome->nulled_count = job->pipeline.findings.nulled_count;
  outcome->replaced_count = job->pipeline.findings.replaced_count;
  outcome->reason = job->pipeline.findings.reason;
  outcome->failure = result->failure;
  if (!result->failure.kind && job->is_writing &&
      (amount.data_size != job->sized.data_size || amount.value_count != job->sized.value_count)) {
    fail_input_changed(&outcome->failure);
    return PROGRESS_FAILED;
  }
  if (result->total.failed) job_describe_rule(job, result);
  if (result->blamed != NO_POSITION) return job_fail_at(job, result->blamed, result->blamed_line);
  if (outcome->failure.kind) return job_fail_for_cause(job);
  if (job->spec.more) outcome->carry = job_last_carry(job, result);
  return job_go(job, NULL);
}

enum progress stage_finish_summary(struct job *job) {
  struct outcome *outcome = &job->outcome;
  struct summary *summary = &job->pipeline.findings.summary;
  outcome->failure = pass_result(job->pipeline.pass)->failure;
  if (outcome->failure.kind) return job_fail_for_cause(job);
  summary->begin = job->spec.range_begin;
  summary->end = job->spec.range_end;
  outcome->summary = summary;
  outcome->summary_version = job->spec.version;
  outcome->summary_states = job_program(job)->state_count;
  outcome->summary_fingerprint = job_fingerprint(job);
  outcome->input_bytes = job_input_bytes(job);
  return job_go(job, NULL);
}
