// Runs programs through the scalar interpreter, and compares what they give with an answer.
#include "tests/unit/machine/harness.h"

#include <stdio.h>
#include <stdlib.h>

// What a job has produced so far.
struct run {
  uint8_t bytes[MAX_OUTPUT];
  uint64_t marks[MAX_OUTPUT];
  struct tally tally;
};

static const struct tally no_tally = {.last_start = NO_POSITION};

struct program *compile(struct recipe recipe) {
  struct failure failure = {0};
  struct program *program = program_compile(&recipe, &failure);
  REQUIRE(program, "%s", failure.message);
  return program;
}

struct programs programs_compile(struct recipe recipe) {
  static const enum shape splits[] = {SHAPE_STARTS, SHAPE_SPANS, SHAPE_RECORDS, SHAPE_SPANS,
                                      SHAPE_RECORDS};
  static const enum shape outputs[] = {SHAPE_BYTES, SHAPE_INDEXES, SHAPE_BYTES_AND_INDEXES};
  bool split = recipe.shape <= SHAPE_RECORDS;
  struct programs all = {.count = split ? COUNT_OF(splits) : COUNT_OF(outputs)};
  for (size_t i = 0; i < all.count; i++) {
    recipe.shape = split ? splits[i] : outputs[i];
    recipe.strip = i >= 3;
    all.recipes[i] = recipe;
    all.programs[i] = compile(recipe);
    REQUIRE(program_fingerprint(all.programs[i]) == program_fingerprint(all.programs[0]),
            "shapes differ in their fingerprints");
  }
  return all;
}

void programs_free(struct programs *programs) {
  for (size_t i = 0; i < programs->count; i++) program_free(programs->programs[i]);
}

struct chunk chunk_of(const struct program *program, const struct input *input, size_t begin,
                      size_t end) {
  bool ends = input->size - end < program->lookahead;
  return (struct chunk){
      .data = input->bytes + begin,
      .size = end - begin,
      .position = begin,
      .before = begin < MARGIN ? begin : MARGIN,
      .after = ends ? input->size - end : program->lookahead,
      .ends = ends,
  };
}

static struct output run_room(struct run *run) {
  return (struct output){
      .bytes = run->bytes + run->tally.bytes,
      .byte_room = MAX_OUTPUT - run->tally.bytes,
      .marks = run->marks + run->tally.marks,
      .mark_room = MAX_OUTPUT - run->tally.marks,
      .mark_width = sizeof *run->marks,
      .byte_base = run->tally.bytes,
  };
}

static void run_add(struct run *run, struct tally tally) {
  tally.bytes += run->tally.bytes;
  tally.marks += run->tally.marks;
  if (tally.last_start == NO_POSITION) tally.last_start = run->tally.last_start;
  run->tally = tally;
}

static void run_up_to(struct run *run, const struct program *program, const struct input *input,
                      size_t end) {
  if (run->tally.failed) return;
  struct chunk chunk = chunk_of(program, input, run->tally.carry.position, end);
  struct output output = run_room(run);
  run_add(run, scalar_run(program, &chunk, run->tally.carry, end, &output));
}

static void run_to_the_end(struct run *run, const struct program *program,
                           const struct input *input) {
  run_up_to(run, program, input, input->size);
  if (run->tally.failed) return;
  struct output output = run_room(run);
  run_add(run, scalar_finish(program, run->tally.carry, &output));
}

static void expected_add_record(struct run *run, const struct recipe *recipe,
                                const struct input *input, struct record record) {
  size_t end = recipe->strip ? record.content_end : record.end;
  if (recipe->shape == SHAPE_RECORDS) {
    memcpy(run->bytes + run->tally.bytes, input->bytes + record.start, end - record.start);
    run->tally.bytes += end - record.start;
    run->marks[run->tally.marks++] = run->tally.bytes;
    return;
  }
  run->marks[run->tally.marks++] = record.start;
  if (recipe->shape == SHAPE_SPANS) run->marks[run->tally.marks++] = end;
}

static void expected_make(struct run *run, const struct recipe *recipe, const struct input *input,
                          const struct answer *answer) {
  run->tally = no_tally;
  for (size_t i = 0; i < answer->record_count; i++) {
    expected_add_record(run, recipe, input, answer->records[i]);
  }
  if (recipe->shape <= SHAPE_RECORDS) return;
  memcpy(run->bytes, answer->bytes, answer->size);
  memcpy(run->marks, answer->indexes, answer->size * sizeof *run->marks);
  run->tally.bytes = recipe->shape == SHAPE_INDEXES ? 0 : answer->size;
  run->tally.marks = recipe->shape == SHAPE_BYTES ? 0 : answer->size;
}

