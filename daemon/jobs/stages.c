// The stages of a job, up to its main pass. outcome.c has those that come after it.
//
//   open, head, start -> look back ... -> main pass -> finish -> find the error's line
//
// A job that counts first then waits for buffers, and goes through the head and the main pass
// again.
#include <stdio.h>
#include <string.h>

#include "daemon/jobs/internal.h"

// The search for the state at a range's offset begins with this much, and doubles.
#define FIRST_LOOK_BACK (4 * KIB)

static stage stage_read_head, stage_start, stage_resume, stage_look_back, stage_main_pass;

static bool job_vet_buffers(const struct job *job, struct failure *failure) {
  const struct buffer *data = job->submission.output.data, *values = job->submission.output.values;
  const struct buffer *input = job->submission.buffer;
  bool data_is_idle = data && !layout_has_data(job->spec.layout);
  if (data_is_idle || (values && !layout_has_values(job->spec.layout))) {
    return fail(failure, FAILURE_USAGE, "this result has no use for a %s buffer",
                data_is_idle ? "data" : "value");
  }
  if ((data && (data == values || data == input)) || (values && values == input)) {
    return fail(failure, FAILURE_USAGE, "a job's input and outputs need a buffer each");
  }
  if (data && values && data->on_gpu != values->on_gpu) {
    return fail(failure, FAILURE_USAGE, "both output buffers must be on the GPU, or neither");
  }
  return true;
}

static bool job_vet_output(const struct job *job, struct failure *failure) {
  const struct submission *submission = &job->submission;
  if (!submission->count_first && !job_has_buffers(job)) return true;
  if (job->spec.layout == LAYOUT_NONE || job->spec.layout == LAYOUT_PARTS) {
    return fail(failure, FAILURE_USAGE, "counts, parts and summaries do not go into buffers");
  }
  if (spec_checks(&job->spec) || spec_makes_table(&job->spec)) {
    return fail(failure, FAILURE_USAGE,
                "tables and checked records come in batches, and not in buffers");
  }
  if (submission->count_first && job_has_buffers(job)) {
    return fail(failure, FAILURE_USAGE, "a job that counts first is given its buffers afterwards");
  }
  if (submission->count_first && submission->kind == INPUT_FEED) {
    return fail(failure, FAILURE_USAGE,
                "counting first reads the input twice, so it needs a file or a buffer");
  }
  return job_vet_buffers(job, failure);
}

// A bad pattern, machine or dialect is reported before any input is awaited.
enum progress stage_open(struct job *job) {
  const struct source_options *source = &job->spec.source;
  if (!job_vet_output(job, &job->outcome.failure)) return PROGRESS_FAILED;
  bool is_csv = source->traits & TRAIT_CSV;
  enum progress progress = PROGRESS_DONE;
  if (!is_csv || source->dialect.separator.size > 0) progress = pipeline_get_programs(job);
  if (progress == PROGRESS_DONE) progress = input_open(job);
  if (progress != PROGRESS_DONE) return progress;
  if (source->traits & TRAIT_CSV || source->chooses_json || source->fields)
    pipeline_release_programs(job);  // the head has a say
  return job_go(job, stage_read_head);
}

enum progress stage_reopen(struct job *job) {
  if (!job->is_supplied) return PROGRESS_BLOCKED;
  if (!job_vet_buffers(job, &job->outcome.failure)) return PROGRESS_FAILED;
  job->is_writing = true;
  if (job->input.head->seekable) return job_go(job, stage_resume);
  source_rewind(job->input.source);
  return job_go(job, stage_read_head);
}

static enum progress stage_resume(struct job *job) {
  struct pipeline *pipeline = &job->pipeline;
  const struct gpu *counted_on = pipeline->gpu;
  if (!engine_choose(job, &job->outcome.failure)) return PROGRESS_FAILED;
  if (pipeline->gpu != counted_on) {
    count_cache_destroy(pipeline->setup.counts);
    pipeline->setup.counts = NULL;
  }
  job->outcome.on_gpu = pipeline->gpu;
  return job_go(job, stage_main_pass);
}

enum progress job_read_head(struct job *job, stage *next) {
  enum progress progress =
      source_read_head(job->input.source, &job->input.head, &job->outcome.failure);
  if (input_credit(job)) job_post(job, EVENT_CREDIT, URGENT);
  if (progress != PROGRESS_DONE) return progress;
  job->stage = next;
  return job->runs_on_loop && !job->input.head->in_place ? job_leave_loop(job) : PROGRESS_DONE;
}

static enum progress stage_read_head(struct job *job) {
  return job_read_head(job, job->is_writing ? stage_resume : stage_start);
}

// The header is copied once more, into the reply.
static enum progress job_copy_head(struct job *job) {
  const struct head *head = job->input.head;
  struct start *start = &job->start;
  size_t size = job->submission.options.strip ? head->header_content_size : head->header.size;
  if (!charge_try(&job->header_charge, 2 * size, PRIORITY_SLOT)) return PROGRESS_BLOCKED;
  uint8_t *copy = head->header.data ? allocate(size + 1, &job->outcome.failure) : NULL;
  if (head->header.data && !copy) return PROGRESS_FAILED;
  start->head = *head;
  start->head.header = (struct text){copy ? memcpy(copy, head->header.data, size) : NULL, size};
  if (head->encoding) {
    snprintf(start->encoding, sizeof start->encoding, "%s", head->encoding);
    start->head.encoding = start->encoding;
  }
  return PROGRESS_DONE;
}

