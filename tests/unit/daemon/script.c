#include "tests/unit/daemon/script.h"

#include <sched.h>
#include <string.h>

#include "daemon/pass/relay.h"
#include "kernels/scalar.h"

struct script script;
struct outcome outcome;
struct rig_job job;
struct program *csv;

static const struct settings settings = {
    .connection_fd = 3,
    .workers = RIG_WORKERS,
    .gpu_lanes = 2 * (uint64_t)RIG_WORKERS,
    .cpu_chunk_size = 4096,
    .gpu_chunk_size = 4096,
};
static struct devices devices;
static struct gpu *gpu;
static struct runnable runnable;
static struct group group;
static struct pass *pass;
static struct pass_context context;
static struct head head;
static struct charge source_charge;
static uint64_t next_claim;

static void meanwhile(enum point point, uint64_t position) {
  if (script.meanwhile) script.meanwhile(point, position);
}

static bool holds(const struct chunk *chunk, uint64_t position) {
  return position >= chunk->position && position - chunk->position < chunk->size;
}

static enum progress fail_with(struct failure *failure, const char *message) {
  fail(failure, FAILURE_IO, "%s", message);
  return PROGRESS_FAILED;
}

struct engine *__wrap_engine_open_cuda(int device, struct failure *failure) {
  (void)device;
  return engine_open_cpu(CPU_BEST, failure);
}

void __wrap_source_seek(struct source *source, uint64_t position) {
  (void)source;
  next_claim = position;
}

static struct chunk chunk_of(uint64_t begin, uint64_t end) {
  uint64_t rest = head.size - end;
  return (struct chunk){(const uint8_t *)script.input + begin,
                        end - begin,
                        begin,
                        .before = smaller(begin, MARGIN),
                        .after = smaller(rest, MARGIN),
                        .ends = rest <= MARGIN};
}

enum progress __wrap_source_claim(struct source *source, size_t most, uint32_t lookahead,
                                  struct claim *claim, struct failure *failure) {
  (void)source;
  (void)lookahead;
  uint64_t bound = smaller(script.fed, script.claim_fails_at);
  meanwhile(AT_CLAIM, next_claim);
  if (next_claim == script.claim_fails_at) return fail_with(failure, "claim");
  if (next_claim == bound || !charge_try(&source_charge, script.source_size, PRIORITY_BULK))
    return PROGRESS_BLOCKED;
  claim->chunk = chunk_of(next_claim, smaller(next_claim + most, smaller(bound, head.size)));
  next_claim += claim->chunk.size;
  return PROGRESS_DONE;
}

bool __wrap_source_fill(struct source *source, struct claim *claim, struct failure *failure) {
  (void)source;
  meanwhile(AT_FILL, claim->chunk.position);
  if (!holds(&claim->chunk, script.damage_at)) return true;
  claim->chunk = chunk_of(claim->chunk.position, script.damage_at);
  fail_with(failure, "fill");
  return false;
}

enum progress __wrap_source_finish(struct source *source, uint64_t end, struct failure *failure) {
  (void)source;
  meanwhile(AT_FINISH, end);
  outcome.verified_up_to = end;
  return script.finish_fails ? fail_with(failure, "finish") : PROGRESS_DONE;
}

struct copy_state {
  bool is_started, is_released;
  uint64_t size, at;
};

static bool add_size(const struct task *task, const void *in, void *out) {
  *(uint64_t *)out = *(const uint64_t *)in + ((const struct copy_state *)task->state)->size;
  return true;
}

static uint32_t state_at(uint64_t position) {
  struct chunk whole = chunk_of(0, head.size);
  return scalar_run(csv, &whole, (struct carry){0}, position, NULL).carry.state;
}

// Learns how much has been copied in front of the task.
static bool copy_place(struct task *task, struct copy_state *state) {
  if (!state->is_started) {
    state->is_started = true;
    outcome.started++;
    state->size = task->span.end - task->span.from.position;
    if (script.manner == OFFERS) relay_offer(task, RELAY_OPERATOR, add_size);
  }
  const uint64_t *at = relay_poll(task, RELAY_OPERATOR);
  if (!at) return false;
  state->at = *at;
  if (task->number < 64) outcome.placed |= (uint64_t)1 << task->number;
  return true;
}

