// The inside of a pass and of its tasks.
//
// A worker's turn claims a chunk as a new task, or takes up a task that is ready, and runs it until
// it is done or blocked. A blocked task keeps its pages but gives up its worker and its lane, and
// is made ready when what it awaits has come. Only one that is uploading keeps a lane, parked.
//
// The lock guards a pass's changing members, and each task's state, links and legs. The rest of a
// task belongs to the worker that runs it, and to whoever holds the lock while none does.
#pragma once

#include "daemon/pass/pass.h"
#include "daemon/pass/relay.h"
#include "daemon/workers/lock.h"

enum task_state {
  TASK_DONE,  // waits to retire
  TASK_RUNNING,
  TASK_READY,
  TASK_UPLOADING,  // can go on, but its worker does better to read another chunk first
  TASK_AWAITS_RELAY,
  TASK_AWAITS_SLOT,
  TASK_AWAITS_MEMORY,
  TASK_STATES,
};

// Where the carry stands in the pass's range. range.c says what the edges are.
enum range_phase {
  RANGE_BEFORE,  // the carry is on its way to the range's offset, or from there to the first edge
  RANGE_INSIDE,
  RANGE_ENDED,  // at the last edge, where the carry stays
  RANGE_EMPTY,  // no record starts in the range, or an error came first
};

// The value of RELAY_CARRY.
struct cursor {
  struct carry carry;
  enum range_phase phase;
  bool closes;  // with RANGE_ENDED: the last record's end is marked only by the edge's byte
};

union relay_value {
  struct cursor cursor;
  uint64_t lines;  // line ends, from the input's start
  uint8_t bytes[RELAY_VALUE_SIZE];
};

// One task's part in a relay. Setting `has_in` hands `in` to the task's worker.
struct leg {
  union relay_value in, out;
  atomic_bool has_in;
  bool has_out;
  relay_transfer *transfer;
};

// A position, and the number of line ends in front of it. A chunk is gone when it retires, so each
// task leaves one for the position that an error would name.
struct landmark {
  uint64_t position, lines;
};

enum task_step { STEP_FILL, STEP_SUMMARIZE, STEP_AWAIT_CARRY, STEP_OPERATE, STEP_RELEASED };

struct queued_task {
  struct task task;
  struct pass *pass;
  TAILQ_ENTRY(queued_task) link;
  enum task_state state;
  enum task_step step;
  enum task_state blocked_in;  // the state that a blocked run leaves it in
  enum relay awaited;

  struct pages *pages;
  struct claim claim;
  struct failure cut_by;  // what cut the chunk short; it counts once the bytes in front have run
  bool is_final;          // the range ends in it

  struct workspace *workspace;
  struct lane *lane;  // once the chunk is loaded
  struct sized_lane gpu_lane;
  struct parking parking;
  bool is_parked;

  struct slot *filling;
  struct slot_list slots;  // filled, and waiting for those of earlier chunks

  uint64_t line_ends;                      // in the chunk
  struct landmark landmark, last_counted;  // their lines count from the chunk's start

  struct leg legs[RELAYS];
  struct summary summary;  // last, as it is large and needs no clearing. The state follows
};

TAILQ_HEAD(task_list, queued_task);

struct pass {
  struct work work;
  struct pass_context *context;
  atomic_bool is_running;
  atomic_bool has_entered_range;

  // Fixed while it runs.
  struct pass_setup setup;
  size_t chunk_size, offloaded_chunk_size, most_running;
  bool is_fetched;                // a chunk on the device is wanted on the host too
  size_t claim_size, notes_size;  // each task's pages hold these two

  uint64_t claimed, claims;  // the position and the number of the next claim
  uint64_t retired_up_to;
  bool is_claiming;  // a worker is in a call on the source, or drops tasks; no other may
  bool is_blocked;   // the source lacks input or memory, until a wake
  bool lacks_spare;  // there was no spare memory for a claim, until a task is done
  bool is_draining;  // the source needs all its chunks back before the next claim
  bool is_exhausted, has_ended;  // all chunks have been claimed; so has the end
  bool is_halted;                // the tasks that are left will be dropped
  bool is_small;                 // the whole input is one small chunk
  uint64_t wakes;                // how often something has come that a task or the source may lack

  struct task_list tasks, spare_tasks;
  struct charge task_charge;
  struct pages *kept_pages;  // for the next claim, or NULL
  size_t task_count, with_pages, counts[TASK_STATES];
  union relay_value carried[RELAYS];  // out of the last task that has retired
  struct landmark landmark;
  struct pass_result result;
};

static inline struct queued_task *queued_of(const struct task *task) {
  return CONTAINER_OF(task, struct queued_task, task);
}

static inline struct workers *pass_workers(const struct pass *pass) {
  return pass->context->group->workers;
}

// pass.c, all with the lock held. pass_review tells the workers whether the pass wants a turn. It
// is due after each change that bears on that, before the lock is dropped.
void pass_review(struct pass *pass);
void task_set_state(struct queued_task *queued, enum task_state state);
void pass_ready_first(struct pass *pass, enum task_state state);
void pass_retire(struct pass *pass);

// claim.c, likewise. pass_claim drops the lock meanwhile, and may have no task to give.
void pass_choose_sizes(struct pass *pass);
bool pass_can_claim(const struct pass *pass);
struct queued_task *pass_claim(struct pass *pass);
void task_give_up_pages(struct queued_task *queued);
void task_hand_on_pages(struct queued_task *queued);
void pass_give_up_kept_pages(struct pass *pass);

// task.c, without the lock. The first runs the task as far as it goes, and gives its next state.
enum task_state task_advance(struct queued_task *queued, size_t worker);
void task_release(struct queued_task *queued);
void task_take_chunk(struct queued_task *queued);
bool task_load(struct queued_task *queued);
bool task_park_for_upload(struct queued_task *queued);

// relay.c, with the lock held.
void relay_link(struct queued_task *queued);
void relay_pass_locked(struct queued_task *queued, enum relay relay, const void *value,
                       size_t size);

// slots.c, likewise.
void task_keep_filled(struct queued_task *queued);
void task_deliver(struct queued_task *queued);
void task_discard_slots(struct queued_task *queued);

// lines.c, without the lock: after the fill, and after the last run.
void task_count_lines(struct queued_task *queued);
void task_set_landmark(struct queued_task *queued);

// The position that an error names, which may be NO_POSITION.
uint64_t tally_blamed(const struct tally *tally, const struct runnable *main);

// range.c. Moves the cursor over a chunk that may hold an edge, and sets the task's span.
bool range_cross(struct task *task, struct cursor *cursor);
bool range_vet(struct task *task, struct span span, struct tally *tally);

static inline bool range_is_over(const struct cursor *cursor) {
  return cursor->phase >= RANGE_ENDED;
}
