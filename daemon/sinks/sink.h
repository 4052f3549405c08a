// A sink is where an operator's output goes: batches in the ring, or a client's buffers on the host
// or the GPU. A task reserves room, has an engine write there, and commits what was written.
#pragma once

#include "daemon/devices/buffer.h"
#include "daemon/pass/pass.h"

// What an output consists of, and what its values mean.
enum layout {
  LAYOUT_NONE,     // the result comes with the job's end
  LAYOUT_DATA,     // bytes
  LAYOUT_VALUES,   // numbers
  LAYOUT_BOTH,     // a byte for each number
  LAYOUT_SPANS,    // pairs of positions
  LAYOUT_OFFSETS,  // starts, and last where the next record starts or the input ends
  LAYOUT_PARTS,    // likewise, but only the first start in each part
  LAYOUT_RECORDS,  // bytes, and offsets into them from 0, as in Arrow
  LAYOUT_PLACED,   // records' bytes, and pairs of a start in the input and an end in those bytes
};

static inline bool layout_has_records(enum layout layout) {
  return layout == LAYOUT_RECORDS || layout == LAYOUT_PLACED;
}

static inline bool layout_has_data(enum layout layout) {
  return layout == LAYOUT_DATA || layout == LAYOUT_BOTH || layout_has_records(layout);
}

static inline bool layout_has_values(enum layout layout) {
  return layout > LAYOUT_DATA;
}

static inline bool layout_has_closing_offset(enum layout layout) {
  return layout == LAYOUT_OFFSETS || layout == LAYOUT_PARTS;
}

enum stream { STREAM_RESULT, STREAM_FAULTS, STREAM_REJECTS, STREAM_DETAILS };

struct amount {
  uint64_t data_size, value_count;
};

// What a task asks room for.
struct wish {
  struct amount amount;  // a guess; the room may be less, but is enough for an emit to advance
  enum stream stream;
  bool is_edge;     // one rule's output, exactly, which is written on the host. It never blocks
  bool is_closing;  // the closing offset
};

// A task's own state in a sink: the first member of task->state.
struct placement {
  struct wish wish;  // the last
  struct slot *slot;
  struct amount at, declared, written;  // in buffers: where its output begins, and its size
  bool is_declared;
  bool is_staged;  // the room is scratch memory, which the commit copies out
  bool is_stuck;   // the last emit wrote nothing, so the next is staged
};

struct sink;

struct sink_type {
  // Only where the tasks behind must know how much this one writes: declares that, if `amount` is
  // not NULL, and waits for the task's place. It is called again if it is blocked.
  enum progress (*begin)(struct sink *sink, struct task *task, struct placement *placement,
                         const struct amount *amount);
  enum progress (*reserve)(struct sink *sink, struct task *task, struct placement *placement,
                           struct wish wish, struct output *room);
  bool (*commit)(struct sink *sink, struct task *task, struct placement *placement,
                 const struct output *room, const struct tally *written);
  bool (*end)(struct sink *sink, struct task *task, struct placement *placement);  // as `begin`
};

// The first member of each sink's own struct, which is one block for free().
struct sink {
  const struct sink_type *type;
  enum layout layout;
  uint32_t width;               // of a value, in bytes
  struct batch_joiner *joiner;  // NULL unless it makes batches
  struct amount given;          // if it does: to the client, in all
};

struct sink *ring_sink_create(enum layout layout, uint32_t width, uint64_t part_size,
                              struct failure *failure);

// Either buffer may be NULL, and then has no room.
struct sink *buffer_sink_create(enum layout layout, uint32_t width, struct buffer *data,
                                struct buffer *values, struct failure *failure);

// For a task that knows its place in the data buffer without asking: all the room from there on.
struct output buffer_sink_room_at(struct sink *sink, uint64_t offset);
bool fail_too_small(struct failure *failure);

// The layout of one of a sink's streams.
enum layout sink_layout(const struct sink *sink, enum stream stream);

static inline void value_set(void *values, uint32_t width, size_t index, uint64_t value) {
  if (width == 4) {
    ((uint32_t *)values)[index] = (uint32_t)value;
  } else {
    ((uint64_t *)values)[index] = value;
  }
}

bool fail_too_wide(uint64_t value, struct failure *failure);

static inline bool value_fits(uint64_t value, uint32_t width, struct failure *failure) {
  return width == 8 || value <= INT32_MAX || fail_too_wide(value, failure);
}
