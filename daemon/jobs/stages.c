// The stages of a job, up to its main sweep. finish.c has those that come after it.
//
//   open, head, start -> look back ... -> main sweep -> finish
//
// A count-first job then waits for buffers, and goes through the head and the main sweep again.
#include "daemon/jobs/stages.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/jobs/choice.h"
#include "daemon/jobs/input.h"
#include "daemon/jobs/memo.h"
#include "daemon/jobs/place.h"

// The search for the state at a range's offset begins with this much, and doubles.
#define FIRST_LOOK_BACK (4 * KIB)

static stage stage_read_head, stage_start, stage_look_back, stage_sweep;

static bool job_has_buffers(const struct job *job) {
  return job->submission.output.data || job->submission.output.values;
}

static bool job_check_output(const struct job *job, struct failure *failure) {
  const struct submission *submission = &job->submission;
  if (!submission->count_first && !job_has_buffers(job)) return true;
  if (!result_has_output(job->order.result) || job->order.result == RESULT_PARTS) {
    return fail(failure, FAILURE_USAGE, "counts, parts and summaries do not go into buffers");
  }
  if (order_checks(&job->order)) {
    return fail(failure, FAILURE_USAGE, "checked records come in batches, and not in buffers");
  }
  if (submission->count_first && job_has_buffers(job)) {
    return fail(failure, FAILURE_USAGE, "a job that counts first is given its buffers afterwards");
  }
  if (submission->count_first && submission->kind == INPUT_FEED) {
    return fail(failure, FAILURE_USAGE,
                "counting first reads the input twice, so it needs a file or a buffer");
  }
  return place_check_supply(job, failure);
}

// On the loop thread a program that is not cached is left for a worker to compile.
static enum step job_get_program(struct job *job, struct runnable *runnable,
                                 struct blueprint blueprint) {
  struct programs *programs = job->scheduler->programs;
  if (runnable->compiled) return STEP_NEXT;
  runnable->compiled = job->on_loop ? programs_find(programs, &blueprint)
                                    : programs_get(programs, &blueprint, &job->outcome.failure);
  if (!runnable->compiled) return job->on_loop ? stage_leave_loop(job) : stage_fail(job);
  runnable->program = runnable->compiled->program;
  job->lookahead = larger(job->lookahead, runnable->program->lookahead);
  return STEP_NEXT;
}

static struct blueprint blueprint_of(struct recipe recipe, enum shape shape, bool strip) {
  recipe.shape = shape;
  recipe.strip = strip;
  return (struct blueprint){.recipe = recipe};
}

// The field count comes with the head.
static enum step job_get_checks(struct job *job, struct recipe recipe) {
  enum step step = job_get_program(job, &job->wanted, blueprint_of(recipe, SHAPE_SPANS, false));
  if (step == STEP_NEXT && recipe.strip) {
    step = job_get_program(job, &job->contents, blueprint_of(recipe, SHAPE_SPANS, true));
  }
  if (!job->head) return step;
  struct blueprint check = blueprint_of(recipe, SHAPE_STARTS, false);
  check.is_check = true;
  check.fields = larger(job->head->fields, 1);
  job->check_count = checks_needed(&recipe);
  for (; step == STEP_NEXT && check.check_index < job->check_count; check.check_index++) {
    step = job_get_program(job, &job->checks[check.check_index], check);
  }
  return step;
}

// With what the head has settled, if it has been read.
static struct recipe job_recipe(const struct job *job) {
  struct recipe recipe = job->order.recipe;
  const struct head *head = job->head;
  if (!head) return recipe;
  recipe.format = head->format;
  recipe.dialect = head->dialect;
  bool blanks_are_nulls = recipe.builtin && (builtin_find(recipe.builtin)->traits & TRAIT_NULLS) &&
                          head->fields == 1 && job->order.version > 1;
  if (blanks_are_nulls && recipe.empty == EMPTY_DEFAULT) recipe.empty = EMPTY_KEEP;
  return recipe;
}

