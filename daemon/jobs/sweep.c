#include "daemon/jobs/sweep.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/jobs/share.h"
#include "daemon/jobs/state.h"
#include "daemon/jobs/task.h"

// How far past a range's end the first read goes, in the hope of holding its last record.
#define OVERSHOOT (64 * KIB)

// Input on the GPU needs no staging. Batches bound a launch's output; else only a cancel's delay
// bounds a chunk.
#define DEVICE_CHUNK_FOR_BATCHES (32 * MIB)
#define DEVICE_CHUNK (4 * GIB)

#define PROGRESS_INTERVAL (100 * MILLISECOND)

// Finished tasks hold no pages, so many may wait behind a slow one.
enum { TASKS_PER_WORKER = 4, PAGES_PER_WORKER = 2 };

// Small chunks go by so fast that more of them must wait while one worker has lost its core.
enum { SMALL_CHUNK_LEEWAY = 4 };

// By the time so many more chunks have been read, the link has carried the first. 6 do no better.
enum { UPLOADS_AHEAD = 3 };

void sweep_init(struct sweep *sweep) {
  TAILQ_INIT(&sweep->tasks);
  TAILQ_INIT(&sweep->spare_tasks);
}

void sweep_destroy(struct job *job) {
  struct sweep *sweep = &job->sweep;
  for (struct task *task = TAILQ_FIRST(&sweep->spare_tasks), *next; task; task = next) {
    next = TAILQ_NEXT(task, link);
    task_clear(job, task);
    free(task);
  }
  TAILQ_INIT(&sweep->spare_tasks);
}

// Halving keeps the sizes few, so that pooled pages fit.
static size_t usual_chunk_size(const struct job *job) {
  const struct scheduler *scheduler = job->scheduler;
  size_t size =
      job->gpu ? scheduler->settings->gpu_chunk_size : scheduler->settings->cpu_chunk_size;
  while (size > job->allowance) size /= 2;
  return size;
}

static void sweep_choose_sizes(struct job *job) {
  const struct settings *settings = job->scheduler->settings;
  struct sweep *sweep = &job->sweep;
  size_t usual = usual_chunk_size(job);
  sweep->on_device = job->head->in_place && buffer_is_on_gpu(job->submission.buffer);
  sweep->chunk_size = larger(usual, job->head->least_chunk);
  // Checked records are sifted on the host, wherever the input is.
  bool checks = sweep->mode == SWEEP_CHECKS;
  bool is_fetched = sweep->on_device && checks && order_holds_records(&job->order);
  if (sweep->on_device && !is_fetched) {
    sweep->chunk_size = sweep_has_batches(sweep) ? DEVICE_CHUNK_FOR_BATCHES : DEVICE_CHUNK;
  }
  if (job->order.chunk_size) sweep->chunk_size = job->order.chunk_size;
  sweep->piece_size = round_up(source_piece_size(larger(sweep->chunk_size, usual)), 4 * KIB);
  if (job->head->in_place && !is_fetched) sweep->piece_size = 0;
  sweep->notes_size = checks ? round_up(check_notes_size(usual), 4 * KIB) : 0;
  sweep->page_size = sweep->piece_size + sweep->notes_size;
  job->checking.reach = sweep->chunk_size;
  sweep->most_running =
      job->gpu ? smaller(settings->workers, settings->gpu_lanes) : settings->workers;
}

void sweep_begin(struct job *job, enum sweep_mode mode, struct cursor cursor, uint64_t limit) {
  struct sweep *sweep = &job->sweep;
  const struct head *head = job->head;
  sweep->mode = mode;
  sweep->begin = cursor.carry.position;
  sweep->limit = limit;
  sweep_choose_sizes(job);

  uint64_t first = head->begin;
  if (head->seekable) {
    first = clamp(sweep->begin - job->shift, head->begin, head->size);
    source_seek(job->source, first);
  }
  sweep->claimed = first + job->shift;
  sweep->claims = 0;
  sweep->exhausted = sweep->halted = false;
  sweep->cursor = cursor;
  sweep->cursor_at = sweep->place_at = NULL;
  sweep->placed = (struct amount){0};
  sweep->expected_bytes = sweep->chunk_size;
  sweep->expected_marks = sweep->chunk_size / 64;
  sweep->failure.kind = FAILURE_NONE;
  yield_init(&sweep->total);
  if (mode != SWEEP_SUMMARY) return;
  sweep->summary.begin = sweep->summary.end = sweep->begin;
  for (uint32_t state = 0; state < job->wanted.program->state_count; state++) {
    sweep->summary.from[state] = (struct effect){.next = state};
  }
}

