#include "daemon/jobs/task.h"

#include <sched.h>
#include <string.h>

#include "daemon/jobs/check/check.h"
#include "daemon/jobs/memo.h"
#include "daemon/jobs/place.h"
#include "daemon/jobs/state.h"
#include "daemon/jobs/stream.h"

// The chunk in front is seldom more than one read behind, and a park costs this chunk its place in
// the cache or on the GPU. So a task waits about as long as a slow read of its own size takes.
#define PATIENCE_PER_KIB (MICROSECOND / 2)
#define MOST_PATIENCE (2 * MILLISECOND)

#define SHORT_RUN (16 * KIB)

void task_clear(struct job *job, struct task *task) {
  held_release(&job->checking, &task->round.held);
  if (task->plan) plan_free(task->plan);
  task->plan = NULL;
}

static void task_take_chunk(const struct job *job, struct task *task) {
  task->chunk = task->piece.chunk;
  task->chunk.position += job->shift;
  task->end = task->chunk.position + task->chunk.size;
  task->begin = clamp(job->sweep.begin, task->chunk.position, task->end);
}

enum progress task_claim(struct job *job, struct task *task, struct pages *pages, size_t most) {
  task_clear(job, task);
  memset(task, 0, offsetof(struct task, summary));
  yield_init(&task->yield);
  if (!pages && job->sweep.page_size > 0) {
    pages = pages_create(job->sweep.page_size, gpu_engine(job->gpu), &task->failure);
    if (!pages) return PROGRESS_FAILED;
  }
  task->pages = pages;
  task->piece.memory = pages ? pages->memory : NULL;
  task->piece.for_upload = job->gpu != NULL;

  enum progress progress =
      source_claim(job->source, most, job->lookahead, &task->piece, &task->failure);
  if (progress != PROGRESS_DONE) return progress;
  task_take_chunk(job, task);
  task->is_last = task->chunk.ends && task->chunk.after == 0;
  return progress;
}

static void task_fill(struct job *job, struct task *task) {
  task->filled = true;
  task->is_cut_short = !source_fill(job->source, &task->piece, &task->fault);
  if (task->is_cut_short) task_take_chunk(job, task);
}

bool stint_load(struct stint *stint) {
  if (stint->lane) return true;
  struct job *job = stint->job;
  struct scheduler *scheduler = job->scheduler;
  struct failure *failure = &stint->task->failure;
  struct sized_lane *sized = job->gpu ? &stint->gpu_lane : &stint->worker->cpu_lane;
  size_t size = job->sweep.on_device ? 0 : job->sweep.chunk_size;
  bool has_lane = job->gpu ? gpu_take_lane(job->gpu, size, sized, failure)
                           : sized_lane_fit(sized, scheduler->cpu, size, failure);
  if (!has_lane || !lane_load(sized->lane, &stint->task->chunk, failure)) return false;
  stint->lane = sized->lane;
  return true;
}

void stint_unload(struct stint *stint) {
  if (stint->lane) lane_unload(stint->lane);
  if (stint->gpu_lane.lane) gpu_give_lane(stint->job->gpu, stint->gpu_lane);
  stint->lane = stint->gpu_lane.lane = NULL;
}

bool stint_is_short(const struct stint *stint, uint64_t size) {
  return size <= SHORT_RUN && !stint->task->chunk.on_device;
}

bool stint_emit(struct stint *stint, const struct runnable *runnable, struct carry from,
                uint64_t end, const struct output *output, struct tally *tally) {
  struct failure *failure = &stint->task->failure;
  const struct chunk *chunk = &stint->task->chunk;
  uint64_t skew = (from.position - chunk->position) % LANE_ALIGNMENT;
  if (stint->job->gpu && !chunk->on_device && skew > 0) {
    end = smaller(end, from.position - skew + LANE_ALIGNMENT);
  }
  if (!stint->job->gpu || !stint_is_short(stint, end - from.position)) {
    return stint_load(stint) &&
           lane_emit(stint->lane, runnable->prepared, from, end, NULL, output, tally, failure);
  }
  struct sized_lane *own = &stint->worker->cpu_lane;
  if (!sized_lane_fit(own, stint->job->scheduler->cpu, chunk->size, failure) ||
      !lane_load(own->lane, chunk, failure)) {
    return false;
  }
  bool emitted =
      lane_emit(own->lane, runnable->compiled->on_cpu, from, end, NULL, output, tally, failure);
  lane_unload(own->lane);
  return emitted;
}

