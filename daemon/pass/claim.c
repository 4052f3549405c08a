// How large chunks are, how many are in flight, and the claim that makes a task of the next one.
#include <string.h>

#include "daemon/pass/internal.h"

// How far past a range's end the first read goes, in the hope of holding its last record.
#define OVERSHOOT (64 * KIB)

// Input on the GPU needs no pages, so its chunks can be large. Their output must fit in a few
// batches if it goes to the ring, and a cancel must wait for the chunk that is running.
#define DEVICE_CHUNK_FOR_BATCHES (32 * MIB)
#define DEVICE_CHUNK (4 * GIB)

// Enough of these make up what the GPU inflates at once that all workers upload its next input.
#define OFFLOADED_CHUNK (16 * MIB)

// The output of a whole input this small goes over the socket, and needs no ring.
#define SMALL_INPUT (16 * KIB)

#define LEAST_NOTES (256 * KIB)

// How many tasks may be in flight, and how many of them with pages. Finished ones hold none, so
// many may wait behind a slow one.
enum { TASKS_PER_WORKER = 4, PAGES_PER_WORKER = 2 };

// Small chunks go by so fast that more of them must wait while one worker has lost its core.
enum { SMALL_CHUNK_LEEWAY = 4 };

// One core reads a pipe or decompresses, and smaller chunks hardly slow that.
enum { SERIAL_ALLOWANCE_DIVISOR = 8 };

// Halving keeps the sizes few, so that pooled pages fit.
static size_t halve_to_fit(size_t size, uint64_t allowance) {
  while (size > allowance) size /= 2;
  return size;
}

void pass_choose_sizes(struct pass *pass) {
  const struct pass_setup *setup = &pass->setup;
  const struct head *head = setup->head;
  const struct settings *settings = pass->context->devices->settings;
  uint64_t allowance = holder_allowance(pass->context->holder);
  if (setup->is_slow) allowance = larger(allowance / SERIAL_ALLOWANCE_DIVISOR, 64 * KIB);
  size_t usual = setup->gpu ? settings->gpu_chunk_size : settings->cpu_chunk_size;
  usual = halve_to_fit(usual * larger(setup->op->chunk_factor, 1),
                       allowance / larger(setup->op->notes_quarters / 4, 1));
  bool is_fetched = pass->is_fetched =
      (setup->on_device || setup->offloads) && (setup->op->reads_on_host || setup->counts_lines);
  bool is_staged = !head->in_place || is_fetched;

  pass->chunk_size = larger(usual, head->least_chunk);
  if (setup->on_device && !is_fetched) {
    pass->chunk_size =
        setup->joiner || setup->op->type->has_notes ? DEVICE_CHUNK_FOR_BATCHES : DEVICE_CHUNK;
  }
  if (setup->chunk_size)
    pass->chunk_size = halve_to_fit(setup->chunk_size, is_staged ? allowance : SIZE_MAX);
  pass->offloaded_chunk_size = is_fetched || setup->chunk_size ? pass->chunk_size : OFFLOADED_CHUNK;
  if (is_staged)
    pass->claim_size = round_up(source_claim_size(larger(pass->chunk_size, usual)), 4 * KIB);
  if (setup->op->type->has_notes) {
    size_t quarters = setup->op->notes_quarters;
    size_t size = quarters ? usual / 4 * quarters : smaller(2 * usual, larger(usual, MIB));
    pass->notes_size = round_up(larger(size, LEAST_NOTES), 4 * KIB);
  }
  pass->most_running =
      setup->gpu ? smaller(settings->workers, settings->gpu_lanes) : settings->workers;
}

bool pass_can_claim(const struct pass *pass) {
  if (pass->is_claiming || pass->is_blocked || pass->has_ended) return false;
  if (pass->task_count == 0) return true;
  if (pass->is_exhausted || pass->lacks_spare || pass->is_draining) return false;
  // Past a range's end, each chunk may well be the last.
  if (pass->claimed >= pass->setup.range_end &&
      !TAILQ_LAST(&pass->tasks, task_list)->legs[RELAY_CARRY].has_out) {
    return false;
  }

  const size_t *counts = pass->counts;
  bool has_small_chunks = !pass->setup.gpu && pass->claim_size + pass->notes_size <= 2 * MIB;
  size_t lead = pass->most_running * (has_small_chunks ? SMALL_CHUNK_LEEWAY : 1);
  return counts[TASK_RUNNING] < pass->most_running &&
         counts[TASK_AWAITS_SLOT] + counts[TASK_AWAITS_MEMORY] == 0 &&
         pass->task_count < TASKS_PER_WORKER * lead && pass->with_pages < PAGES_PER_WORKER * lead &&
         share_has_room_locked(pass->context->share, pass->task_count - counts[TASK_DONE] + 1);
}

