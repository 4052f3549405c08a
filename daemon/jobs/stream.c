#include "daemon/jobs/stream.h"

#include <string.h>

#include "daemon/jobs/share.h"
#include "daemon/jobs/state.h"

// The output of a whole input this small goes over the socket, and needs no ring.
#define INLINE_MAX_INPUT (16 * KIB)

// Each stream starts on a cache line, and the values have a spare one at each end.
enum { LINE = 64, SLOT_OVERHEAD = 3 * LINE };

// With less room than this left, the CPU engine writes by way of a copy.
enum { HEADROOM = 2 * OUTPUT_MIN_ROOM + LINE };

static uint64_t stream_wish(uint64_t expected, uint64_t so_far, uint64_t worst) {
  uint64_t likely = larger(expected + expected / 16, so_far * 2);
  return smaller(smaller(likely, worst), SLOT_MAX_SIZE) + HEADROOM;
}

static struct wish task_wish(const struct job *job, const struct task *task) {
  const struct program *program = job->wanted.program;
  const struct tally *so_far = &task->yield.tally;
  uint64_t size = task->window.end - task->window.from.position;
  struct wish wish = {0};
  if (result_has_data(job->order.result)) {
    wish.data = stream_wish(job->sweep.expected_bytes, so_far->bytes, size * program->most_bytes);
  }
  if (result_has_values(job->order.result)) {
    wish.values = job->order.width *
                  stream_wish(job->sweep.expected_marks, so_far->marks, size * program->most_marks);
  }
  return wish;
}

// Gives each stream that there is its least room, and the rest in proportion to the wish.
static struct output slot_output(const struct slot *slot, struct wish wish, uint32_t width) {
  size_t least_data = wish.data ? OUTPUT_MIN_ROOM : 0;
  size_t least_values = wish.values ? OUTPUT_MIN_ROOM * width : 0;
  size_t usable = slot->size - SLOT_OVERHEAD, spare = usable - least_data - least_values;
  size_t data_room = least_data + spare * wish.data / larger(wish.data + wish.values, 1);
  return (struct output){
      .bytes = slot->memory,
      .byte_room = data_room,
      .marks = slot->memory + round_up(data_room, LINE) + LINE,
      .mark_room = (usable - data_room) / width,
      .mark_width = width,
  };
}

void slot_set_batch(struct slot *slot, const struct batcher *batcher, uint8_t *values,
                    const struct tally *tally) {
  slot->batch = (struct batch){
      .data = slot->memory,
      .data_size = tally->bytes,
      .values = values,
      .value_count = tally->marks,
      .position = tally->carry.position,
      .record_start = tally->last_start,
  };
  batch_shape(&slot->batch, batcher);
}

struct slot *stream_scrap(const struct job *job, const struct scrap *scrap,
                          struct failure *failure) {
  struct slot *slot = slot_create_inline(sizeof scrap->marks + SLOT_OVERHEAD);
  if (!slot) {
    fail_memory(failure);
    return NULL;
  }
  uint8_t *values = slot->memory + LINE;
  if (!scrap_write_values(scrap, 0, job->order.width, values, failure)) {
    slot_free(slot, 0);
    return NULL;
  }
  memcpy(slot->memory, scrap->bytes, scrap->tally.bytes);
  slot_set_batch(slot, &job->batcher, values, &scrap->tally);
  return slot;
}

bool stream_open_batch(struct stint *stint, struct wish wish, struct output *output) {
  const struct task *task = stint->task;
  bool goes_inline = task->number == 0 && task->is_last && task->chunk.size <= INLINE_MAX_INPUT;
  struct slot *slot = share_take(stint, wish.data + wish.values + SLOT_OVERHEAD, goes_inline);
  if (!slot) return false;
  *output = slot_output(slot, wish, stint->job->order.width);
  slot->batch = (struct batch){.values = output->marks};
  stint->filled = slot;
  return true;
}

static void stream_fill(struct stint *stint, const struct output *output) {
  struct job *job = stint->job;
  struct task *task = stint->task;
  struct tally tally;
  if (stint_load(stint) && lane_emit(stint->lane, job->wanted.prepared, task->window.from,
                                     task->window.end, NULL, output, &tally, &task->failure)) {
    slot_set_batch(stint->filled, &job->batcher, output->marks, &tally);
    task_note_run(task, &tally);
  }
}

enum task_state stream_task(struct stint *stint) {
  struct task *task = stint->task;
  if (task->has_lead) {
    task->has_lead = false;
    stint->filled = stream_scrap(stint->job, &task->lead, &task->failure);
    if (stint->filled) yield_add(&task->yield, &task->lead.tally);
  }
  while (task_has_more_to_run(task)) {
    struct output output;
    if (!stream_open_batch(stint, task_wish(stint->job, task), &output)) {
      return task_has_failed(task) ? TASK_DONE : TASK_CRAMPED;
    }
    stream_fill(stint, &output);
  }
  return TASK_DONE;
}
