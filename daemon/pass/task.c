// One worker's run of a task, and the lane that it uses meanwhile.
#include <string.h>

#include "daemon/pass/internal.h"

#define SHORT_RUN (16 * KIB)

void tally_add(struct tally *tally, const struct tally *next) {
  if (next->carry.position >= tally->carry.position || next->failed) tally->carry = next->carry;
  if (next->last_start != NO_POSITION) tally->last_start = next->last_start;
  tally->failed = next->failed;
  tally->reason = next->reason;
  tally->bytes += next->bytes;
  tally->marks += next->marks;
}

uint64_t tally_blamed(const struct tally *tally, const struct runnable *main) {
  bool names_record = !tally->failed || main->program->reasons[tally->reason].names_record;
  return names_record ? tally->last_start : tally->carry.position;
}

void task_take_chunk(struct queued_task *queued) {
  const struct pass_setup *setup = &queued->pass->setup;
  struct task *task = &queued->task;
  task->chunk = queued->claim.chunk;
  task->chunk.position += setup->shift;
  task->end = task->chunk.position + task->chunk.size;
  task->begin = clamp(setup->carry.position, task->chunk.position, task->end);
  task->likely_size = queued->claim.likely_size;
  task->is_last = task->chunk.ends && task->chunk.after == 0;
  task->host_data = task->chunk.on_device ? NULL : task->chunk.data;
}

bool task_load(struct queued_task *queued) {
  if (queued->lane) return true;
  const struct pass *pass = queued->pass;
  struct gpu *gpu = pass->setup.gpu;
  struct failure *failure = &queued->task.failure;
  struct sized_lane *sized = gpu ? &queued->gpu_lane : &queued->workspace->cpu_lane;
  size_t size = pass->setup.on_device ? 0 : pass->chunk_size;
  bool has_lane = gpu ? gpu_take_lane(gpu, size, sized, failure)
                      : sized_lane_fit(sized, pass->context->devices->cpu, size, failure);
  if (!has_lane || !lane_load(sized->lane, &queued->task.chunk, failure)) return false;
  queued->lane = sized->lane;
  return true;
}

void task_unload(struct task *task) {
  struct queued_task *queued = queued_of(task);
  if (queued->lane) lane_unload(queued->lane);
  if (queued->gpu_lane.lane) gpu_give_lane(queued->pass->setup.gpu, queued->gpu_lane);
  queued->lane = queued->gpu_lane.lane = NULL;
}

// To decode the next chunk would take far longer than the upload.
bool task_park_for_upload(struct queued_task *queued) {
  if (!queued->gpu_lane.lane || queued->task.chunk.on_device || queued->pass->setup.has_decoder)
    return false;
  queued->is_parked = gpu_park_lane(queued->pass->setup.gpu, &queued->parking, queued->gpu_lane);
  if (!queued->is_parked) return false;
  queued->lane = queued->gpu_lane.lane = NULL;
  queued->blocked_in = TASK_UPLOADING;
  return true;
}

static void task_unpark(struct queued_task *queued) {
  if (!queued->is_parked) return;
  queued->is_parked = false;
  queued->gpu_lane = gpu_unpark_lane(queued->pass->setup.gpu, &queued->parking);
  queued->lane = queued->gpu_lane.lane;
}

bool task_summarize(struct task *task, const struct runnable *runnable, uint64_t begin,
                    uint64_t end, struct summary *summary) {
  struct queued_task *queued = queued_of(task);
  return task_load(queued) &&
         lane_summarize(queued->lane, runnable->prepared, begin, end, summary, &task->failure);
}

bool task_count(struct task *task, const struct runnable *runnable, struct span span,
                struct plan **plan, struct tally *tally) {
  struct queued_task *queued = queued_of(task);
  return task_load(queued) && lane_count(queued->lane, runnable->prepared, span.from, span.end,
                                         plan, tally, &task->failure);
}

bool task_emit(struct task *task, const struct runnable *runnable, struct span span,
               const struct plan *plan, const struct output *output, struct tally *tally) {
  struct queued_task *queued = queued_of(task);
  return task_load(queued) && lane_emit(queued->lane, runnable->prepared, span.from, span.end, plan,
                                        output, tally, &task->failure);
}

// Short rows of a wide table make one chunk thousands of conversions, so a stopped job ends here.
bool task_convert(struct task *task, const struct prepared_schema *schema,
                  struct conversion *conversion) {
  struct queued_task *queued = queued_of(task);
  const struct holder *holder = queued->pass->context->holder;
  if (holder->is_stopped) {
    task->failure = holder->why_stopped;
    return false;
  }
  return task_load(queued) && lane_convert(queued->lane, schema, conversion, &task->failure);
}

bool task_pack(struct task *task, const struct prepared_schema *schema,
               const struct conversion *conversion, const struct body *body) {
  return lane_pack(queued_of(task)->lane, schema, conversion, body, &task->failure);
}