bool stint_await(struct stint *stint, atomic_bool *gate) {
  if (atomic_load_explicit(gate, memory_order_acquire)) return true;
  uint64_t patience = smaller(stint->task->chunk.size / KIB * PATIENCE_PER_KIB, MOST_PATIENCE);
  uint64_t until = clock_now() + patience;
  while (clock_now() < until && !gpu_is_contended(stint->job->gpu)) {
    if (atomic_load_explicit(gate, memory_order_acquire)) return true;
    sched_yield();
  }
  stint->task->awaited = gate;
  return false;
}

bool task_has_sole_use(const struct task *task, const atomic_bool *gate) {
  return *gate && !atomic_load_explicit(&task->followed, memory_order_relaxed);
}

// Sets a flag that lets the cursor step over the task.
static void task_let_cursor_pass(struct job *job, struct task *task, bool *flag) {
  scheduler_lock(job->scheduler);
  *flag = true;
  sweep_note_summary(job, task);
  job_review(job);
  scheduler_unlock(job->scheduler);
}

// What follows the last restart byte settles a nested program's carry. A chunk without one passes
// the cursor on when it has run.
static bool task_find_exit(struct stint *stint) {
  struct job *job = stint->job;
  struct task *task = stint->task;
  const struct chunk *chunk = &task->chunk;
  int restart = job->wanted.program->restart;
  const uint8_t *last = NULL;
  if (restart != NO_BYTE && !chunk->on_device) last = memrchr(chunk->data, restart, chunk->size);
  if (!last) return true;

  struct output output = scratch_output(&stint->worker->scratch);
  struct tally tally = {.carry.position = chunk->position + (last + 1 - chunk->data)};
  if (stint_is_short(stint, task->end - tally.carry.position)) {
    while (tally.carry.position < task->end && !tally.failed) {
      if (!stint_emit(stint, &job->wanted, tally.carry, task->end, &output, &tally)) return false;
    }
  } else if (!lane_count(stint->lane, job->wanted.prepared, tally.carry, task->end, NULL, &tally,
                         &task->failure)) {
    return false;
  }
  task->exit = tally.carry;
  if (!tally.failed) task_let_cursor_pass(job, task, &task->has_exit);
  return true;
}

static bool task_summarize(struct stint *stint) {
  struct job *job = stint->job;
  struct task *task = stint->task;
  if (!stint_load(stint)) return false;
  if (job->wanted.program->nest) return task_find_exit(stint);
  if (!memo_recall_summary(job, task) &&
      !lane_summarize(stint->lane, job->wanted.prepared, task->begin, task->end, &task->summary,
                      &task->failure)) {
    return false;
  }
  task_let_cursor_pass(job, task, &task->summarized);
  return true;
}

// The cursor is this task's alone until it is passed on, so it can be read without the lock.
static void task_use_cursor(struct stint *stint) {
  struct job *job = stint->job;
  struct task *task = stint->task;
  struct cursor cursor = job->sweep.cursor;
  task->has_window = true;
  if (cursor.phase == RANGE_INSIDE && task->end <= job->order.range_end) {
    // Running the window gives the carry, and the sweep passes that on when the task is done.
    cursor.carry.position = task->begin;
    task->window = (struct window){.from = cursor.carry, .end = task->end};
    return;
  }
  if (!stint_load(stint) || !range_cross(stint, &cursor)) return;
  if (range_is_over(&cursor)) task->is_cut_short = false;  // the fault is another range's

  scheduler_lock(job->scheduler);
  job->sweep.cursor = cursor;
  job->sweep.cursor_at = TAILQ_NEXT(task, link);
  sweep_pass_cursor(job);
  job_review(job);
  scheduler_unlock(job->scheduler);
}

