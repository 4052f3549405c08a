// A sweep: one pass over a job's input, with each chunk as a task.
//
// Chunks are claimed in order and then run in parallel. Three things go from each task to the next:
// the cursor, which has the carry; in a sweep into buffers, the place for its output, or in a
// check the open record, by the same gate; and last the
// right to deliver. A task that lacks one of them, or a slot, parks and frees its worker. So does
// one whose chunk is on its way to the GPU.
// The scheduler's lock guards all of a sweep.
#pragma once

#include "daemon/jobs/job.h"
#include "daemon/jobs/range.h"
#include "daemon/jobs/yield.h"

enum sweep_mode { SWEEP_SUMMARY, SWEEP_COUNT, SWEEP_BATCHES, SWEEP_BUFFERS, SWEEP_CHECKS };

struct task;
TAILQ_HEAD(task_list, task);

struct sweep {
  // Fixed while it runs.
  enum sweep_mode mode;
  uint64_t begin;  // bytes before it are read past, where the source cannot seek
  uint64_t limit;  // where it is expected to end; a summary ends exactly there
  size_t chunk_size;
  size_t piece_size;  // 0 if the source has its bytes in place
  size_t notes_size;  // 0 but in a check
  size_t page_size;   // for each task: those two
  bool on_device;
  size_t most_running;

  uint64_t claimed;  // the position of the next claim
  uint64_t claims;
  bool exhausted;  // there is nothing more to claim
  bool halted;     // by a failure or a stop: whatever is in flight is dropped
  struct task_list tasks, spare_tasks;
  size_t task_count, running, uploading, ready, cramped;
  size_t with_pages, without_slot;

  struct cursor cursor;
  struct task *cursor_at;  // the first task that has not passed the cursor on
  struct amount placed;
  struct task *place_at;

  _Atomic uint64_t expected_bytes, expected_marks;  // of a chunk; read without the lock
  size_t slot_size;                                 // the last that was taken
  uint64_t openings;                                // how often ring space may have come free

  // Of the tasks that have retired.
  struct yield total;
  struct summary summary;
  struct failure failure;
};

void sweep_init(struct sweep *sweep);
void sweep_destroy(struct job *job);

static inline bool sweep_has_batches(const struct sweep *sweep) {
  return sweep->mode == SWEEP_BATCHES || sweep->mode == SWEEP_CHECKS;
}

// For a stage, which then returns STEP_SWEEP. A source that cannot seek must be at its beginning.
void sweep_begin(struct job *job, enum sweep_mode mode, struct cursor cursor, uint64_t limit);

// The rest are called with the lock held.
bool sweep_can_run(const struct job *job);

// One turn: goes on with a parked task, or claims a chunk and starts on it.
void sweep_take_turn(struct job *job, struct worker *worker);

// If nothing is left to do or to wait for, drops any tasks that a halt left, and returns true.
bool sweep_end_if_over(struct job *job);

// Hand the cursor or the place on, as far as the tasks are ready for it.
void sweep_pass_cursor(struct job *job);
void sweep_pass_place(struct sweep *sweep);

// The task has its summary or its exit, which may be all that it or the next one waits for.
void sweep_note_summary(struct job *job, struct task *task);

// Delivers what is next in order, and retires the tasks that are done.
void sweep_retire(struct job *job);

// Lets the first task that is parked for a slot try again.
void sweep_note_opening(struct job *job);
