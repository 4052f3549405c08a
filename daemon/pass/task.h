// A task: one chunk on its way through a pass, as an operator sees it.
//
// The end of the input is a task too, with an empty chunk. It runs alone, once all the others have
// retired and the source has vouched for their bytes.
#pragma once

#include "daemon/devices/devices.h"
#include "daemon/memory/share.h"

// What a program has still to run over.
struct span {
  struct carry from;
  uint64_t end;
};

// What closes the last record, in the task for the end.
enum closing {
  CLOSING_NONE,       // the range has no record, or more input follows in another job
  CLOSING_INPUT_END,  // the program's rule for the end of the input
  CLOSING_EDGE,       // nothing more: the range ends at the span's position, after whole records
  CLOSING_EDGE_MARK,  // likewise, but the main program marks that end only at the edge's byte
};

struct task {
  uint64_t number;  // in its pass
  struct chunk chunk;
  uint64_t begin, end;       // the part of the chunk that is the pass's
  const uint8_t *host_data;  // the chunk's, or NULL if that is only on a GPU
  bool is_last;              // no chunk follows, so nothing waits for what this one passes on
  bool is_end;
  uint64_t likely_size;       // of all the input if it is compressed, or else 0
  const struct tally *total;  // for the end: of all the tasks before it

  uint8_t *notes;  // memory for lists, of about the chunk's size
  size_t notes_size;
  struct scratch *scratch;  // until `run` returns
  void *state;

  // From task_find_span.
  struct span span;
  bool opens_range;  // the span begins at a range's first edge
  enum closing closing;

  // What the operator has made of it. `tally.last_start` is the record that an error names.
  struct tally tally;
  struct failure failure;
  bool blames_record;  // the failure is that record's
};

// Waits for the carry, passes it on, and sets the span: the part of the chunk in the range.
// `exit` is the carry at the chunk's end if that is known already, or NULL.
enum progress task_find_span(struct task *task, const struct carry *exit);

// Whether the program's first mark at the span's first byte ends the record before the range.
bool task_edge_closes(struct task *task, const struct program *program, bool *closes);

// A copy on the host of the byte at `position`, with its margins, for the scalar interpreter.
bool task_peek(struct task *task, uint64_t position, struct chunk *near);

// The engine's calls, on the task's chunk. They return false with the task's failure set.
bool task_summarize(struct task *task, const struct runnable *runnable, uint64_t begin,
                    uint64_t end, struct summary *summary);
bool task_count(struct task *task, const struct runnable *runnable, struct span span,
                struct plan **plan, struct tally *tally);
bool task_emit(struct task *task, const struct runnable *runnable, struct span span,
               const struct plan *plan, const struct output *output, struct tally *tally);
bool task_convert(struct task *task, const struct prepared_schema *schema,
                  struct conversion *conversion);
bool task_pack(struct task *task, const struct prepared_schema *schema,
               const struct conversion *conversion, const struct body *body);

// As task_emit to host memory, but on the worker's own core if the span is short.
bool task_emit_nearby(struct task *task, const struct runnable *runnable, struct span span,
                      const struct output *output, struct tally *tally);

// Whether `size` bytes are run on the worker's core before a GPU would have begun.
bool task_is_short(const struct task *task, uint64_t size);

// Gives the lane back early. The next call of the engine loads the chunk again.
void task_unload(struct task *task);

// Copies between any two of host and device memory; and from the chunk, wherever it is.
bool task_copy(struct task *task, void *to, const void *from, size_t size);
bool task_read(struct task *task, uint64_t position, size_t size, uint8_t *to);

// The line, from 1, of a position in the chunk. The task must have its turn in RELAY_OPERATOR.
uint64_t task_line_at(struct task *task, uint64_t position);

// A slot with an empty batch, which is delivered in its turn once the task takes another or `run`
// returns. NULL if the task is blocked or has failed.
struct slot *task_take_slot(struct task *task, size_t size, bool is_tiny);

// As charge_try, but only the oldest task may use up the memory that it needs to go on. False if
// the task is blocked.
bool task_charge(struct task *task, struct charge *charge, uint64_t amount);

// Adds the tally of what came next.
void tally_add(struct tally *tally, const struct tally *next);

static inline bool task_has_failed(const struct task *task) {
  return task->failure.kind != FAILURE_NONE || task->tally.failed;
}

static inline bool task_has_more_to_run(const struct task *task) {
  return !task_has_failed(task) && task->span.from.position < task->span.end;
}

// Notes that the span has been run up to where `tally` stopped.
static inline void task_note_run(struct task *task, const struct tally *tally) {
  tally_add(&task->tally, tally);
  task->span.from = tally->carry;
}