// Leaves the lane with the task while its chunk is uploaded, so that the worker can read another.
// Not where the tasks behind it would wait: for its carry, or for its place in a buffer.
static bool task_park_for_upload(struct stint *stint) {
  struct task *task = stint->task;
  bool uploads = stint->gpu_lane.lane && !task->chunk.on_device;
  bool holds_up = !(task->summarized || task->has_exit) || stint->job->sweep.mode == SWEEP_BUFFERS;
  if (!uploads || holds_up || !gpu_park_lane(stint->job->gpu)) return false;
  task->was_parked_for_upload = true;
  task->gpu_lane = stint->gpu_lane;
  stint->lane = stint->gpu_lane.lane = NULL;
  return true;
}

static void task_take_lane_back(struct stint *stint) {
  struct task *task = stint->task;
  gpu_unpark_lane(stint->job->gpu);
  stint->gpu_lane = task->gpu_lane;
  stint->lane = task->gpu_lane.lane;
  task->gpu_lane.lane = NULL;
}

// Returns TASK_RUNNING, or the state to park in.
static enum task_state task_find_window(struct stint *stint) {
  struct task *task = stint->task;
  bool is_new =
      !task->awaited && !task->was_parked_for_upload && !(task->cursor_gate && task->has_window);
  if (is_new && !task_has_sole_use(task, &task->cursor_gate)) {
    if (!task_summarize(stint)) return TASK_RUNNING;
    if (task_park_for_upload(stint)) return TASK_UPLOADING;
  }
  if (!stint_await(stint, &task->cursor_gate)) return TASK_WAITING;
  if (!task->has_window) task_use_cursor(stint);
  return TASK_RUNNING;
}

static void task_vet(struct stint *stint) {
  struct task *task = stint->task;
  struct tally tally;
  if (task_has_more_to_run(task) && stint_load(stint) &&
      lane_count(stint->lane, stint->job->starts.prepared, task->window.from, task->window.end,
                 NULL, &tally, &task->failure)) {
    yield_add_vetted(&task->yield, &tally);
  }
}

static void task_count(struct stint *stint) {
  struct task *task = stint->task;
  if (task->has_lead) yield_add(&task->yield, &task->lead.tally);
  if (!task_has_more_to_run(task) || !stint_load(stint)) return;
  struct memo *memo = memo_of(stint->job, task);
  struct tally tally;
  if (!lane_count(stint->lane, stint->job->wanted.prepared, task->window.from, task->window.end,
                  memo ? &memo->plan : NULL, &tally, &task->failure)) {
    return;
  }
  if (memo) *memo = (struct memo){task->window, tally, memo->plan};
  task_note_run(task, &tally);
}

static enum task_state task_run(struct stint *stint) {
  struct task *task = stint->task;
  enum sweep_mode mode = stint->job->sweep.mode;
  if (task->failure.kind) return TASK_DONE;
  if (!task->filled) task_fill(stint->job, task);

  if (mode == SWEEP_SUMMARY) {
    task_summarize(stint);
    return TASK_DONE;
  }
  enum task_state state = task_find_window(stint);
  if (state != TASK_RUNNING) return state;
  if (task_has_failed(task)) return TASK_DONE;

  if (task->window.only_vets) {
    task_vet(stint);
  } else if (mode == SWEEP_CHECKS) {
    return check_task(stint);
  } else if (mode == SWEEP_COUNT) {
    task_count(stint);
  } else {
    return mode == SWEEP_BATCHES ? stream_task(stint) : place_task(stint);
  }
  return TASK_DONE;
}

enum task_state task_advance(struct stint *stint) {
  struct task *task = stint->task;
  if (task->gpu_lane.lane) task_take_lane_back(stint);
  enum task_state state = task_run(stint);
  stint_unload(stint);
  if (state == TASK_DONE && task->is_cut_short && !task_has_failed(task)) {
    task->failure = task->fault;
  }
  return state;
}