static void copy_pass_on(struct task *task, const struct copy_state *state) {
  uint64_t next = state->at + state->size;
  relay_pass(task, RELAY_OPERATOR, &next, sizeof next);
}

// Each batch has at most three bytes, and its place in the output as its position.
static enum progress copy_span(struct task *task, const struct copy_state *state) {
  while (task_has_more_to_run(task)) {
    uint64_t from = task->span.from.position;
    if (from == script.run_fails_at) {
      task->blames_record = true;
      task->tally.last_start = from;
      return fail_with(&task->failure, "run");
    }
    struct span span = {task->span.from, smaller(from + 3, task->span.end)};
    if (script.run_fails_at > from) span.end = smaller(span.end, script.run_fails_at);
    struct slot *slot = task_take_slot(task, 3, false);
    if (!slot) return PROGRESS_BLOCKED;
    struct tally tally;
    REQUIRE(task_count(task, &runnable, span, NULL, &tally));
    REQUIRE(task_read(task, from, span.end - from, slot->memory));
    tally.bytes = slot->batch.data_size = span.end - from;
    slot->batch.position = state->at + task->tally.bytes;
    task_note_run(task, &tally);
  }
  return PROGRESS_DONE;
}

static enum progress copy_run(struct chunk_operator *op, struct task *task) {
  (void)op;
  struct copy_state *state = task->state;
  enum progress progress = task_find_span(task, NULL);
  if (progress != PROGRESS_DONE) return progress;
  if (task_has_more_to_run(task))
    REQUIRE(task->span.from.state == state_at(task->span.from.position));
  if (!copy_place(task, state)) return PROGRESS_BLOCKED;
  if (script.manner == PASSES_EARLY) copy_pass_on(task, state);
  bool is_blocked = holds(&task->chunk, script.blocks_at);
  meanwhile(AT_RUN, task->begin);
  if (is_blocked) return PROGRESS_BLOCKED;
  if (task->is_end) {
    REQUIRE(task->number >= outcome.retired && outcome.started == outcome.released + 1);
    REQUIRE(task->total->bytes == state->at && state->size == 0);
    outcome.ends++;
  }
  progress = copy_span(task, state);
  if (progress == PROGRESS_DONE) copy_pass_on(task, state);
  return progress;
}

static void copy_release(struct chunk_operator *op, struct task *task) {
  (void)op;
  struct copy_state *state = task->state;
  REQUIRE(!state->is_released);
  state->is_released = true;
  outcome.released += state->is_started;
}

static void copy_retire(struct chunk_operator *op, const struct task *task) {
  (void)op;
  REQUIRE(task->is_end || task->number == outcome.retired);
  outcome.retired += !task->is_end;
}

static size_t join(struct batch_joiner *joiner, struct batch *batch) {
  (void)joiner;
  return batch->data_size;
}

static unsigned note_claim(struct pass_context *own, uint64_t retired_up_to) {
  (void)own;
  (void)retired_up_to;
  return 0;
}

static void wake_pass(struct waker *waker) {
  (void)waker;
  if (!pass_wake_locked(pass)) job.wakes++;
}

void script_open(void) {
  rig_open();
  struct failure failure = {0};
  struct recipe recipe = {.format = "csv", .shape = SHAPE_STARTS, .dialect = DIALECT_DEFAULT};
  recipe.dialect.separator = token_of_byte(',');
  recipe.dialect.quoting = QUOTING_LOOSE;
  csv = program_compile(&recipe, &failure);
  gpu = gpu_create(&settings, 0, 0);
  ck_assert_msg(csv && gpu_open(gpu, &failure) &&
                    devices_open(&devices, &settings, workers_count(rig.workers), &failure),
                "%s", failure.message);
  runnable = (struct runnable){NULL, csv, engine_prepare(devices.cpu, csv, &failure)};
  pass = pass_create(&context, &failure);

  // A lane is parked only while another is idle.
  struct sized_lane lanes[2 * RIG_WORKERS];
  for (size_t i = 0; i < settings.gpu_lanes; i++) gpu_take_lane(gpu, 0, &lanes[i], &failure);
  for (size_t i = 0; i < settings.gpu_lanes; i++) gpu_give_lane(gpu, lanes[i]);
  ck_assert_int_eq(failure.kind, FAILURE_NONE);
}

