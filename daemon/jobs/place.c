#include "daemon/jobs/place.h"

#include <string.h>

#include "daemon/jobs/memo.h"
#include "daemon/jobs/state.h"

bool fail_input_changed(struct failure *failure) {
  return fail(failure, FAILURE_IO, "the input changed while it was read");
}

static bool fail_too_small(struct failure *failure) {
  return fail(failure, FAILURE_LIMIT, "the output does not fit in its buffers");
}

bool place_check_supply(const struct job *job, struct failure *failure) {
  const struct buffer *data = job->submission.output.data, *values = job->submission.output.values;
  const struct buffer *input = job->submission.buffer;
  enum result result = job->order.result;
  if ((data && !result_has_data(result)) || (values && !result_has_values(result))) {
    return fail(failure, FAILURE_USAGE, "this result has no use for a %s buffer",
                data && !result_has_data(result) ? "data" : "value");
  }
  if ((data && (data == values || data == input)) || (values && values == input)) {
    return fail(failure, FAILURE_USAGE, "a job's input and outputs need a buffer each");
  }
  if (data && values && data->on_gpu != values->on_gpu) {
    return fail(failure, FAILURE_USAGE, "both output buffers must be on the GPU, or neither");
  }
  return true;
}

// All the room from `place` on. A stream with no buffer has none.
static struct output output_at(const struct job *job, struct amount place) {
  const struct buffer *data = job->submission.output.data, *values = job->submission.output.values;
  uint32_t width = job->order.width;
  struct output output = {
      .mark_width = width,
      .byte_base = place.data_size,
      .on_device = buffer_is_on_gpu(data) || buffer_is_on_gpu(values),
  };
  if (data && place.data_size <= data->size) {
    output.bytes = data->memory + place.data_size;
    output.byte_room = data->size - place.data_size;
  }
  if (values && place.value_count <= values->size / width) {
    output.marks = values->memory + place.value_count * width;
    output.mark_room = values->size / width - place.value_count;
  }
  return output;
}

static bool output_holds(const struct output *output, uint64_t bytes, uint64_t marks) {
  return bytes <= output->byte_room && marks <= output->mark_room;
}

static void output_skip(struct output *output, const struct tally *tally) {
  if (tally->bytes > 0) output->bytes += tally->bytes;
  if (tally->marks > 0)
    output->marks = (uint8_t *)output->marks + tally->marks * output->mark_width;
  output->byte_room -= tally->bytes;
  output->mark_room -= tally->marks;
  output->byte_base += tally->bytes;
}

static bool copy_out(const struct job *job, struct lane *lane, bool on_device, void *to,
                     const void *from, size_t size, struct failure *failure) {
  if (size == 0) return true;
  if (!on_device) return memcpy(to, from, size);
  return lane ? lane_copy(lane, to, from, size, failure)
              : gpu_copy(job->gpu, to, from, size, failure);
}

// Copies output that was made in host memory.
static bool output_put(const struct job *job, struct lane *lane, const struct output *output,
                       const void *bytes, const void *values, const struct tally *tally,
                       struct failure *failure) {
  if (!output_holds(output, tally->bytes, tally->marks)) return fail_too_small(failure);
  return copy_out(job, lane, output->on_device, output->bytes, bytes, tally->bytes, failure) &&
         copy_out(job, lane, output->on_device, output->marks, values,
                  tally->marks * output->mark_width, failure);
}

bool place_scrap(const struct job *job, struct lane *lane, const struct scrap *scrap,
                 struct amount *place, struct failure *failure) {
  struct output output = output_at(job, *place);
  _Alignas(uint64_t) uint8_t values[sizeof scrap->marks];
  uint64_t base = job->wanted.program->mark_space == MARKS_IN_OUTPUT ? place->data_size : 0;
  if (!scrap_write_values(scrap, base, output.mark_width, values, failure) ||
      !output_put(job, lane, &output, scrap->bytes, values, &scrap->tally, failure)) {
    return false;
  }
  place->data_size += scrap->tally.bytes;
  place->value_count += scrap->tally.marks;
  return true;
}

