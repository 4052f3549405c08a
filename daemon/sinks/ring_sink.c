// Output as batches, each in a slot of the connection's ring.
#include "daemon/sinks/batcher.h"

// Each region starts on a cache line, and the values have a spare one at each end.
enum { LINE = 64, SLOT_OVERHEAD = 3 * LINE };

struct ring_sink {
  struct sink sink;
  struct batch_joiner joiner;
  struct batcher batcher;
};

// Gives each region its least room, and the rest in proportion to the wish. All are in bytes.
static struct output slot_divide(const struct slot *slot, struct amount least, struct amount wish,
                                 uint32_t width) {
  size_t usable = slot->size - SLOT_OVERHEAD, spare = usable - least.data_size - least.value_count;
  size_t data_room =
      least.data_size + spare * wish.data_size / larger(wish.data_size + wish.value_count, 1);
  return (struct output){
      .bytes = slot->memory,
      .byte_room = data_room,
      .marks = slot->memory + round_up(data_room, LINE) + LINE,
      .mark_room = (usable - data_room) / width,
      .mark_width = width,
  };
}

static enum progress ring_reserve(struct sink *sink, struct task *task, struct placement *placement,
                                  struct wish wish, struct output *room) {
  enum layout layout = sink_layout(sink, wish.stream);
  struct amount wanted = {
      smaller(wish.amount.data_size, SLOT_MAX_SIZE) * layout_has_data(layout),
      smaller(wish.amount.value_count, SLOT_MAX_SIZE) * sink->width * layout_has_values(layout)};
  struct amount least = {(size_t)OUTPUT_MIN_ROOM * layout_has_data(layout),
                         (size_t)OUTPUT_MIN_ROOM * sink->width * layout_has_values(layout)};
  if (wish.is_edge) least = wanted;
  size_t size = larger(wanted.data_size + wanted.value_count, least.data_size + least.value_count);
  placement->wish = wish;
  placement->slot = task_take_slot(task, size + SLOT_OVERHEAD, wish.is_edge);
  if (!placement->slot) return task_has_failed(task) ? PROGRESS_FAILED : PROGRESS_BLOCKED;
  *room = slot_divide(placement->slot, least, wanted, sink->width);
  placement->slot->batch.values = room->marks;
  return PROGRESS_DONE;
}

static bool ring_commit(struct sink *sink, struct task *task, struct placement *placement,
                        const struct output *room, const struct tally *written) {
  (void)task;
  struct batch *batch = &placement->slot->batch;
  *batch = (struct batch){
      .stream = placement->wish.stream,
      .data = room->bytes,
      .data_size = written->bytes,
      .values = room->marks,
      .value_count = written->marks,
      .is_closing = placement->wish.is_closing,
      .position = written->carry.position,
      .record_start = written->last_start,
  };
  batch_shape(batch, &CONTAINER_OF(sink, struct ring_sink, sink)->batcher);
  return true;
}

static size_t ring_join(struct batch_joiner *joiner, struct batch *batch) {
  struct ring_sink *ring = CONTAINER_OF(joiner, struct ring_sink, joiner);
  if (batch->stream == STREAM_RESULT) {
    batch_join(batch, &ring->batcher);
    ring->sink.given.data_size += batch->data_size;
    ring->sink.given.value_count += batch->value_count;
  }
  return batch->data_size + batch->value_count * ring->sink.width;
}

struct sink *ring_sink_create(enum layout layout, uint32_t width, uint64_t part_size,
                              struct failure *failure) {
  static const struct sink_type type = {.reserve = ring_reserve, .commit = ring_commit};
  struct ring_sink *ring = allocate(sizeof *ring, failure);
  if (!ring) return NULL;
  ring->sink = (struct sink){&type, layout, width, .joiner = &ring->joiner};
  ring->joiner.join = ring_join;
  ring->batcher = (struct batcher){&ring->sink, part_size, .record_start = NO_POSITION};
  return &ring->sink;
}