void script_close(void) {
  rig_close();
  pass_destroy(pass);
  prepared_free((struct prepared *)runnable.prepared);
  program_free(csv);
  gpu_destroy(gpu);
  devices_close(&devices);
}

void script_reset(const char *input, size_t chunk_size) {
  script = (struct script){input, chunk_size, .range_end = UINT64_MAX};
  script.claim_fails_at = script.damage_at = script.run_fails_at = NO_POSITION;
  script.fed = script.blocks_at = NO_POSITION;
  outcome = (struct outcome){0};
}

void script_start(void) {
  static const struct operator_type type = {sizeof(struct copy_state), copy_run,
                                            .release = copy_release, .retire = copy_retire};
  static struct chunk_operator op = {.type = &type};
  static struct batch_joiner joiner = {join};
  rig_job_open(&job, 1);
  job.waker.wake = wake_pass;
  job.share.most_slots = 8;
  source_charge = holder_charge(&job.holder);
  head = (struct head){.size = strlen(script.input), .seekable = true};
  group_init(&group, workers_user(rig.workers, 1));
  context = (struct pass_context){&group,    &job.holder, &devices,   &rig.pool,
                                  &rig.pool, &job.share,  note_claim, .completion = &rig.shortage};
  struct pass_setup setup = {
      .op = &op,
      .joiner = &joiner,
      .head = &head,
      .gpu = script.on_gpu ? gpu : NULL,
      .chunk_size = script.chunk_size,
      .main = &runnable,
      .starts = &runnable,
      .record_start = NO_POSITION,
      .range_begin = script.range_begin,
      .range_end = script.range_end,
      .counts_lines = true,
      .has_decoder = script.has_decoder,
  };
  pass_start(pass, &setup);
  if (script.on_workers) group_start(&group, NULL);
}

bool take_turn(void) {
  static size_t busy;
  workers_lock(rig.workers);
  struct turn *turn = busy < RIG_WORKERS ? turn_next(&group.turn) : NULL;
  if (turn) {
    struct work *work = CONTAINER_OF(turn, struct work, turn);
    work->run(work, busy++);
    busy--;
  }
  workers_unlock(rig.workers);
  return turn != NULL;
}

bool client_read(void) {
  struct slot_list slots = STAILQ_HEAD_INITIALIZER(slots);
  uint64_t ids[MOST_INPUT];
  size_t count = 0;
  share_collect(&job.share, &slots);
  bool has_any = !STAILQ_EMPTY(&slots);
  for (const struct slot *slot = STAILQ_FIRST(&slots); slot; slot = STAILQ_NEXT(slot, link)) {
    REQUIRE(slot->batch.position == outcome.output_size);
    memcpy(outcome.output + outcome.output_size, slot->memory, slot->batch.data_size);
    outcome.output_size += slot->batch.data_size;
    if (slot->segment) ids[count++] = slot_id(slot);
  }
  share_note_sent(&job.share, &slots);
  REQUIRE(ring_release(&job.ring, ids, count));
  return has_any;
}

struct pass_result script_finish(void) {
  while (pass_is_running(pass)) {
    if (script.on_workers) {
      if (!client_read()) sched_yield();
    } else {
      REQUIRE(take_turn() || client_read());  // else it hangs
    }
  }
  client_read();
  charge_refund(&source_charge);
  REQUIRE(job.wakes > 0 && job.holder.memory == 0 && job.share.slots == 0);
  REQUIRE(outcome.started == outcome.released && gpu_load(gpu) == 0);
  rig_job_close(&job);
  return *pass_result(pass);
}
