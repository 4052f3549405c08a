// Output into a client's buffers. Each chunk is counted, learns its place from the chunks before
// it by a relay, and is then written there.
#include <string.h>

#include "daemon/pass/relay.h"
#include "daemon/sinks/sink.h"

struct buffer_sink {
  struct sink sink;
  struct buffer *data, *values;
};

static struct buffer_sink *buffers_of(struct sink *sink) {
  return CONTAINER_OF(sink, struct buffer_sink, sink);
}

static struct amount amount_sum(struct amount a, struct amount b) {
  return (struct amount){a.data_size + b.data_size, a.value_count + b.value_count};
}

bool fail_too_small(struct failure *failure) {
  return fail(failure, FAILURE_LIMIT, "the output does not fit in its buffers");
}

// All the room from `at` on. Arrow's offsets begin with a 0, which is no chunk's.
static struct output room_at(const struct buffer_sink *buffers, struct amount at) {
  const struct buffer *data = buffers->data, *values = buffers->values;
  uint32_t width = buffers->sink.width;
  at.value_count += buffers->sink.layout == LAYOUT_RECORDS;
  struct output room = {
      .mark_width = width,
      .byte_base = at.data_size,
      .on_device = buffer_is_on_gpu(data) || buffer_is_on_gpu(values),
  };
  if (data && at.data_size <= data->size) {
    room.bytes = data->memory + at.data_size;
    room.byte_room = data->size - at.data_size;
  }
  if (values && at.value_count <= values->size / width) {
    room.marks = values->memory + at.value_count * width;
    room.mark_room = values->size / width - at.value_count;
  }
  return room;
}

struct output buffer_sink_room_at(struct sink *sink, uint64_t offset) {
  return room_at(buffers_of(sink), (struct amount){.data_size = offset});
}

// The room behind a task's own is the next one's, which may be writing there now.
static struct output room_left(const struct buffer_sink *buffers,
                               const struct placement *placement) {
  struct output room = room_at(buffers, amount_sum(placement->at, placement->written));
  if (!placement->is_declared) return room;
  struct amount declared = placement->declared, written = placement->written;
  room.byte_room = smaller(room.byte_room, declared.data_size - written.data_size);
  room.mark_room = smaller(room.mark_room, declared.value_count - written.value_count);
  return room;
}

static bool transfer_by_amount(const struct task *task, const void *in, void *out) {
  const struct placement *placement = task->state;
  *(struct amount *)out = amount_sum(*(const struct amount *)in, placement->declared);
  return true;
}

static enum progress buffer_begin(struct sink *sink, struct task *task, struct placement *placement,
                                  const struct amount *amount) {
  if (amount && !placement->is_declared) {
    placement->declared = *amount;
    placement->is_declared = true;
    relay_offer(task, RELAY_OPERATOR, transfer_by_amount);
  }
  const struct amount *at = relay_await(task, RELAY_OPERATOR);
  if (!at) return PROGRESS_BLOCKED;
  placement->at = *at;
  struct output room = room_at(buffers_of(sink), *at);
  bool fits = placement->declared.data_size <= room.byte_room &&
              placement->declared.value_count <= room.mark_room;
  return fits || fail_too_small(&task->failure) ? PROGRESS_DONE : PROGRESS_FAILED;
}

// An engine need not advance in the last few KiB of a buffer, so those go by way of scratch memory.
static enum progress buffer_reserve(struct sink *sink, struct task *task,
                                    struct placement *placement, struct wish wish,
                                    struct output *room) {
  *room = room_left(buffers_of(sink), placement);
  placement->is_staged = wish.is_edge || placement->is_stuck;
  if (!placement->is_staged) return PROGRESS_DONE;
  uint64_t base = room->byte_base;
  *room = scratch_output(task->scratch);
  room->mark_width = sink->width;
  room->byte_base = base;
  return PROGRESS_DONE;
}

static bool copy_out(struct task *task, const struct output *room, void *to, const void *from,
                     size_t size) {
  if (room->on_device) return task_copy(task, to, from, size);
  if (size > 0) memcpy(to, from, size);
  return true;
}

static bool copy_staged(struct sink *sink, struct task *task, const struct placement *placement,
                        const struct output *staged, const struct tally *written) {
  struct output room = room_left(buffers_of(sink), placement);
  if (written->bytes > room.byte_room || written->marks > room.mark_room) {
    return placement->is_declared ? fail_input_changed(&task->failure)
                                  : fail_too_small(&task->failure);
  }
  return copy_out(task, &room, room.bytes, staged->bytes, written->bytes) &&
         copy_out(task, &room, room.marks, staged->marks, written->marks * sink->width);
}

static bool buffer_commit(struct sink *sink, struct task *task, struct placement *placement,
                          const struct output *room, const struct tally *written) {
  if (placement->is_staged && !copy_staged(sink, task, placement, room, written)) return false;
  placement->is_stuck = !placement->is_staged && written->bytes + written->marks == 0;
  placement->written =
      amount_sum(placement->written, (struct amount){written->bytes, written->marks});
  return true;
}

static bool buffer_end(struct sink *sink, struct task *task, struct placement *placement) {
  (void)sink;
  if (!placement->is_declared) {
    struct amount next = amount_sum(placement->at, placement->written);
    relay_pass(task, RELAY_OPERATOR, &next, sizeof next);
    return true;
  }
  if (memcmp(&placement->written, &placement->declared, sizeof(struct amount)) == 0) return true;
  task->tally.failed = false;
  return fail_input_changed(&task->failure);
}

static bool buffer_write_zero(struct buffer *values, uint32_t width, struct failure *failure) {
  static const uint64_t zero;
  if (!values || values->size < width) return fail_too_small(failure);
  if (values->on_gpu) return gpu_copy(values->gpu, values->memory, &zero, width, failure);
  memset(values->memory, 0, width);
  return true;
}

struct sink *buffer_sink_create(enum layout layout, uint32_t width, struct buffer *data,
                                struct buffer *values, struct failure *failure) {
  static const struct sink_type type = {buffer_begin, buffer_reserve, buffer_commit, buffer_end};
  if (layout == LAYOUT_RECORDS && !buffer_write_zero(values, width, failure)) return NULL;
  struct buffer_sink *buffers = allocate(sizeof *buffers, failure);
  if (!buffers) return NULL;
  *buffers = (struct buffer_sink){{&type, layout, .width = width}, data, values};
  return &buffers->sink;
}
