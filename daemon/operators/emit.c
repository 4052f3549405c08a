// Writes a program's output to the sink. An emit that fills its room goes on in more.
#include "daemon/operators/edge.h"

// With less room than this left, the CPU engine writes by way of a copy.
enum { HEADROOM = 2 * OUTPUT_MIN_ROOM + 64 };

struct emit {
  struct job_operator base;
  atomic_bool has_learnt;
  _Atomic uint64_t expected_bytes, expected_marks;  // of a chunk
};

enum emit_step { EMIT_FIND, EMIT_PLACE, EMIT_WRITE };

struct emit_state {
  struct placement placement;
  enum emit_step step;
  struct edge_output edge;
  struct amount amount;     // counted, where the sink needs that
  const struct plan *plan;  // from that count, until the first emit has used it
  struct plan *own_plan;
};

static bool emit_count(const struct operator_setup *setup, struct task *task,
                       struct emit_state *state) {
  const struct counted *counted = count_cache_recall(setup->counts, task);
  struct tally tally = counted ? counted->tally : (struct tally){0};
  if (!counted && !task->is_last && task_has_more_to_run(task) &&
      !task_count(task, setup->programs, task->span, &state->own_plan, &tally)) {
    return false;
  }
  state->plan = counted ? counted->plan : state->own_plan;
  state->amount =
      (struct amount){tally.bytes + state->edge.tally.bytes, tally.marks + state->edge.tally.marks};
  return true;
}

static uint64_t likely_size(uint64_t expected, uint64_t so_far, uint64_t worst) {
  return smaller(larger(expected + expected / 16, so_far * 2), worst) + HEADROOM;
}

static struct wish emit_wish(const struct emit *emit, const struct task *task) {
  const struct program *program = emit->base.setup->programs->program;
  uint64_t size = task->span.end - task->span.from.position;
  uint64_t bytes = emit->has_learnt ? emit->expected_bytes : size;
  uint64_t marks = emit->has_learnt ? emit->expected_marks : size / 64;
  return (struct wish){
      .amount = {likely_size(bytes, task->tally.bytes, size * program->most_bytes),
                 likely_size(marks, task->tally.marks, size * program->most_marks)}};
}

// It rises at once and falls slowly, since too little room costs a second emit.
static void expectation_update(_Atomic uint64_t *expected, uint64_t seen) {
  uint64_t old = *expected;
  atomic_store_explicit(expected, larger(seen, old - old / 16), memory_order_relaxed);
}

static enum progress emit_write(struct emit *emit, struct task *task, struct emit_state *state) {
  const struct operator_setup *setup = emit->base.setup;
  struct sink *sink = setup->sink;
  if (!task_has_more_to_run(task)) return PROGRESS_DONE;
  for (; task_has_more_to_run(task); state->plan = NULL) {
    struct output room;
    struct tally tally;
    enum progress progress =
        sink->type->reserve(sink, task, &state->placement, emit_wish(emit, task), &room);
    if (progress != PROGRESS_DONE) return progress;
    if (!task_emit(task, setup->programs, task->span, state->plan, &room, &tally) ||
        !sink->type->commit(sink, task, &state->placement, &room, &tally)) {
      return PROGRESS_FAILED;
    }
    task_note_run(task, &tally);
  }
  expectation_update(&emit->expected_bytes, task->tally.bytes);
  expectation_update(&emit->expected_marks, task->tally.marks);
  if (!emit->has_learnt) emit->has_learnt = true;
  return PROGRESS_DONE;
}

static enum progress emit_run(struct chunk_operator *op, struct task *task) {
  struct emit *emit = CONTAINER_OF(op, struct emit, base.op);
  const struct operator_setup *setup = emit->base.setup;
  struct emit_state *state = task->state;
  struct sink *sink = setup->sink;
  enum progress progress = PROGRESS_DONE;
  if (state->step == EMIT_FIND) {
    progress = task_find_span(task, count_cache_exit(setup->counts, task));
    if (progress != PROGRESS_DONE) return progress;
    if (!edge_find(task, setup->programs->program, &state->edge)) return PROGRESS_FAILED;
    if (sink->type->begin && !emit_count(setup, task, state)) return PROGRESS_FAILED;
    state->step = EMIT_PLACE;
  }
  if (state->step == EMIT_PLACE) {
    const struct amount *amount = task->is_last ? NULL : &state->amount;
    if (sink->type->begin) progress = sink->type->begin(sink, task, &state->placement, amount);
    if (progress != PROGRESS_DONE) return progress;
    if (!edge_put(&state->edge, sink, task)) return PROGRESS_FAILED;
    state->step = EMIT_WRITE;
  }
  progress = emit_write(emit, task, state);
  if (progress != PROGRESS_DONE) return progress;
  struct edge_output closing = edge_closing(task, setup->layout);
  bool is_whole = edge_put(&closing, sink, task) &&
                  (!sink->type->end || sink->type->end(sink, task, &state->placement));
  return is_whole ? PROGRESS_DONE : PROGRESS_FAILED;
}

static void emit_release(struct chunk_operator *op, struct task *task) {
  (void)op;
  plan_free(((struct emit_state *)task->state)->own_plan);
}

static void emit_open(struct job_operator *op) {
  op->op.never_parks = op->setup->sink->type->begin != NULL;
}

const struct operator_kind operator_emit = {
    .type = {sizeof(struct emit_state), emit_run, .release = emit_release},
    .size = sizeof(struct emit),
    .open = emit_open,
};