// Returns what differs, or NULL.
static const char *run_compare(const struct run *run, const struct run *expected,
                               const struct program *program, enum shape shape,
                               const struct answer *answer) {
  const struct tally *tally = &run->tally;
  if (tally->failed != answer->fails) return "whether it fails";
  if (tally->failed) {
    bool names_record = program->reasons[tally->reason].names_record;
    uint64_t position = names_record ? tally->last_start : tally->carry.position;
    if (position != answer->error_position) return "the error's position";
    const char *reason = program->reasons[tally->reason].text;
    if (answer->error_words && !strstr(reason, answer->error_words)) return reason;
  }
  // A split that fails has begun one record more, and must not have ended it.
  size_t open_marks = tally->failed && (shape == SHAPE_STARTS || shape == SHAPE_SPANS);
  bool open_bytes = tally->failed && shape == SHAPE_RECORDS;
  if (tally->marks - expected->tally.marks > open_marks) return "the number of marks";
  if (tally->bytes < expected->tally.bytes) return "too few bytes";
  if (tally->bytes > expected->tally.bytes && !open_bytes) return "too many bytes";
  if (memcmp(run->bytes, expected->bytes, expected->tally.bytes) != 0) return "the bytes";
  if (memcmp(run->marks, expected->marks, expected->tally.marks * sizeof *run->marks) != 0) {
    return "the marks";
  }
  return NULL;
}

static bool carries_equal(struct carry one, struct carry other) {
  return one.position == other.position && one.state == other.state &&
         one.counter == other.counter && one.blank_lines == other.blank_lines;
}

// A nested program has no summaries.
static struct carry carry_by_summaries(const struct program *program, const struct input *input,
                                       size_t end) {
  size_t edges[] = {0, end / 2, end};
  struct carry carry = {0};
  for (int i = 0; i < 2 && !program->nest; i++) {
    struct chunk chunk = chunk_of(program, input, edges[i], edges[i + 1]);
    struct summary summary;
    scalar_summarize(program, &chunk, edges[i], edges[i + 1], &summary);
    carry = summary_apply(&summary, carry);
  }
  return carry;
}

// At a range's edge, the marks so far and a closing one must end exactly the earlier records.
static bool closes_earlier_records(const struct run *run, const struct program *program,
                                   const struct input *input, const struct answer *answer) {
  struct carry carry = run->tally.carry;
  for (size_t i = 0; i < answer->record_count; i++) {
    if (answer->records[i].start != carry.position) continue;
    struct chunk chunk = chunk_of(program, input, carry.position, carry.position + 1);
    bool closes = scalar_rule_at(program, &chunk, carry)->flags & RULE_CLOSES;
    return run->tally.marks + closes == (program->mark_space == MARKS_IN_INPUT ? 2 * i : i);
  }
  return true;
}

static const char *cut_compare(const struct programs *all, size_t index, const struct input *input,
                               size_t cut, struct carry summarized, const struct run *expected,
                               const struct answer *answer) {
  const struct program *program = all->programs[index];
  enum shape shape = all->recipes[index].shape;
  struct run run;
  run.tally = no_tally;
  run_up_to(&run, program, input, cut);
  if (!run.tally.failed && !program->nest && !carries_equal(run.tally.carry, summarized))
    return "the carry";
  if (!run.tally.failed && (shape == SHAPE_SPANS || shape == SHAPE_RECORDS) &&
      !closes_earlier_records(&run, program, input, answer)) {
    return "RULE_CLOSES";
  }
  run_to_the_end(&run, program, input);
  return run_compare(&run, expected, program, shape, answer);
}

const char *input_in_hex(const struct input *input) {
  static char hex[2 * MAX_INPUT + 1];
  hex[0] = '\0';
  for (size_t i = 0; i < input->size; i++) snprintf(hex + 2 * i, 3, "%02x", input->bytes[i]);
  return hex;
}

void programs_expect(const struct programs *programs, const struct input *input,
                     const struct answer *answer) {
  static struct run expected[COUNT_OF(programs->programs)];
  REQUIRE(programs->count > 0, "there are no programs to try");
  for (size_t i = 0; i < programs->count; i++) {
    expected_make(&expected[i], &programs->recipes[i], input, answer);
  }
  // The work is quadratic, so a long input is cut only here and there.
  size_t stride = input->size <= 64 ? 1 : input->size / 8;
  for (size_t cut = 0; cut <= input->size; cut += stride) {
    // One shape's summaries must serve all the others.
    struct carry carry = carry_by_summaries(programs->programs[cut % programs->count], input, cut);
    for (size_t i = 0; i < programs->count; i++) {
      const char *wrong = cut_compare(programs, i, input, cut, carry, &expected[i], answer);
      REQUIRE(!wrong, "wrong: %s, in shape %d, strip %d, cut at %zu of %.400s", wrong,
              programs->recipes[i].shape, programs->recipes[i].strip, cut, input_in_hex(input));
    }
  }
}

void expect_output(struct recipe recipe, const char *input, const char *output) {
  struct program *program = compile(recipe);
  struct input whole = input_of(input);
  struct run run = {.tally = no_tally};
  run_to_the_end(&run, program, &whole);
  ck_assert(!run.tally.failed);
  ck_assert_str_eq((const char *)run.bytes, output);
  ck_assert_uint_eq(run.tally.bytes, strlen(output));
  program_free(program);
}

void expect_refusal(struct recipe recipe, const char *message_part) {
  struct failure failure = {0};
  ck_assert_msg(!program_compile(&recipe, &failure), "no refusal with: %s", message_part);
  ck_assert_int_eq(failure.kind, FAILURE_USAGE);
  ck_assert_msg(strstr(failure.message, message_part), "<%s> lacks <%s>", failure.message,
                message_part);
}
