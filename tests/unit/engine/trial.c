// One trial: summarize, count, and emit in several ways, each against the scalar interpreter.
#include "tests/unit/engine/trial.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/blank_tail.h"
#include "kernels/scalar.h"

struct trial {
  const struct rig *rig;
  const struct sample *sample;
  const struct program *program;
  const struct prepared *prepared;
  struct random *random;
  const char *name;
  char call[128];  // what is being checked

  struct chunk chunk;   // in plain host memory, for the interpreter
  struct chunk placed;  // the same, where the engine gets it
  struct carry start;
  uint64_t end;

  struct tally whole;    // what the interpreter did
  struct output wanted;  // and what it wrote, with 64-bit marks
};

// Check's own assertions cost a system call each, even when they hold.
__attribute__((format(printf, 3, 4))) static void expect(const struct trial *trial, bool holds,
                                                         const char *format, ...) {
  if (holds) return;
  char detail[320];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(detail, sizeof detail, format, arguments);
  va_end(arguments);
  const struct chunk *chunk = &trial->placed;
  ck_abort_msg("%s\n  %s\n  %s chunk of %zu at %" PRIu64
               ", address %% 256 = %u, margins %u %u%s; "
               "span +%" PRIu64 " to +%" PRIu64 ", state %u\n  %s: %s",
               trial->name, trial->sample->recipe, chunk->on_device ? "device" : "host",
               chunk->size, chunk->position, (unsigned)((uintptr_t)chunk->data % 256),
               chunk->before, chunk->after, chunk->ends ? ", ends" : "",
               trial->start.position - chunk->position, trial->end - chunk->position,
               trial->start.state, trial->call, detail);
}

static void expect_equal(const struct trial *trial, const char *what, uint64_t got,
                         uint64_t wanted) {
  expect(trial, got == wanted, "%s is %" PRId64 ", not %" PRId64, what, (int64_t)got,
         (int64_t)wanted);
}

static void expect_tally(const struct trial *trial, const struct tally *got,
                         const struct tally *wanted) {
  expect_equal(trial, "position", got->carry.position, wanted->carry.position);
  expect_equal(trial, "failed", got->failed, wanted->failed);
  expect_equal(trial, "bytes", got->bytes, wanted->bytes);
  expect_equal(trial, "marks", got->marks, wanted->marks);
  expect_equal(trial, "last_start", got->last_start, wanted->last_start);
  if (wanted->failed) {
    expect_equal(trial, "reason", got->reason, wanted->reason);
  } else {
    expect_equal(trial, "state", got->carry.state, wanted->carry.state);
    expect_equal(trial, "counter", (uint64_t)got->carry.counter, (uint64_t)wanted->carry.counter);
    expect_equal(trial, "blank_lines", got->carry.blank_lines, wanted->carry.blank_lines);
    expect_equal(trial, "nest_state", got->carry.nest_state, wanted->carry.nest_state);
    for (size_t i = 0; i < STACK_DEPTH / 32; i++) {
      expect(trial, got->carry.stack[i] == wanted->carry.stack[i], "stack word %zu is %#x, not %#x",
             i, got->carry.stack[i], wanted->carry.stack[i]);
    }
  }
}

static uint64_t least(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}

// One column of a summary. The whole of one is too slow for large machines on large inputs.
static struct effect effect_of(const struct program *program, const struct chunk *chunk,
                               uint32_t state, uint64_t begin, uint64_t end) {
  struct effect effect = {.next = (uint8_t)state};
  for (uint64_t at = begin; at < end; at++) {
    const struct rule *rule =
        scalar_rule_at(program, chunk, (struct carry){.position = at, .state = effect.next});
    struct effect step = {
        .counter = (rule->counter == COUNTER_UP) - (rule->counter == COUNTER_DOWN),
        .next = rule->next,
        .resets = rule->counter == COUNTER_RESET};
    effect = effect_then(effect, step);
  }
  return effect;
}