static enum step job_get_programs(struct job *job) {
  struct recipe recipe = job_recipe(job);
  bool checks = order_checks(&job->order);
  enum step step = checks
                       ? job_get_checks(job, recipe)
                       : job_get_program(job, &job->wanted, (struct blueprint){.recipe = recipe});
  if (step != STEP_NEXT || !(job->order.has_range || checks)) return step;
  return job_get_program(job, &job->starts, blueprint_of(recipe, SHAPE_STARTS, false));
}

size_t job_list_runnables(struct job *job, struct runnable *list[JOB_MAX_RUNNABLES]) {
  struct runnable *all[JOB_MAX_RUNNABLES] = {&job->wanted, &job->starts, &job->contents};
  for (size_t i = 0; i < MAX_CHECKS; i++) all[JOB_MAX_RUNNABLES - MAX_CHECKS + i] = &job->checks[i];
  size_t count = 0;
  for (size_t i = 0; i < JOB_MAX_RUNNABLES; i++) {
    if (all[i]->compiled) list[count++] = all[i];
  }
  return count;
}

enum step stage_open(struct job *job, struct worker *worker) {
  (void)worker;
  struct failure *failure = &job->outcome.failure;
  if (!job_check_output(job, failure)) return stage_fail(job);
  // A bad pattern or machine is reported before any input is awaited, unless the head has a say.
  bool needs_head = (job->order.source.traits & TRAIT_CSV) || job->order.chooses_json;
  enum step step = needs_head ? STEP_NEXT : job_get_programs(job);
  if (step != STEP_NEXT) return step;
  return input_open(job, failure) ? stage_go(job, stage_read_head) : stage_fail(job);
}

enum step stage_reopen(struct job *job, struct worker *worker) {
  (void)worker;
  struct failure *failure = &job->outcome.failure;
  job->is_writing = true;
  input_close(job);
  if (!place_check_supply(job, failure) || !input_open(job, failure)) return stage_fail(job);
  return stage_go(job, stage_read_head);
}

static enum step stage_resume(struct job *job, struct worker *worker) {
  (void)worker;
  const struct gpu *counted_on = job->gpu;
  if (!engine_choose(job, &job->outcome.failure)) return stage_fail(job);
  if (job->gpu != counted_on) memos_destroy(job);
  job->outcome.on_gpu = job->gpu;
  return stage_go(job, stage_sweep);
}

static enum step stage_read_head(struct job *job, struct worker *worker) {
  (void)worker;
  const struct head *head = NULL;
  switch (source_read_head(job->source, &head, &job->outcome.failure)) {
    case PROGRESS_AGAIN:
      return STEP_YIELD;
    case PROGRESS_STARVED:
      return STEP_STARVED;
    case PROGRESS_FAILED:
      return stage_fail(job);
    case PROGRESS_DONE:
      break;
  }
  job->head = head;
  job->stage = job->is_writing ? stage_resume : stage_start;
  return job->on_loop && !head->in_place ? stage_leave_loop(job) : STEP_NEXT;
}

static uint64_t fingerprint_add(uint64_t fingerprint, uint64_t fact) {
  return (fingerprint ^ fact) * 0x100000001b3;  // as in FNV-1a
}

// Ranges of one input agree on the head. The pieces of a stream have only the program in common.
uint64_t job_fingerprint(const struct job *job) {
  uint64_t fingerprint = job->wanted.compiled->fingerprint;
  if (result_is_transduced(job->order.result)) return fingerprint;
  fingerprint = fingerprint_add(fingerprint, job->head->begin);
  fingerprint = fingerprint_add(fingerprint, job->head->file_positions);
  fingerprint = fingerprint_add(fingerprint, job->order.source.virtual_begin);
  for (const char *letter = job->head->encoding; letter && *letter; letter++) {
    fingerprint = fingerprint_add(fingerprint, toupper((unsigned char)*letter));
  }
  return fingerprint;
}