static bool sweep_has_claimed_all(const struct sweep *sweep) {
  if (sweep->exhausted || sweep->halted) return true;
  if (sweep->mode != SWEEP_SUMMARY) return range_is_over(&sweep->cursor);
  return larger(sweep->claimed, sweep->begin) >= sweep->limit;
}

static bool sweep_can_claim(const struct job *job) {
  const struct sweep *sweep = &job->sweep;
  if (job->busy || job->starved || sweep_has_claimed_all(sweep)) return false;
  if (sweep->task_count == 0) return true;
  // Past a range's end, each chunk may well be the last.
  if (sweep->claimed >= sweep->limit && sweep->cursor_at) return false;
  bool has_small_chunks = !job->gpu && sweep->page_size <= 2 * MIB;
  size_t lead = sweep->most_running * (has_small_chunks ? SMALL_CHUNK_LEEWAY : 1);
  return sweep->running < sweep->most_running && sweep->cramped == 0 &&
         sweep->task_count < TASKS_PER_WORKER * lead &&
         sweep->with_pages < PAGES_PER_WORKER * lead &&
         budget_allows(&job->scheduler->budget, sweep->with_pages * sweep->page_size, 0) &&
         (!sweep_has_batches(sweep) ||
          share_has_room(job, sweep->without_slot + 1, sweep->slot_size));
}

static bool sweep_is_over(const struct job *job) {
  const struct sweep *sweep = &job->sweep;
  if (job->busy || sweep->running > 0 || sweep->uploading > 0) return false;
  return sweep->halted || (sweep->task_count == 0 && sweep_has_claimed_all(sweep));
}

bool sweep_can_run(const struct job *job) {
  const struct sweep *sweep = &job->sweep;
  return sweep->uploading > 0 || (sweep->ready > 0 && !sweep->halted) || sweep_can_claim(job) ||
         sweep_is_over(job);
}

static size_t *sweep_count_of(struct sweep *sweep, enum task_state state) {
  if (state == TASK_RUNNING) return &sweep->running;
  if (state == TASK_READY) return &sweep->ready;
  if (state == TASK_UPLOADING) return &sweep->uploading;
  return state == TASK_CRAMPED ? &sweep->cramped : NULL;
}

static void task_set_state(struct sweep *sweep, struct task *task, enum task_state state) {
  size_t *before = sweep_count_of(sweep, task->state), *after = sweep_count_of(sweep, state);
  if (before) --*before;
  if (after) ++*after;
  task->state = state;
}

static struct task *sweep_first_in_state(const struct sweep *sweep, enum task_state state) {
  struct task *task = TAILQ_FIRST(&sweep->tasks);
  while (task && task->state != state) task = TAILQ_NEXT(task, link);
  return task;
}

static void task_open_gate(struct sweep *sweep, struct task *task, atomic_bool *gate) {
  atomic_store_explicit(gate, true, memory_order_release);
  if (task->state == TASK_WAITING && task->awaited == gate) task_set_state(sweep, task, TASK_READY);
}

static void task_give_window(struct sweep *sweep, struct task *task, struct window window) {
  task->window = window;
  task->has_window = true;
  task_open_gate(sweep, task, &task->cursor_gate);
}

static bool cursor_step_over(struct job *job, const struct task *task, struct window *window) {
  struct cursor *cursor = &job->sweep.cursor;
  if (task->summarized) return range_step_over(job, cursor, &task->summary, window);
  if (!task->has_exit) return false;
  cursor->carry.position = task->begin;
  *window = (struct window){.from = cursor->carry, .end = task->end};
  cursor->carry = task->exit;
  return true;
}

// A task that the cursor cannot step over by its summary takes the cursor, and passes it on later.
void sweep_pass_cursor(struct job *job) {
  struct sweep *sweep = &job->sweep;
  for (struct task *task; (task = sweep->cursor_at); sweep->cursor_at = TAILQ_NEXT(task, link)) {
    struct window window;
    if (!cursor_step_over(job, task, &window)) {
      task_open_gate(sweep, task, &task->cursor_gate);
      return;
    }
    if (!task->is_early) task_give_window(sweep, task, window);
  }
}

// Whether the task's chunk ends in one carry, whatever it began in. If so, that goes into `carry`.
static bool task_settles(const struct job *job, const struct task *task, struct carry *carry) {
  const struct program *program = job->wanted.program;
  if (task->has_exit) {
    *carry = task->exit;
    return true;
  }
  if (!task->summarized || program->counts) return false;
  *carry = summary_apply(&task->summary, job->sweep.cursor.carry);
  return summary_converges(&task->summary, program->state_count);
}