bool task_is_short(const struct task *task, uint64_t size) {
  return size <= SHORT_RUN && !task->chunk.on_device;
}

bool task_emit_nearby(struct task *task, const struct runnable *runnable, struct span span,
                      const struct output *output, struct tally *tally) {
  struct queued_task *queued = queued_of(task);
  const struct pass *pass = queued->pass;
  uint64_t skew = (span.from.position - task->chunk.position) % DEVICE_ALIGNMENT;
  if (pass->setup.gpu && !task->chunk.on_device && skew > 0) {
    span.end = smaller(span.end, span.from.position - skew + DEVICE_ALIGNMENT);
  }
  if (!pass->setup.gpu || !task_is_short(task, span.end - span.from.position)) {
    return task_emit(task, runnable, span, NULL, output, tally);
  }
  struct sized_lane *own = &queued->workspace->cpu_lane;
  if (!sized_lane_fit(own, pass->context->devices->cpu, task->chunk.size, &task->failure) ||
      !lane_load(own->lane, &task->chunk, &task->failure)) {
    return false;
  }
  bool emitted = lane_emit(own->lane, runnable->compiled->on_cpu, span.from, span.end, NULL, output,
                           tally, &task->failure);
  lane_unload(own->lane);
  return emitted;
}

bool task_copy(struct task *task, void *to, const void *from, size_t size) {
  struct queued_task *queued = queued_of(task);
  if (size == 0) return true;
  return queued->lane ? lane_copy(queued->lane, to, from, size, &task->failure)
                      : gpu_copy(queued->pass->setup.gpu, to, from, size, &task->failure);
}

bool task_read(struct task *task, uint64_t position, size_t size, uint8_t *to) {
  if (size == 0) return true;
  size_t offset = position - task->chunk.position;
  if (!task->host_data) return task_copy(task, to, task->chunk.data + offset, size);
  memcpy(to, task->host_data + offset, size);
  return true;
}

bool task_peek(struct task *task, uint64_t position, struct chunk *near) {
  const struct chunk *chunk = &task->chunk;
  *near = *chunk;
  if (!chunk->on_device) return true;
  uint64_t offset = position - chunk->position, rest = chunk->size - offset - 1 + chunk->after;
  uint8_t *copy = task->scratch->bytes;
  near->position = position;
  near->size = 1;
  near->before = smaller(offset + chunk->before, MARGIN);
  near->after = smaller(rest, MARGIN);
  near->ends = chunk->ends && rest <= MARGIN;
  near->on_device = false;
  near->data = copy + near->before;
  return task_copy(task, copy, chunk->data + offset - near->before, near->before + 1 + near->after);
}

static bool task_fill(struct queued_task *queued) {
  const struct pass *pass = queued->pass;
  struct task *task = &queued->task;
  queued->step = STEP_SUMMARIZE;
  if (!task->is_end && !source_fill(pass->setup.source, &queued->claim, &queued->cut_by)) {
    task_take_chunk(queued);
    task->is_last = false;
  }
  if (task->chunk.on_device && pass->is_fetched) {
    uint8_t *data = queued->pages->memory + MARGIN;
    uint32_t before = task->chunk.before;
    if (!task_copy(task, data - before, task->chunk.data - before, before + task->chunk.size))
      return false;
    task->host_data = data;
  }
  if (pass->setup.counts_lines) task_count_lines(queued);
  return true;
}

void task_release(struct queued_task *queued) {
  struct chunk_operator *op = queued->pass->setup.op;
  if (queued->step == STEP_RELEASED) return;
  queued->step = STEP_RELEASED;
  task_unpark(queued);
  task_unload(&queued->task);
  if (op->type->release) op->type->release(op, &queued->task);
}

enum task_state task_advance(struct queued_task *queued, size_t worker) {
  struct pass *pass = queued->pass;
  struct task *task = &queued->task;
  if (task->failure.kind) return TASK_DONE;
  queued->workspace = &pass->context->devices->workspaces[worker];
  task->scratch = &queued->workspace->scratch;
  queued->blocked_in = TASK_AWAITS_MEMORY;
  task_unpark(queued);

  bool is_filled = queued->step != STEP_FILL || task_fill(queued);
  enum progress progress =
      is_filled ? pass->setup.op->type->run(pass->setup.op, task) : PROGRESS_FAILED;
  if (progress == PROGRESS_BLOCKED && !task_has_failed(task)) {
    task_unload(task);
    return queued->blocked_in;
  }
  task_release(queued);
  if (is_filled && pass->setup.counts_lines) task_set_landmark(queued);
  // Damage behind a range's last edge is another range's.
  if (queued->cut_by.kind && !task_has_failed(task) && !queued->is_final)
    task->failure = queued->cut_by;
  return TASK_DONE;
}