static void check_summary(struct trial *trial) {
  struct summary summary;
  struct failure failure = {0};
  uint64_t begin = trial->start.position;
  memset(&summary, FENCE_FILL, sizeof summary);
  snprintf(trial->call, sizeof trial->call, "summarize");
  bool done =
      lane_summarize(trial->rig->lane, trial->prepared, begin, trial->end, &summary, &failure);
  expect(trial, done, "%s", failure.message);
  expect_equal(trial, "begin", summary.begin, begin);
  expect_equal(trial, "end", summary.end, trial->end);
  uint64_t tail = blank_tail_begin(trial->program, &trial->chunk);
  expect_equal(trial, "blank_lines", summary.blank_lines,
               blank_tail_count(&trial->chunk, tail, begin, trial->end));

  uint32_t states = trial->program->state_count;
  uint64_t first = random_below(trial->random, states);
  for (uint64_t i = 0; i < least(states, 1 + 100000 / (trial->end - begin + 1)); i++) {
    uint32_t state = (uint32_t)((first + i) % states);
    struct effect wanted = effect_of(trial->program, &trial->chunk, state, begin, trial->end);
    snprintf(trial->call, sizeof trial->call, "summarize from state %u", state);
    expect_equal(trial, "next", summary.from[state].next, wanted.next);
    expect_equal(trial, "resets", summary.from[state].resets, wanted.resets);
    expect_equal(trial, "counter", (uint64_t)summary.from[state].counter, (uint64_t)wanted.counter);
  }
}

static void check_count(struct trial *trial, struct lane *lane, struct plan **plan) {
  struct tally tally;
  struct failure failure = {0};
  snprintf(trial->call, sizeof trial->call, "count%s", plan ? " for a plan" : "");
  bool done = lane_count(lane, trial->prepared, trial->start, trial->end, plan, &tally, &failure);
  expect(trial, done, "%s", failure.message);
  expect_tally(trial, &tally, &trial->whole);
}

// Compares what one emit wrote with the interpreter's output from `before` on.
static void expect_output(const struct trial *trial, const struct output *output,
                          const struct tally *before, const struct tally *piece) {
  uint8_t *got = malloc(piece->bytes + piece->marks * output->mark_width + 1);
  const uint8_t *bytes = trial->wanted.bytes + before->bytes;
  rig_copy(trial->rig, got, output->bytes, piece->bytes);
  for (uint64_t i = 0; i < piece->bytes; i++) {
    if (got[i] == bytes[i]) continue;
    expect(trial, false, "byte %" PRIu64 " is %#x, not %#x", before->bytes + i, got[i], bytes[i]);
  }
  const uint64_t *marks = (const uint64_t *)trial->wanted.marks + before->marks;
  rig_copy(trial->rig, got, output->marks, piece->marks * output->mark_width);
  for (uint64_t i = 0; i < piece->marks; i++) {
    uint64_t mark = output->mark_width == 4 ? ((uint32_t *)got)[i] : ((uint64_t *)got)[i];
    if (mark == marks[i]) continue;
    expect(trial, false, "mark %" PRIu64 " is %" PRIu64 ", not %" PRIu64, before->marks + i, mark,
           marks[i]);
  }
  free(got);
}

// How far a job gets with marks of `width`: to the first that does not fit.
static struct tally reach_of(const struct trial *trial, uint32_t width) {
  if (width == 8) return trial->whole;
  const uint64_t *marks = trial->wanted.marks;
  struct output cut = trial->wanted;
  cut.mark_room = 0;
  while (cut.mark_room < trial->whole.marks && marks[cut.mark_room] <= INT32_MAX) cut.mark_room++;
  if (cut.mark_room == trial->whole.marks) return trial->whole;
  return scalar_run(trial->program, &trial->chunk, trial->start, trial->end, &cut);
}

static bool same_place(const struct tally *a, const struct tally *b) {
  return a->carry.position == b->carry.position && a->failed == b->failed;
}

