// The stages of a table job, from its head to its last pass.
//
//   sample -> look back -> [survey] -> write -> finish
//                             \-> guess -> finish, or if the guess was wrong -> write
//
// A job for shards takes only the sample, to judge its header.
//
// The sample is in the source's window, which any pass frees, even one that looks back.
//
// Types come from the whole input. So a pass surveys it first, unless the sample or the options
// have settled them. A client that keeps all batches can be told to drop them, so for it the first
// pass writes by the sample's types, and a second is rare.
#include "daemon/jobs/internal.h"

// A feed cannot be read again, so its types come from this much.
#define FEED_SAMPLE_SIZE (64 * MIB)

// A sample that has no whole row, or that keeps showing new keys, grows up to this.
#define MOST_FIRST_SAMPLE_SIZE (8 * MIB)

static stage stage_recall, stage_sample, stage_sample_feed, stage_settle;

enum progress stage_table(struct job *job) {
  struct pipeline *pipeline = &job->pipeline;
  enum progress progress = table_reader_create(&pipeline->setup.table, &job->spec.table,
                                               &pipeline->setup, &job->outcome.failure);
  if (progress == PROGRESS_FAILED && job->input.head->header.data)
    job->outcome.error_position = job->input.head->begin - job->input.head->header.size;
  return progress == PROGRESS_DONE ? job_go(job, stage_recall) : progress;
}

static enum progress stage_recall(struct job *job) {
  enum progress progress = table_recall(job_table(job), &job->outcome.failure);
  if (progress != PROGRESS_DONE) return progress;
  return job_go(job, table_needs_sample(job_table(job)) ? stage_sample : stage_find_first_carry);
}

// One byte more than is used tells whether the last row is whole.
static enum progress job_peek(struct job *job, size_t size, struct chunk *sample) {
  enum progress progress = source_peek(job->input.source, size + 1, sample, &job->outcome.failure);
  if (input_credit(job)) job_post(job, EVENT_CREDIT, URGENT);
  sample->ends &= sample->size <= size;
  sample->size = smaller(sample->size, size);
  return progress;
}

// In steps, each of which is a turn on a worker.
static enum progress job_grow_sample(struct job *job, size_t most,
                                     bool (*is_enough)(struct table_reader *)) {
  struct table_reader *table = job_table(job);
  size_t sampled = table_sampled_size(table);
  size_t size = smaller(sampled + clamp(sampled, TABLE_SAMPLE_SIZE, 4 * MIB), most);
  struct chunk sample;
  enum progress progress = job_peek(job, size, &sample);
  if (progress != PROGRESS_DONE) return progress;
  progress =
      table_take_sample(table, job_service(job)->devices.cpu, &sample, &job->outcome.failure);
  if (progress != PROGRESS_DONE) return progress;
  return is_enough(table) || sample.size < size || size == most ? PROGRESS_DONE : PROGRESS_AGAIN;
}

static enum progress stage_sample(struct job *job) {
  enum progress progress = job_grow_sample(job, MOST_FIRST_SAMPLE_SIZE, table_has_sampled_enough);
  if (progress != PROGRESS_DONE) return progress;
  if (!table_judge_header(job_table(job), &job->outcome.failure)) return PROGRESS_FAILED;
  if (!spec_makes_table(&job->spec)) {
    table_warn_of_header(job_table(job), job->outcome.warning);
    return job_go(job, stage_find_first_carry);
  }
  bool goes_on = job->submission.kind == INPUT_FEED && !table_is_settled(job_table(job));
  return job_go(job, goes_on ? stage_sample_feed : stage_find_first_carry);
}

static enum progress stage_sample_feed(struct job *job) {
  enum progress progress = job_grow_sample(job, FEED_SAMPLE_SIZE, table_is_settled);
  return progress == PROGRESS_DONE ? job_go(job, stage_find_first_carry) : progress;
}

enum progress job_run_table(struct job *job, enum table_pass pass, stage *next) {
  const struct spec *spec = &job->spec;
  struct pipeline *pipeline = &job->pipeline;
  uint64_t end = smaller(job->input.head->size, spec->range_end);
  struct table_run run = {
      .pass = pass,
      .engine = pipeline->gpu ? gpu_engine(pipeline->gpu) : job_service(job)->devices.cpu,
      .is_on_gpu = pipeline->gpu,
      .parts = &job->parts,
      .input_size = end == SIZE_UNKNOWN ? 0 : excess(end, spec->range_begin),
  };
  if (!table_begin_pass(job_table(job), &run, &job->outcome.failure)) return PROGRESS_FAILED;
  pipeline->findings = (struct findings){0};
  gpu_parts_drop(&job->parts);
  // The task for the end of an empty range still writes the schema.
  bool reads = pass != TABLE_WRITE || spec->result == RESULT_TABLE;
  return pipeline_run(job, &operator_table, job->first_carry, spec->range_begin,
                      reads ? spec->range_end : 0, next);
}

enum progress stage_plan_table(struct job *job) {
  const struct spec *spec = &job->spec;
  if (!pipeline_open_sink(job)) return PROGRESS_FAILED;
  if (spec->table.step != SET_NONE) return job_go(job, stage_plan_set_step);
  // The pass that writes a schema reads nothing, so it would not meet the fault.
  if (spec->result == RESULT_SCHEMA && table_sample_has_fault(job_table(job)))
    return job_run_table(job, TABLE_SURVEY, stage_settle);
  if (table_is_settled(job_table(job)) || job->submission.kind == INPUT_FEED)
    return job_go(job, stage_write_table);
  bool can_take_back = spec->table.is_whole && spec->result == RESULT_TABLE &&
                       !spec->check.rejects && !spec->check.explain;
  return job_run_table(job, can_take_back ? TABLE_GUESS : TABLE_SURVEY, stage_settle);
}

static enum progress stage_read_head_again(struct job *job) {
  enum progress progress = job_read_head(job, stage_write_table);
  if (progress != PROGRESS_DONE || table_has_head(job_table(job), job->input.head)) return progress;
  fail_input_changed(&job->outcome.failure);
  return PROGRESS_FAILED;
}

static enum progress stage_settle(struct job *job) {
  const struct pass_result *result = pass_result(job->pipeline.pass);
  if (result->failure.kind || result->total.failed) return job_go(job, stage_finish);
  if (table_guess_held(job_table(job))) {
    table_warn_of_header(job_table(job), job->outcome.warning);
    table_warn_of_types(job_table(job), job->outcome.warning);
    return job_go(job, stage_finish_table);
  }
  if (job->input.head->seekable || job->spec.result == RESULT_SCHEMA)
    return job_go(job, stage_write_table);
  source_rewind(job->input.source);
  return job_go(job, stage_read_head_again);
}

enum progress stage_write_table(struct job *job) {
  return job_run_table(job, TABLE_WRITE, stage_finish_table);
}

enum progress stage_finish_table(struct job *job) {
  table_warn_of_rows(job_table(job), &job->pipeline.findings, job->outcome.warning);
  return job_go(job, stage_finish);
}