// The engines rely on what struct carry promises.
static bool carry_is_sound(const struct carry *carry, const struct program *program) {
  int64_t depth = program->nest ? carry->counter : 0;
  for (int64_t bit = depth > 0 ? depth : 0; bit < STACK_DEPTH; bit++) {
    if (carry->stack[bit / 32] >> (bit % 32) & 1) return false;
  }
  return carry->state < program->state_count &&
         carry->nest_state < (program->nest ? program->nest->state_count : 1) &&
         carry->counter <= INT64_MAX / 2 && carry->counter >= INT64_MIN / 2;
}

static bool job_check_carry(const struct job *job, struct failure *failure) {
  const struct stored_carry *stored = &job->order.carry;
  if (job->order.more && !job->head->file_positions) {
    return fail(failure, FAILURE_USAGE,
                "a stream in pieces cannot be decompressed: feed it as one job, or give "
                "--compression none");
  }
  if (!stored->given) return true;
  if (stored->fingerprint != job_fingerprint(job)) {
    return fail(failure, FAILURE_USAGE, "the carry was made with other options or another input");
  }
  return carry_is_sound(&stored->carry, job->wanted.program) ||
         fail(failure, FAILURE_USAGE, "the carry is damaged");
}

static bool job_set_batcher(struct job *job, struct failure *failure) {
  const struct order *order = &job->order;
  uint64_t size = job->head->size;
  job->batcher = (struct batcher){order->result, order->width, .part_size = order->part_size,
                                  .record_start = NO_POSITION};
  if (order->parts == 0) return true;
  if (size == SIZE_UNKNOWN) {
    return fail(failure, FAILURE_USAGE, "--parts needs an input of known size: use --part-size");
  }
  job->batcher.part_size = larger(size / order->parts + (size % order->parts != 0), 1);
  return true;
}

static bool job_copy_header(struct job *job, struct failure *failure) {
  const struct head *head = job->head;
  if (!head->header.data) return true;
  size_t size = job->submission.options.strip ? head->header_content_size : head->header.size;
  uint8_t *copy = malloc(size + 1);
  if (!copy) return fail_memory(failure);
  job->start.header = (struct text){memcpy(copy, head->header.data, size), size};
  return true;
}

static void job_announce_start(struct job *job) {
  const struct head *head = job->head;
  struct start *start = &job->start;
  job->outcome.started = true;
  job->outcome.on_gpu = start->on_gpu = job->gpu;
  start->file_positions = head->file_positions;
  start->input_size = head->size;
  start->compression = head->compression;
  start->format = head->format;
  snprintf(start->encoding, sizeof start->encoding, "%s", head->encoding ? head->encoding : "");
  start->dialect = head->dialect;
  start->title_rows = head->title_rows;
  start->fields = head->fields;
  start->checks = order_checks(&job->order);
  start->value_width = job->order.width;
  memcpy(start->warning, head->warning, sizeof start->warning);

  scheduler_lock(job->scheduler);
  job_post(job, NEWS_START, head->size > MIB ? URGENT : 1);
  scheduler_unlock(job->scheduler);
}

static bool program_tests_counter(const struct program *program) {
  for (uint32_t i = 0; i < program->plane_count; i++) {
    if (program->planes[i].kind == PLANE_COUNTER) return true;
  }
  return false;
}

// Where nothing but the state matters, a summary of the bytes before the offset may settle it.
static bool job_can_look_back(const struct job *job) {
  return job->head->seekable && !program_tests_counter(job->wanted.program) &&
         !program_tests_counter(job->starts.program) && !range_needs_vetting(job);
}

static enum step job_summarize(struct job *job, uint64_t begin, uint64_t end, stage *then) {
  sweep_begin(job, SWEEP_SUMMARY, (struct cursor){.carry.position = begin}, end);
  job->stage = then;
  return STEP_SWEEP;
}