// Emits again and again into the same room, until the job is over.
static void check_emits(struct trial *trial, struct output output, const struct plan *plan) {
  const struct tally reach = reach_of(trial, output.mark_width);
  const bool promised_whole = output.on_device == trial->rig->has_device &&
                              reach.bytes <= output.byte_room && reach.marks <= output.mark_room;
  struct tally done = {.carry = trial->start};
  struct tally got;
  struct failure failure = {0};
  for (bool first = true; !same_place(&done, &trial->whole); first = false) {
    snprintf(trial->call, sizeof trial->call, "emit from +%" PRIu64 " to %s, room %zu %zu x%u%s",
             done.carry.position - trial->chunk.position, output.on_device ? "device" : "host",
             output.byte_room, output.mark_room, output.mark_width, plan ? ", planned" : "");
    output.byte_base = trial->wanted.byte_base + done.bytes;
    bool emitted = lane_emit(trial->rig->lane, trial->prepared, done.carry, trial->end,
                             first ? plan : NULL, &output, &got, &failure);
    if (same_place(&done, &reach)) {
      expect(trial, !emitted && failure.kind == FAILURE_INPUT, "a mark past 32 bits is no error");
      return;
    }
    expect(trial, emitted, "%s", failure.message);
    uint64_t stop = got.carry.position + got.failed;
    expect(trial, stop > done.carry.position && stop <= reach.carry.position + reach.failed,
           "stopped at +%" PRIu64 ", failed %d", stop - trial->chunk.position, got.failed);
    expect(trial, got.bytes <= output.byte_room && got.marks <= output.mark_room, "over its room");
    struct tally wanted = reach;
    if (!first || !(promised_whole || same_place(&got, &reach))) {
      wanted = scalar_run(trial->program, &trial->chunk, done.carry, stop, NULL);
    }
    expect_tally(trial, &got, &wanted);
    expect_output(trial, &output, &done, &got);
    got.bytes += done.bytes;
    got.marks += done.marks;
    done = got;
  }
}

static void check_room(struct trial *trial, size_t byte_room, size_t mark_room,
                       const struct plan *plan) {
  const struct rig *rig = trial->rig;
  struct random *random = trial->random;
  uint32_t width = random_one_in(random, 2) ? 4 : 8;
  if (!engine_has_width(width)) width = 12 - width;
  if (!trial->program->most_bytes) byte_room = 0;
  if (!trial->program->most_marks) mark_room = 0;
  bool on_device = rig->has_device && random_one_in(random, 2);
  struct fenced bytes =
      fenced_open(rig, byte_room, random_size(random, 63), random_one_in(random, 2), on_device);
  struct fenced marks = fenced_open(rig, mark_room * width, random_size(random, 15) * width,
                                    random_one_in(random, 2), on_device);
  struct output output = {.bytes = trial->program->most_bytes ? bytes.data : NULL,
                          .byte_room = byte_room,
                          .marks = trial->program->most_marks ? marks.data : NULL,
                          .mark_room = mark_room,
                          .mark_width = width,
                          .on_device = on_device};
  check_emits(trial, output, plan);
  expect(trial, fenced_is_intact(rig, &bytes), "wrote bytes outside the room");
  expect(trial, fenced_is_intact(rig, &marks), "wrote marks outside the room");
  fenced_close(rig, &bytes);
  fenced_close(rig, &marks);
}

// A room that takes several emits, but not so many that a large trial gets slow.
static size_t small_room(struct random *random, uint64_t total) {
  size_t room = total / 24 > OUTPUT_MIN_ROOM ? total / 24 : OUTPUT_MIN_ROOM;
  return random_one_in(random, 2) ? room : room + random_size(random, total);
}

static void check_calls(struct trial *trial) {
  const struct rig *rig = trial->rig;
  struct failure failure = {0};
  expect(trial, lane_load(rig->lane, &trial->placed, &failure), "%s", failure.message);
  expect(trial, lane_load(rig->other_lane, &trial->placed, &failure), "%s", failure.message);
  if (!trial->program->nest) check_summary(trial);
  check_count(trial, rig->lane, NULL);
  struct plan *plan = NULL;
  check_count(trial, random_one_in(trial->random, 2) ? rig->lane : rig->other_lane, &plan);

  // Only the output that an engine writes in place is sure to go into a room of just its size.
  size_t bytes = trial->whole.bytes;
  size_t marks = trial->whole.marks;
  size_t floor = rig->has_device ? OUTPUT_MIN_ROOM : 0;
  check_room(trial, bytes > floor ? bytes : floor, marks > floor ? marks : floor, plan);
  check_room(trial, 2 * bytes + OUTPUT_MIN_ROOM, 2 * marks + OUTPUT_MIN_ROOM, NULL);
  bytes = small_room(trial->random, bytes);
  marks = small_room(trial->random, marks);
  check_room(trial, bytes, marks, random_one_in(trial->random, 2) ? plan : NULL);
  plan_free(plan);
  lane_unload(rig->other_lane);
  lane_unload(rig->lane);
}

