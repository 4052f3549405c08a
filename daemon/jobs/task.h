// A task: one chunk's way through a sweep. It is filled, gets its window when the cursor reaches
// it, and has that window counted or written.
#pragma once

#include "daemon/jobs/sweep.h"

enum task_state {
  TASK_DONE,
  TASK_RUNNING,
  TASK_WAITING,    // parked at a gate
  TASK_CRAMPED,    // parked for a slot
  TASK_UPLOADING,  // parked with its lane, so that its worker need not wait for the link
  TASK_READY,      // parked, and can go on
};

// The lock guards what the sweep reads. A gate's opening hands the fields under it to the task.
struct task {
  TAILQ_ENTRY(task) link;
  enum task_state state;
  uint64_t number;       // in its sweep
  atomic_bool followed;  // a later chunk has been claimed
  atomic_bool *awaited;
  bool wants_slot;

  struct pages *pages;
  struct piece piece;
  struct chunk chunk;   // the piece's, at the job's positions
  uint64_t begin, end;  // the part of the chunk that is the sweep's
  bool is_last, filled;
  bool is_cut_short;  // by `fault`, which counts once the bytes before it have run

  struct sized_lane gpu_lane;  // while it is TASK_UPLOADING
  bool was_parked_for_upload;

  bool summarized;
  bool has_exit;  // of a nested program, which has no summaries: the carry at the chunk's end
  struct carry exit;
  atomic_bool cursor_gate;
  bool has_window;
  bool is_early;         // it got its window before the cursor came
  struct window window;  // what is still to run
  bool has_lead;
  bool ends_range;
  struct scrap lead;  // output that goes in front of the window's

  bool measured;
  struct amount amount;
  struct plan *plan;
  atomic_bool place_gate;
  struct amount place;

  struct round round;
  struct yield yield;
  struct failure failure, fault;
  struct summary summary;  // last, as it is large and needs no clearing
};

// One worker's time on a task, up to its end or a park.
struct stint {
  struct job *job;
  struct task *task;
  struct worker *worker;
  struct lane *lane;  // once the chunk is loaded
  struct sized_lane gpu_lane;
  struct slot *filled;  // a batch that is not yet on the task's list
  uint64_t openings;    // the sweep's, when no slot was to be had
};

// All of these run on a worker, without the lock.

// Makes `task` that of the source's next chunk, in `pages` or, if that is NULL, in new ones.
enum progress task_claim(struct job *job, struct task *task, struct pages *pages, size_t most);

// Runs the task as far as it can go, and returns the state that it is left in.
enum task_state task_advance(struct stint *stint);

// Puts the chunk on a lane, unless it is there.
bool stint_load(struct stint *stint);

// Gives the lane back early.
void stint_unload(struct stint *stint);

// Whether a run of `size` bytes is over on the worker's core before a GPU would have begun it.
bool stint_is_short(const struct stint *stint, uint64_t size);

// lane_emit on the job's engine, or on the CPU if the run is short. It may stop before `end`.
bool stint_emit(struct stint *stint, const struct runnable *runnable, struct carry from,
                uint64_t end, const struct output *output, struct tally *tally);

// Waits a little for a gate, and returns false if the task should park.
bool stint_await(struct stint *stint, atomic_bool *gate);

// Whether nothing is gained by passing on what is behind `gate` before the task has run.
bool task_has_sole_use(const struct task *task, const atomic_bool *gate);

// Frees what the task has made for its chunk.
void task_clear(struct job *job, struct task *task);

static inline bool task_has_failed(const struct task *task) {
  return task->failure.kind != FAILURE_NONE || task->yield.tally.failed;
}

static inline bool task_has_more_to_run(const struct task *task) {
  return !task_has_failed(task) && task->window.from.position < task->window.end;
}

// Notes that the window has been run up to where `tally` stopped.
static inline void task_note_run(struct task *task, const struct tally *tally) {
  yield_add(&task->yield, tally);
  task->window.from = tally->carry;
}
