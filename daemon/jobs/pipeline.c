// Builds what a job's passes run: the programs, the sink and the operator.
#include "daemon/jobs/internal.h"

#define PROGRESS_INTERVAL (100 * MILLISECOND)

// Enough to ride out the milliseconds for which a busy host does not run the client.
enum { SLOTS_PER_WORKER = 64 };

// Each slot of a table on the GPU stands for megabytes there. A scan of many files runs four jobs.
enum { MOST_BATCHES_ON_GPU = 48, MOST_BATCHES_OF_SCANNED_FILE = 16 };

// One core cannot fill more of a ring than this while a client that keeps up is away.
#define SERIAL_RING_SIZE (16 * MIB)

// Dozens of a set's files run at once. If their output made memory tight, chunks would shrink.
#define SET_FILE_RING_SIZE (8 * MIB)

// With what the head has settled, if it has been read.
static struct recipe job_recipe(const struct job *job) {
  struct recipe recipe = job->spec.recipe;
  const struct head *head = job->input.head;
  if (!head) return recipe;
  recipe.format = head->format;
  recipe.dialect = head->dialect;
  if (job->spec.blanks_are_nulls && table_field_count(&job->spec.table, head) == 1)
    recipe.empty = EMPTY_KEEP;
  return recipe;
}

static size_t job_list_programs(struct job *job, struct blueprint *blueprints) {
  const struct spec *spec = &job->spec;
  const struct operator_kind *kind = spec->operator_kind;
  struct pipeline *pipeline = &job->pipeline;
  struct operator_setup *setup = &pipeline->setup;
  setup->recipe = job_recipe(job);
  setup->head = job->input.head;
  setup->layout = spec->layout;
  setup->check = spec->check;
  setup->max_record_size = spec->source.max_record_size;
  setup->programs = pipeline->programs;
  setup->holder = &job->holder;

  blueprints[0] = (struct blueprint){.recipe = setup->recipe};
  size_t count = kind->list_programs ? kind->list_programs(setup, blueprints) : 1;
  if (!setup->head || !(spec->has_range || kind->needs_starts)) return count;
  setup->starts = &pipeline->programs[count];
  blueprints[count] = blueprint_of(setup->recipe, SHAPE_STARTS, false);
  return count + 1;
}

// On the loop thread a program that is not cached is left for a worker to compile.
enum progress pipeline_get_programs(struct job *job) {
  struct pipeline *pipeline = &job->pipeline;
  struct programs *programs = job_service(job)->devices.programs;
  struct blueprint blueprints[MOST_PROGRAMS];
  for (size_t count = job_list_programs(job, blueprints); pipeline->program_count < count;
       pipeline->program_count++) {
    const struct blueprint *blueprint = &blueprints[pipeline->program_count];
    struct compiled *compiled = programs_find(programs, blueprint);
    if (!compiled && job->runs_on_loop) return job_leave_loop(job);
    enum progress progress = compiled ? PROGRESS_DONE
                                      : programs_get(programs, blueprint, &job->holder, &compiled,
                                                     &job->outcome.failure);
    if (progress != PROGRESS_DONE) return progress;
    pipeline->programs[pipeline->program_count] =
        (struct runnable){compiled, .program = compiled->program};
  }
  return PROGRESS_DONE;
}

void pipeline_release_programs(struct job *job) {
  struct pipeline *pipeline = &job->pipeline;
  while (pipeline->program_count > 0)
    compiled_release(pipeline->programs[--pipeline->program_count].compiled);
}

static uint64_t job_part_size(const struct job *job) {
  uint64_t parts = job->spec.parts, size = job->input.head->size;
  return parts ? larger(size / parts + (size % parts != 0), 1) : job->spec.part_size;
}

static bool job_is_serial(const struct job *job) {
  return !job->input.head->seekable && job->input.head->least_chunk == 0;
}

// The files of a set are each on one core too, but together they are as fast as a plain file.
static bool job_is_slow(const struct job *job) {
  return job_is_serial(job) && !spec_is_in_set(&job->spec) && !job_offloads(job);
}

static bool job_has_decoder(const struct job *job) {
  return job_is_serial(job) && !job->input.head->file_positions && !job_offloads(job);
}

static uint64_t job_most_ring(const struct job *job) {
  if (job_is_slow(job)) return SERIAL_RING_SIZE;
  return job_has_decoder(job) ? SET_FILE_RING_SIZE : UINT64_MAX;
}