static struct page_pool *pass_page_pool(const struct pass *pass) {
  return pass->setup.gpu ? pass->context->gpu_pages : pass->context->cpu_pages;
}

void task_give_up_pages(struct queued_task *queued) {
  if (!queued->pages) return;
  pages_give_locked(pass_page_pool(queued->pass), queued->pages);
  queued->pages = NULL;
  queued->pass->with_pages--;
}

// Jobs that wait for a long record's memory could take the room of these pages, and then neither
// they nor this one could go on.
void task_hand_on_pages(struct queued_task *queued) {
  struct pass *pass = queued->pass;
  if (queued->pages && pass->with_pages == 1 && !pass->kept_pages &&
      pass->setup.op->holds_long_record) {
    pass->kept_pages = queued->pages;
    queued->pages = NULL;
    pass->with_pages--;
  }
  task_give_up_pages(queued);
}

void pass_give_up_kept_pages(struct pass *pass) {
  if (pass->kept_pages) pages_give_locked(pass_page_pool(pass), pass->kept_pages);
  pass->kept_pages = NULL;
}

// Only a pass with no task in flight needs its next one; any more are spare.
static enum priority pass_priority(const struct pass *pass) {
  return pass->task_count == 0 ? PRIORITY_CHUNK : PRIORITY_SPARE;
}

// The task stays on the list of spare ones. NULL if there is no room, or the pass has failed.
static struct queued_task *pass_find_task(struct pass *pass, struct failure *failure) {
  if (!TAILQ_EMPTY(&pass->spare_tasks)) return TAILQ_FIRST(&pass->spare_tasks);
  size_t size = sizeof(struct queued_task) + pass->setup.op->type->state_size;
  struct charge *charge = &pass->task_charge;
  if (!charge_try_locked(charge, charge->amount + size, pass_priority(pass))) return NULL;
  struct queued_task *queued = malloc(size);
  if (!queued) {
    fail_memory(failure);
    return NULL;
  }
  TAILQ_INSERT_HEAD(&pass->spare_tasks, queued, link);
  return queued;
}

static size_t pass_next_size(const struct pass *pass, size_t usual) {
  uint64_t limit = pass->setup.range_end, most_input = pass->setup.op->most_input;
  if (pass->setup.op->type->is_stateless) return smaller(usual, limit - pass->claimed);
  uint64_t distance = larger(limit, pass->claimed) - smaller(limit, pass->claimed);
  return smaller(smaller(usual, most_input ? most_input : SIZE_MAX),
                 capped_sum(distance, OVERSHOOT));
}

static void task_init(struct queued_task *queued, struct pass *pass, struct pages *pages) {
  memset(queued, 0, offsetof(struct queued_task, summary));
  queued->task.state = memset(queued + 1, 0, pass->setup.op->type->state_size);
  queued->task.tally.last_start = queued->landmark.position = NO_POSITION;
  queued->pass = pass;
  queued->pages = pages;
  STAILQ_INIT(&queued->slots);
}

// The bytes that the result depends on end where the range does, however far the claims went.
static enum progress task_claim_end(struct queued_task *queued) {
  const struct pass *pass = queued->pass;
  const struct pass_setup *setup = &pass->setup;
  struct task *task = &queued->task;
  const struct cursor *cursor = &pass->carried[RELAY_CARRY].cursor;
  uint64_t used = pass->retired_up_to;
  if (!setup->op->type->is_stateless && range_is_over(cursor))
    used = smaller(used, cursor->carry.position + 1);
  task->is_end = task->is_last = true;
  task->total = &pass->result.total;
  task->chunk.position = task->begin = task->end = pass->retired_up_to;
  if (setup->is_unverified) return PROGRESS_DONE;
  return source_finish(setup->source, used - setup->shift, &task->failure);
}