// Mostly 0. Else such that what follows is likely to cross 2^31 or 2^32, or lies far past both.
static uint64_t random_base(struct random *random, uint64_t size) {
  static const uint64_t edges[] = {0, 0, 0, 1ULL << 31, 1ULL << 31, 1ULL << 32, 1ULL << 44};
  uint64_t edge = RANDOM_PICK(random, edges);
  return edge ? edge - random_between(random, 0, size + 1) : 0;
}

static uint64_t random_trim(struct random *random, uint64_t most) {
  return random_one_in(random, 2) ? 0 : random_size(random, most);
}

// A nested program that fails on the way starts afresh. Any other goes on.
static struct carry carry_at(const struct program *program, const struct chunk *all,
                             uint64_t position) {
  if (program->nest) {
    struct tally tally =
        scalar_run(program, all, (struct carry){.position = all->position}, position, NULL);
    return tally.failed ? (struct carry){.position = position} : tally.carry;
  }
  struct effect effect = effect_of(program, all, 0, all->position, position);
  return (struct carry){.position = position, .counter = effect.counter, .state = effect.next};
}

// Cuts a chunk and a span out of the input, and finds the true carry at the span's start.
static void choose_span(struct trial *trial, const uint8_t *input, size_t size, size_t front,
                        size_t back) {
  struct random *random = trial->random;
  const struct chunk all = {.data = input,
                            .size = front + size + back,
                            .position = random_base(random, size),
                            .ends = true};
  uint64_t after = random_one_in(random, 2) ? MARGIN : trial->program->lookahead;
  trial->chunk = (struct chunk){.data = input + front,
                                .size = size,
                                .position = all.position + front,
                                .before = (uint32_t)least(front, MARGIN),
                                .after = (uint32_t)least(back, after),
                                .ends = back <= after};
  uint64_t begin = trial->chunk.position + random_trim(random, size / 2);
  trial->end = trial->chunk.position + size - random_trim(random, size / 2);
  trial->start = carry_at(trial->program, &all, begin);
  if (trial->program->counts && !trial->program->nest && random_one_in(random, 8))
    trial->start.counter += 5LL << 30;
}

static void run_interpreter(struct trial *trial) {
  size_t size = trial->end - trial->start.position;
  struct output *wanted = &trial->wanted;
  wanted->byte_room = size * trial->program->most_bytes;
  wanted->mark_room = size * trial->program->most_marks;
  wanted->bytes = malloc(wanted->byte_room + 1);
  wanted->marks = malloc(wanted->mark_room * sizeof(uint64_t) + 1);
  wanted->mark_width = sizeof(uint64_t);
  wanted->byte_base = random_base(trial->random, size);
  trial->whole = scalar_run(trial->program, &trial->chunk, trial->start, trial->end, wanted);
}

void trial_run(const struct rig *rig, const struct sample *sample, const struct prepared *prepared,
               struct random *random, size_t size, const char *name) {
  struct trial trial = {.rig = rig,
                        .sample = sample,
                        .program = sample->program,
                        .prepared = prepared,
                        .random = random,
                        .name = name};
  size_t front = random_one_in(random, 3) ? 0 : random_below(random, 600);
  size_t back = random_one_in(random, 3) ? 0 : random_below(random, 600);
  uint8_t *input = malloc(front + size + back + 1);
  sample_fill(sample, random, input, front + size + back);
  choose_span(&trial, input, size, front, back);
  run_interpreter(&trial);

  const struct chunk *chunk = &trial.chunk;
  size_t gap = random_trim(random, 255);
  bool at_end = random_one_in(random, 2);
  bool on_device = rig->has_device && random_one_in(random, 2);
  struct fenced memory =
      fenced_open(rig, chunk->before + size + chunk->after, gap, at_end, on_device);
  rig_copy(rig, memory.data, chunk->data - chunk->before, memory.size);
  trial.placed = *chunk;
  trial.placed.data = memory.data + chunk->before;
  trial.placed.on_device = on_device;
  check_calls(&trial);

  fenced_close(rig, &memory);
  free(trial.wanted.bytes);
  free(trial.wanted.marks);
  free(input);
}