static bool place_measure(struct stint *stint) {
  struct job *job = stint->job;
  struct task *task = stint->task;
  const struct memo *memo = memo_recall(job, task);
  struct tally tally = memo ? memo->tally : (struct tally){0};
  if (!memo && task_has_more_to_run(task) &&
      !(stint_load(stint) && lane_count(stint->lane, job->wanted.prepared, task->window.from,
                                        task->window.end, &task->plan, &tally, &task->failure))) {
    return false;
  }
  scheduler_lock(job->scheduler);
  task->amount =
      (struct amount){tally.bytes + task->lead.tally.bytes, tally.marks + task->lead.tally.marks};
  task->measured = true;
  if (job->sweep.place_at == task) sweep_pass_place(&job->sweep);
  job_review(job);
  scheduler_unlock(job->scheduler);
  return true;
}

// An engine need not advance in the last few KiB of a buffer, so those go by way of scratch memory.
static bool place_by_scratch(struct stint *stint, const struct output *output,
                             struct tally *tally) {
  struct task *task = stint->task;
  struct scratch *scratch = &stint->worker->scratch;
  struct output staged = scratch_output(scratch);
  staged.mark_width = output->mark_width;
  staged.byte_base = output->byte_base;
  if (!lane_emit(stint->lane, stint->job->wanted.prepared, task->window.from, task->window.end,
                 NULL, &staged, tally, &task->failure)) {
    return false;
  }
  if (task->measured && !output_holds(output, tally->bytes, tally->marks)) {
    return fail_input_changed(&task->failure);
  }
  return output_put(stint->job, stint->lane, output, scratch->bytes, scratch->marks, tally,
                    &task->failure);
}

static void place_window(struct stint *stint, struct output output) {
  struct task *task = stint->task;
  const struct memo *memo = memo_recall(stint->job, task);
  const struct plan *plan = memo ? memo->plan : task->plan;
  for (; task_has_more_to_run(task); plan = NULL) {
    struct tally tally;
    if (!lane_emit(stint->lane, stint->job->wanted.prepared, task->window.from, task->window.end,
                   plan, &output, &tally, &task->failure)) {
      return;
    }
    bool is_stuck = !tally.failed && tally.carry.position == task->window.from.position;
    if (is_stuck && !place_by_scratch(stint, &output, &tally)) return;
    task_note_run(task, &tally);
    output_skip(&output, &tally);
  }
}

static void place_write(struct stint *stint) {
  struct job *job = stint->job;
  struct task *task = stint->task;
  struct amount place = task->place;
  if (task->has_lead) {
    if (!place_scrap(job, stint->lane, &task->lead, &place, &task->failure)) return;
    yield_add(&task->yield, &task->lead.tally);
  }
  struct output output = output_at(job, place);
  if (!task->measured) {
    place_window(stint, output);
    return;
  }
  // The room behind this chunk's own is the next chunk's, which may be writing there now.
  uint64_t bytes = task->amount.data_size - task->lead.tally.bytes;
  uint64_t marks = task->amount.value_count - task->lead.tally.marks;
  if (!output_holds(&output, bytes, marks)) {
    fail_too_small(&task->failure);
    return;
  }
  output.byte_room = bytes;
  output.mark_room = marks;
  place_window(stint, output);
  const struct tally *written = &task->yield.tally;
  if (!task->failure.kind &&
      (written->bytes != task->amount.data_size || written->marks != task->amount.value_count)) {
    task->yield.tally.failed = false;
    fail_input_changed(&task->failure);
  }
}

enum task_state place_task(struct stint *stint) {
  struct task *task = stint->task;
  bool in_one_go = task_has_sole_use(task, &task->place_gate);
  if (!task->measured && !in_one_go && !place_measure(stint)) return TASK_DONE;
  if (!stint_await(stint, &task->place_gate)) return TASK_WAITING;
  if (stint_load(stint)) place_write(stint);
  return TASK_DONE;
}