bool pipeline_open_sink(struct job *job) {
  const struct spec *spec = &job->spec;
  const struct settings *settings = job_service(job)->settings;
  struct supply output = job->submission.output;
  struct failure *failure = &job->outcome.failure;
  // Only by running ahead of their turns do such files of a set use more than one core.
  if (job_is_serial(job) && spec_is_in_set(spec)) job->share.is_read = true;
  job->share.most_size = smaller(settings->ring_size, job_most_ring(job));
  job->share.most_slots = SLOTS_PER_WORKER * settings->workers;
  job->share.pin_for = spec->table.on_gpu ? NULL : gpu_engine(job->pipeline.gpu);
  if (spec->table.on_gpu) job->share.most_slots = MOST_BATCHES_ON_GPU;
  if (spec_scans_to_gpu(spec) && spec_is_in_set(spec))
    job->share.most_slots = MOST_BATCHES_OF_SCANNED_FILE;
  job->pipeline.setup.sink =
      job->is_writing || job_has_buffers(job)
          ? buffer_sink_create(spec->layout, spec->width, output.data, output.values, failure)
          : ring_sink_create(spec->layout, spec->width, job_part_size(job), failure);
  return job->pipeline.setup.sink != NULL;
}

static void pipeline_close_operator(struct pipeline *pipeline) {
  if (pipeline->op && pipeline->kind->close) pipeline->kind->close(pipeline->op);
  free(pipeline->op);
  pipeline->op = NULL;
}

static bool pipeline_open_operator(struct pipeline *pipeline, const struct operator_kind *kind,
                                   struct failure *failure) {
  pipeline_close_operator(pipeline);
  pipeline->kind = kind;
  pipeline->op = allocate(kind->size, failure);
  if (!pipeline->op) return false;
  *pipeline->op =
      (struct job_operator){{.type = &kind->type}, &pipeline->setup, &pipeline->findings};
  if (kind->open) kind->open(pipeline->op);
  return true;
}

static unsigned job_note_claim(struct pass_context *context, uint64_t position) {
  struct job *job = CONTAINER_OF(context, struct job, pipeline.context);
  unsigned events = input_credit(job);
  if (!job->submission.progress || clock_now() - job->progress_at < PROGRESS_INTERVAL)
    return events;
  job->progress = position;
  job->progress_at = clock_now();
  return events | EVENT_PROGRESS;
}

static struct pass_context job_pass_context(struct job *job) {
  struct service *service = job_service(job);
  return (struct pass_context){
      .group = &job->group,
      .holder = &job->holder,
      .devices = &service->devices,
      .cpu_pages = &service->cpu_pages,
      .gpu_pages = &service->gpu_pages,
      .share = &job->share,
      .note_claim = job_note_claim,
      .completion = &job->routine.completion,
      .batch_event = EVENT_BATCHES,
  };
}

bool job_vets(const struct job *job) {
  return (job_program(job)->flags & RULE_FAILS) && !job->spec.carry.given;
}

// An input that is slow or impossible to read again has its lines counted on the way, in case of an
// error. The pieces of a stream do not know the lines in front of them.
static bool job_counts_lines(const struct job *job, const struct operator_kind *kind) {
  return kind == &operator_idle || (!job->input.head->seekable && !job_offloads(job) &&
                                    !kind->type.is_stateless && job->shift == 0);
}

enum progress pipeline_run(struct job *job, const struct operator_kind *kind, struct carry carry,
                           uint64_t begin, uint64_t end, stage *next) {
  struct pipeline *pipeline = &job->pipeline;
  const struct sink *sink = kind->type.is_stateless ? NULL : pipeline->setup.sink;
  pipeline->setup.range_begin = begin;
  pipeline->setup.range_end = end;
  if (!pipeline_open_operator(pipeline, kind, &job->outcome.failure)) return PROGRESS_FAILED;
  pipeline->context = job_pass_context(job);
  struct pass_setup setup = {
      .op = &pipeline->op->op,
      .joiner = sink ? sink->joiner : NULL,
      .source = job->input.source,
      .head = job->input.head,
      .on_device = job->input.head->in_place && buffer_is_on_gpu(job->submission.buffer),
      .gpu = pipeline->gpu,
      .shift = job->shift,
      .chunk_size = job->spec.chunk_size,
      .main = pipeline->programs,
      .starts = pipeline->setup.starts,
      .carry = carry,
      .record_start = job->shift > 0 ? job->spec.carry.record_start : NO_POSITION,
      .range_begin = begin,
      .range_end = end,
      .vets = job_vets(job),
      .goes_on = job->spec.more,
      .counts_lines = job_counts_lines(job, kind),
      .offloads = job_offloads(job),
      .is_slow = job_is_slow(job),
      .has_decoder = job_has_decoder(job),
      .is_unverified = kind == &operator_idle,
  };
  if (setup.offloads) input_offload(job);
  for (size_t i = 0; i < pipeline->program_count; i++) {
    setup.lookahead = larger(setup.lookahead, pipeline->programs[i].program->lookahead);
  }
  pass_start(pipeline->pass, &setup);
  return job_go(job, next);
}

void pipeline_close(struct job *job) {
  struct pipeline *pipeline = &job->pipeline;
  pipeline_close_operator(pipeline);
  free(pipeline->setup.sink);
  table_reader_destroy(pipeline->setup.table);
  count_cache_destroy(pipeline->setup.counts);
  pipeline_release_programs(job);
}