// A task need not wait for the cursor if the chunk in front settles its carry. So a slow read holds
// up one task, and not all those behind it.
static void task_start_early(struct job *job, struct task *task) {
  if (!task || task->cursor_gate || !(task->summarized || task->has_exit)) return;
  if (job->sweep.cursor.phase != RANGE_INSIDE || task->end > job->order.range_end) return;
  struct window window = {.end = task->end};
  const struct task *previous = TAILQ_PREV(task, task_list, link);
  if (!task_settles(job, previous, &window.from) || window.from.position != task->begin) return;
  task->is_early = true;
  task_give_window(&job->sweep, task, window);
}

void sweep_note_summary(struct job *job, struct task *task) {
  // A task that failed has left with the cursor, so the one behind it has none in front.
  if (job->sweep.mode == SWEEP_SUMMARY || job->sweep.halted) return;
  if (job->sweep.cursor_at == task) sweep_pass_cursor(job);
  task_start_early(job, task);
  task_start_early(job, TAILQ_NEXT(task, link));
}

static bool sweep_has_places(const struct sweep *sweep) {
  return sweep->mode == SWEEP_BUFFERS || sweep->mode == SWEEP_CHECKS;
}

void sweep_pass_place(struct sweep *sweep) {
  for (struct task *task; (task = sweep->place_at); sweep->place_at = TAILQ_NEXT(task, link)) {
    task->place = sweep->placed;
    task_open_gate(sweep, task, &task->place_gate);
    if (!task->measured) return;
    sweep->placed.data_size += task->amount.data_size;
    sweep->placed.value_count += task->amount.value_count;
  }
}

void sweep_note_opening(struct job *job) {
  struct sweep *sweep = &job->sweep;
  sweep->openings++;
  if (sweep->cramped == 0) return;
  task_set_state(sweep, sweep_first_in_state(sweep, TASK_CRAMPED), TASK_READY);
}

static struct page_pool *sweep_page_pool(const struct job *job) {
  return job->gpu ? &job->scheduler->gpu_pages : &job->scheduler->cpu_pages;
}

static void task_give_up_pages(struct job *job, struct task *task) {
  if (task->wants_slot) job->sweep.without_slot--;
  task->wants_slot = false;
  if (!task->pages) return;
  page_pool_give(sweep_page_pool(job), task->pages, job->scheduler->tick);
  task->pages = NULL;
  job->sweep.with_pages--;
}

static void task_recycle(struct sweep *sweep, struct task *task) {
  task_set_state(sweep, task, TASK_DONE);
  TAILQ_REMOVE(&sweep->tasks, task, link);
  TAILQ_INSERT_HEAD(&sweep->spare_tasks, task, link);
  sweep->task_count--;
}

static void sweep_note_progress(struct job *job, uint64_t position) {
  uint64_t now = clock_now();
  if (now - job->progress_at < PROGRESS_INTERVAL) return;
  job->progress = position;
  job->progress_at = now;
  job_post(job, NEWS_PROGRESS, URGENT);
}

void sweep_retire(struct job *job) {
  struct sweep *sweep = &job->sweep;
  for (struct task *task; !sweep->halted && (task = TAILQ_FIRST(&sweep->tasks));) {
    share_deliver(job, &task->yield.slots, batch_join);
    if (task->state != TASK_DONE) return;
    yield_add(&sweep->total, &task->yield.tally);
    sweep->total.bad_count += task->yield.bad_count;
    sweep->total.culprit = task->yield.culprit;
    if (sweep->mode == SWEEP_SUMMARY && task->summarized) {
      summary_extend(&sweep->summary, &task->summary, job->wanted.program->state_count);
    }
    if (task->failure.kind && !task->yield.tally.failed) sweep->failure = task->failure;
    sweep->halted = task_has_failed(task);
    if (job->submission.progress) sweep_note_progress(job, task->end);
    task_recycle(sweep, task);
    sweep_note_opening(job);  // the oldest task can always have a slot
  }
}

bool sweep_end_if_over(struct job *job) {
  struct sweep *sweep = &job->sweep;
  if (!sweep_is_over(job)) return false;
  for (struct task *task; (task = TAILQ_FIRST(&sweep->tasks));) {
    task_give_up_pages(job, task);
    share_discard(job, &task->yield.slots);
    task_recycle(sweep, task);
  }
  job->starved = false;
  return true;
}

static size_t sweep_next_size(const struct job *job) {
  const struct sweep *sweep = &job->sweep;
  if (sweep->mode == SWEEP_SUMMARY)
    return smaller(sweep->chunk_size, sweep->limit - sweep->claimed);
  uint64_t distance = larger(sweep->limit, sweep->claimed) - smaller(sweep->limit, sweep->claimed);
  return smaller(smaller(sweep->chunk_size, job->checking.reach), capped_sum(distance, OVERSHOOT));
}