// Without the lock.
static enum progress task_claim(struct queued_task *queued, bool is_end, size_t most) {
  const struct pass *pass = queued->pass;
  const struct pass_setup *setup = &pass->setup;
  struct task *task = &queued->task;
  if (queued->pages) {
    if (!pages_map(queued->pages, gpu_engine(setup->gpu), &task->failure)) return PROGRESS_FAILED;
    queued->claim.memory = queued->pages->memory;
    queued->claim.memory_size = pass->claim_size;
    task->notes = queued->pages->memory + pass->claim_size;
    task->notes_size = pass->notes_size;
  }
  if (is_end) return task_claim_end(queued);
  queued->claim.for_upload = setup->gpu != NULL;
  enum progress progress =
      source_claim(setup->source, most, setup->lookahead, &queued->claim, &task->failure);
  if (progress == PROGRESS_DONE) task_take_chunk(queued);
  return progress;
}

static void pass_append(struct pass *pass, struct queued_task *queued) {
  struct task *task = &queued->task;
  TAILQ_INSERT_TAIL(&pass->tasks, queued, link);
  pass->task_count++;
  pass->counts[queued->state]++;
  task->number = pass->claims++;
  pass->claimed = larger(pass->claimed, task->end);
  if (task->number == 0) pass->is_small = task->is_last && task->chunk.size <= SMALL_INPUT;
  pass->has_ended = task->is_end;
  pass->is_draining = queued->claim.drains;
  pass->is_exhausted |=
      task->is_last || task->failure.kind ||
      (pass->setup.op->type->is_stateless && pass->claimed >= pass->setup.range_end);
  relay_link(queued);
}

// A task and its pages, or NULL.
static struct queued_task *pass_take_task(struct pass *pass, bool is_end, struct pages **pages) {
  struct failure failure;
  failure.kind = FAILURE_NONE;
  size_t size = is_end && pass->notes_size == 0 ? 0 : pass->claim_size + pass->notes_size;
  struct queued_task *queued = pass_find_task(pass, &failure);
  if (queued && pass->kept_pages) {
    *pages = pass->kept_pages;
    pass->kept_pages = NULL;
  } else if (queued && size > 0) {
    *pages = pages_take_locked(pass_page_pool(pass), pass->context->holder, size,
                               pass_priority(pass), &failure);
  }
  if (queued && (*pages || size == 0)) {
    TAILQ_REMOVE(&pass->spare_tasks, queued, link);
    pass->with_pages += *pages != NULL;
    return queued;
  }
  if (pass->task_count > 0) {
    pass->lacks_spare = true;
  } else if (failure.kind) {
    pass->result.failure = failure;
    pass->is_halted = true;
  } else {
    pass->is_blocked = true;
  }
  return NULL;
}

struct queued_task *pass_claim(struct pass *pass) {
  struct pass_context *context = pass->context;
  bool is_end = pass->is_exhausted;
  struct pages *pages = NULL;
  struct queued_task *queued = pass_take_task(pass, is_end, &pages);
  if (!queued) return NULL;
  size_t most = pass_next_size(pass, pass->chunk_size);
  size_t most_on_device = pass_next_size(pass, pass->offloaded_chunk_size);
  uint64_t wakes = pass->wakes;
  pass->is_claiming = true;
  pass_review(pass);
  workers_unlock(pass_workers(pass));
  task_init(queued, pass, pages);
  queued->claim.most_on_device = most_on_device;
  enum progress progress = task_claim(queued, is_end, most);
  workers_lock(pass_workers(pass));

  pass->is_claiming = false;
  pass->is_blocked = progress == PROGRESS_BLOCKED && wakes == pass->wakes;
  if (progress != PROGRESS_BLOCKED) holder_move_locked(context->holder);
  unsigned events = context->note_claim(context, pass->retired_up_to);
  if (events) completion_post_locked(pass_workers(pass), context->completion, events, URGENT);
  if (progress == PROGRESS_DONE || progress == PROGRESS_FAILED) {
    pass_append(pass, queued);
    return queued;
  }
  // The source needs its memory beside these pages, so their own refund must not wake the pass.
  if (pass->task_count == 0 && queued->pages && context->holder->awaited > 0)
    context->holder->awaited += queued->pages->size;
  task_give_up_pages(queued);
  TAILQ_INSERT_HEAD(&pass->spare_tasks, queued, link);
  return NULL;
}