static enum step job_look_further_back(struct job *job, uint64_t end, uint64_t distance) {
  return job_summarize(job, end - smaller(distance, end - job->head->begin), end, stage_look_back);
}

static enum step stage_start(struct job *job, struct worker *worker) {
  (void)worker;
  const struct order *order = &job->order;
  const struct head *head = job->head;
  struct failure *failure = &job->outcome.failure;
  enum step step = job_get_programs(job);
  if (step != STEP_NEXT) return step;
  if (!job_check_carry(job, failure) || !job_set_batcher(job, failure) ||
      !job_copy_header(job, failure) || !engine_choose(job, failure)) {
    return stage_fail(job);
  }
  job_announce_start(job);

  uint64_t offset = larger(order->range_begin, head->begin);
  if (order->result == RESULT_SUMMARY) {
    return job_summarize(job, offset, order->range_end, stage_finish_summary);
  }
  job->first_carry = (struct carry){.position = head->begin};
  if (order->carry.given && result_is_transduced(order->result)) {
    job->first_carry = order->carry.carry;
    job->shift = order->carry.carry.position;
  } else if (offset > head->begin && order->carry.given) {
    job->first_carry = order->carry.carry;
  } else if (offset > head->begin && head->seekable && offset >= head->size) {
    job->first_carry.position = offset;  // there is nothing to read, in any state
  } else if (offset > head->begin && offset < order->range_end && job_can_look_back(job)) {
    return job_look_further_back(job, offset, FIRST_LOOK_BACK);
  }
  return stage_go(job, stage_sweep);
}

// The state is known once every state leads to it, or the summary reaches the input's beginning.
static enum step stage_look_back(struct job *job, struct worker *worker) {
  (void)worker;
  if (job->sweep.failure.kind) return stage_fail_as_sweep(job);
  struct summary *known = &job->look_back;
  uint32_t state_count = job->wanted.program->state_count;
  if (known->end > 0) summary_extend(&job->sweep.summary, known, state_count);
  *known = job->sweep.summary;
  if (known->begin > job->head->begin && !summary_converges(known, state_count)) {
    return job_look_further_back(job, known->begin, known->end - known->begin);
  }
  job->first_carry = summary_apply(known, (struct carry){0});
  return stage_go(job, stage_sweep);
}

static enum sweep_mode job_sweep_mode(const struct job *job) {
  if (order_checks(&job->order)) return SWEEP_CHECKS;
  if (job->is_writing || job_has_buffers(job)) return SWEEP_BUFFERS;
  bool counts = job->submission.count_first || !result_has_output(job->order.result);
  return counts ? SWEEP_COUNT : SWEEP_BATCHES;
}

static enum step stage_sweep(struct job *job, struct worker *worker) {
  (void)worker;
  struct failure *failure = &job->outcome.failure;
  enum sweep_mode mode = job_sweep_mode(job);
  sweep_begin(job, mode, range_first_cursor(job, job->first_carry), job->order.range_end);
  if (job->shift > 0) job->sweep.total.tally.last_start = job->order.carry.record_start;
  if (mode == SWEEP_COUNT && job->submission.count_first && !memos_create(job, failure)) {
    return stage_fail(job);
  }
  if (mode == SWEEP_BUFFERS && job->order.result == RESULT_RECORDS) {
    struct scrap zero = scrap_of_mark(0, job->first_carry);  // Arrow's offsets begin with it
    if (!place_scrap(job, NULL, &zero, &job->sweep.placed, failure)) return stage_fail(job);
  }
  job->stage = stage_finish;
  return STEP_SWEEP;
}

void stages_close(struct job *job) {
  sweep_destroy(job);
  held_release(&job->checking, &job->checking.joint.held);
  memos_destroy(job);
  input_release(job);
  struct runnable *runnables[JOB_MAX_RUNNABLES];
  for (size_t i = job_list_runnables(job, runnables); i-- > 0;) {
    compiled_release(runnables[i]->compiled);
  }
}