static void sweep_append(struct job *job, struct task *task) {
  struct sweep *sweep = &job->sweep;
  struct task *previous = TAILQ_LAST(&sweep->tasks, task_list);
  if (previous) atomic_store_explicit(&previous->followed, true, memory_order_relaxed);
  TAILQ_INSERT_TAIL(&sweep->tasks, task, link);
  sweep->task_count++;
  task->number = sweep->claims++;
  task->wants_slot = true;
  sweep->without_slot++;
  sweep->claimed = task->end;
  if (task->is_last || task->failure.kind) sweep->exhausted = true;
  if (sweep->mode != SWEEP_SUMMARY && !sweep->cursor_at) {
    sweep->cursor_at = task;
    sweep_pass_cursor(job);
  }
  if (sweep_has_places(sweep) && !sweep->place_at) {
    sweep->place_at = task;
    sweep_pass_place(sweep);
  }
}

// Drops the lock meanwhile. Returns NULL if the source had no chunk to give yet.
static struct task *sweep_claim(struct job *job) {
  struct sweep *sweep = &job->sweep;
  struct task *task = TAILQ_FIRST(&sweep->spare_tasks);
  if (task) TAILQ_REMOVE(&sweep->spare_tasks, task, link);
  if (!task && !(task = calloc(1, sizeof *task))) {
    sweep->halted = !fail_memory(&sweep->failure);
    return NULL;
  }
  size_t most = sweep_next_size(job);
  struct pages *pooled =
      sweep->page_size ? page_pool_take(sweep_page_pool(job), sweep->page_size) : NULL;
  uint64_t feedings = job->feedings;
  job->busy = true;
  job_review(job);
  scheduler_unlock(job->scheduler);

  enum progress progress = task_claim(job, task, pooled, most);
  size_t footprint = job->source_size;

  scheduler_lock(job->scheduler);
  job->busy = false;
  job_note_source(job, footprint, progress == PROGRESS_STARVED, feedings);
  if (task->pages) sweep->with_pages++;
  if (task->pages && !pooled) job->scheduler->budget.used += task->pages->size;
  if (progress == PROGRESS_DONE || progress == PROGRESS_FAILED) {
    sweep_append(job, task);
    return task;
  }
  task_give_up_pages(job, task);
  TAILQ_INSERT_HEAD(&sweep->spare_tasks, task, link);
  return NULL;
}

static void sweep_finish_task(struct job *job, struct task *task) {
  struct sweep *sweep = &job->sweep;
  task_give_up_pages(job, task);
  if (task_has_failed(task)) {
    sweep->exhausted = true;
    return;
  }
  if (sweep->cursor_at == task) {
    sweep->cursor.carry = task->window.from;
    sweep->cursor_at = TAILQ_NEXT(task, link);
    sweep_pass_cursor(job);
  }
  if (sweep_has_places(sweep) && !task->measured) {
    task->amount = (struct amount){task->yield.tally.bytes, task->yield.tally.marks};
    task->measured = true;
    if (sweep->place_at == task) sweep_pass_place(sweep);
  }
  if (sweep->mode == SWEEP_BATCHES) share_learn(sweep, task);
}

// A task that holds a lane runs after a halt too, since only a worker can wait for its upload.
static struct task *sweep_next_task(struct job *job) {
  struct sweep *sweep = &job->sweep;
  if (sweep->ready > 0 && !sweep->halted) return sweep_first_in_state(sweep, TASK_READY);
  // A read that hangs would strand the lanes that are parked.
  bool reads_on = sweep->uploading <= UPLOADS_AHEAD && !job->work.tenant->user->is_stuck &&
                  sweep_can_claim(job) && !gpu_is_contended(job->gpu);
  if (sweep->uploading > 0 && !reads_on) return sweep_first_in_state(sweep, TASK_UPLOADING);
  return sweep_claim(job);
}

void sweep_take_turn(struct job *job, struct worker *worker) {
  struct sweep *sweep = &job->sweep;
  if (sweep_is_over(job)) return;
  struct task *task = sweep_next_task(job);
  if (!task) return;
  task_set_state(sweep, task, TASK_RUNNING);
  job_review(job);
  scheduler_unlock(job->scheduler);

  struct stint stint = {.job = job, .task = task, .worker = worker};
  enum task_state state = task_advance(&stint);
  // With every core at work, the loop thread and the clients would wait out a whole time slice.
  if (sweep->chunk_size >= 64 * KIB) sched_yield();

  scheduler_lock(job->scheduler);
  share_keep_filled(&stint);
  // What it parks for may have come since it looked.
  if (state == TASK_WAITING && *task->awaited) state = TASK_READY;
  if (state == TASK_CRAMPED && stint.openings != sweep->openings) state = TASK_READY;
  task_set_state(sweep, task, state);
  if (state == TASK_DONE) sweep_finish_task(job, task);
  sweep_retire(job);
}
