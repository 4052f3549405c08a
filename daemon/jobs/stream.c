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

// In bytes.
struct wish {
  uint64_t data, values;
};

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

static void slot_set_batch(struct slot *slot, const struct job *job, uint8_t *values,
                           const struct tally *tally) {
  slot->batch = (struct batch){
      .data = slot->memory,
      .data_size = tally->bytes,
      .values = values,
      .value_count = tally->marks,
      .position = tally->carry.position,
      .record_start = tally->last_start,
  };
  batch_shape(&slot->batch, &job->batcher);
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
  slot_set_batch(slot, job, values, &scrap->tally);
  return slot;
}

static void stream_fill(struct stint *stint, struct slot *slot, struct wish wish) {
  struct job *job = stint->job;
  struct task *task = stint->task;
  struct output output = slot_output(slot, wish, job->order.width);
  struct tally tally;
  stint->filled = slot;
  slot->batch = (struct batch){.values = output.marks};
  if (stint_load(stint) && lane_emit(stint->lane, job->wanted.prepared, task->window.from,
                                     task->window.end, NULL, &output, &tally, &task->failure)) {
    slot_set_batch(slot, job, output.marks, &tally);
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
  bool goes_inline = task->number == 0 && task->is_last && task->chunk.size <= INLINE_MAX_INPUT;
  while (task_has_more_to_run(task)) {
    struct wish wish = task_wish(stint->job, task);
    struct slot *slot = share_take(stint, wish.data + wish.values + SLOT_OVERHEAD, goes_inline);
    if (!slot) return task_has_failed(task) ? TASK_DONE : TASK_CRAMPED;
    stream_fill(stint, slot, wish);
  }
  return TASK_DONE;
}