static void job_announce_start(struct job *job) {
  struct start *start = &job->start;
  job->outcome.started = true;
  job->outcome.on_gpu = start->on_gpu = job->pipeline.gpu;
  start->checks = spec_checks(&job->spec) || spec_makes_table(&job->spec);
  start->value_width = job->spec.width;
  job_post(job, EVENT_START, job->input.head->size > MIB ? URGENT : 1);
}

static bool program_tests_counter(const struct program *program) {
  for (uint32_t i = 0; i < program->plane_count; i++) {
    if (program->planes[i].kind == PLANE_COUNTER) return true;
  }
  return false;
}

// Where nothing but the state matters, a summary of the bytes before the offset may settle it.
static bool job_can_look_back(const struct job *job) {
  return job->input.head->seekable && !program_tests_counter(job_program(job)) &&
         !program_tests_counter(job->pipeline.setup.starts->program) && !job_vets(job);
}

static enum progress job_summarize(struct job *job, uint64_t begin, uint64_t end, stage *next) {
  return pipeline_run(job, &operator_summary, (struct carry){.position = begin}, begin, end, next);
}

static enum progress job_look_further_back(struct job *job, uint64_t end, uint64_t distance) {
  return job_summarize(job, end - smaller(distance, end - job->input.head->begin), end,
                       stage_look_back);
}

enum progress stage_find_first_carry(struct job *job) {
  const struct spec *spec = &job->spec;
  const struct head *head = job->input.head;
  uint64_t offset = larger(spec->range_begin, head->begin);
  if (spec->result == RESULT_SUMMARY)
    return job_summarize(job, offset, spec->range_end, stage_finish_summary);
  job->first_carry = (struct carry){.position = head->begin};
  if (spec->carry.given && spec->transduces) {
    job->first_carry = spec->carry.carry;
    job->shift = spec->carry.carry.position;
  } else if (offset > head->begin && spec->carry.given) {
    job->first_carry = spec->carry.carry;
  } else if (offset > head->begin && head->seekable && offset >= head->size) {
    job->first_carry.position = offset;  // there is nothing to read, in any state
  } else if (offset > head->begin && offset < spec->range_end && job_can_look_back(job)) {
    return job_look_further_back(job, offset, FIRST_LOOK_BACK);
  }
  return job_go(job, stage_main_pass);
}

static bool job_vet_parts(const struct job *job, struct failure *failure) {
  const struct spec *spec = &job->spec;
  const struct head *head = job->input.head;
  if (spec->parts > 0 && head->size == SIZE_UNKNOWN)
    return fail(failure, FAILURE_USAGE, "--parts needs an input of known size: use --part-size");
  if (spec->needs_seekable && !head->seekable)
    return fail(failure, FAILURE_USAGE, "`for_shards` needs an input that can be read anywhere");
  return true;
}

static enum progress stage_start(struct job *job) {
  struct failure *failure = &job->outcome.failure;
  enum progress progress = pipeline_get_programs(job);
  if (progress != PROGRESS_DONE) return progress;
  if (!job_vet_carry(job, failure) || !job_vet_parts(job, failure)) return PROGRESS_FAILED;
  progress = job_copy_head(job);
  if (progress != PROGRESS_DONE) return progress;
  if (!engine_choose(job, failure)) return PROGRESS_FAILED;
  job_announce_start(job);
  return job->spec.source.is_for_table ? job_go(job, stage_table) : stage_find_first_carry(job);
}

// The state is known once every state leads to it, or the summary reaches the input's beginning.
static enum progress stage_look_back(struct job *job) {
  job->outcome.failure = pass_result(job->pipeline.pass)->failure;
  if (job->outcome.failure.kind) return PROGRESS_FAILED;
  struct summary *known = &job->look_back, *earlier = &job->pipeline.findings.summary;
  uint32_t state_count = job_program(job)->state_count;
  if (known->end > 0) summary_extend(earlier, known, state_count);
  *known = *earlier;
  if (known->begin > job->input.head->begin && !summary_converges(known, state_count)) {
    return job_look_further_back(job, known->begin, known->end - known->begin);
  }
  job->first_carry = summary_apply(known, (struct carry){0});
  return job_go(job, stage_main_pass);
}

static enum progress stage_main_pass(struct job *job) {
  const struct spec *spec = &job->spec;
  struct pipeline *pipeline = &job->pipeline;
  const struct operator_kind *kind = job_only_loads(job) ? &operator_copy : spec->operator_kind;
  if (spec_makes_table(spec)) return job_go(job, stage_plan_table);
  if (job->submission.count_first && !job->is_writing) {
    const struct head *head = job->input.head;
    if (kind == &operator_copy && head->seekable)
      return job_ask_for_buffers(job, (struct amount){.data_size = head->size - head->begin});
    kind = &operator_count;
    enum progress progress = count_cache_create(&pipeline->setup.counts, job->input.head->size,
                                                pipeline->gpu, &job->holder, &job->outcome.failure);
    if (progress != PROGRESS_DONE) return progress;
  }
  if (kind != &operator_count && !pipeline_open_sink(job)) return PROGRESS_FAILED;
  return pipeline_run(job, kind, job->first_carry, spec->range_begin, spec->range_end,
                      stage_finish);
}
