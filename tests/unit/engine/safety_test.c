// What an engine owes its other users when a client misbehaves, and what it refuses.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kernels/backend.h"
#include "tests/unit/engine/cases.h"
#include "tests/unit/engine/sample.h"

enum { SIZE = 128 << 10, ROOM = 40000, SECRET = 0xEE };

// A client that rewrites its input all the time, through a mapping of its own.
struct scribbler {
  uint8_t *input;
  const uint8_t *versions;  // two inputs
  atomic_bool stop;
};

static void *scribble(void *argument) {
  struct scribbler *scribbler = argument;
  for (size_t turn = 0; !scribbler->stop; turn++) {
    memcpy(scribbler->input, scribbler->versions + turn % 2 * SIZE, SIZE);
  }
  return NULL;
}

// Runs every call on `data`, and checks only that they keep within bounds.
static void run_job(const struct rig *rig, const struct prepared *prepared, const uint8_t *data,
                    const struct output *output) {
  struct chunk chunk = {.data = data, .size = SIZE, .ends = true};
  struct failure failure = {0};
  struct summary summary;
  struct plan *plan = NULL;
  struct tally tally;
  ck_assert(lane_load(rig->lane, &chunk, &failure));
  if (!prepared->program->nest)
    ck_assert(lane_summarize(rig->lane, prepared, 0, SIZE, &summary, &failure));
  ck_assert(lane_count(rig->lane, prepared, (struct carry){0}, SIZE, &plan, &tally, &failure));
  ck_assert(
      lane_emit(rig->lane, prepared, (struct carry){0}, SIZE, plan, output, &tally, &failure));
  ck_assert_uint_le(tally.carry.position, SIZE);
  ck_assert_uint_le(tally.bytes, output->byte_room);
  ck_assert_uint_le(tally.marks, output->mark_room);
  plan_free(plan);
  lane_unload(rig->lane);
}

static void run_round(const struct rig *rig, uint32_t round, uint8_t *theirs, const uint8_t *ours) {
  static sample_maker *const makers[] = {sample_delimiter, sample_format, sample_builtin,
                                         sample_json};
  struct random random = {test_seed() << 32 | round};
  struct sample *sample = calloc(1, sizeof *sample);
  makers[round % 4](sample, &random, round / 4);
  struct failure failure = {0};
  struct prepared *prepared = engine_prepare(rig->engine, sample->program, &failure);
  ck_assert_msg(prepared, "%s", failure.message);
  uint32_t width = engine_has_width(8) ? 8 : 4;
  struct fenced bytes = fenced_open(rig, ROOM, 0, true, false);
  struct fenced marks = fenced_open(rig, (size_t)ROOM * width, 0, true, false);
  struct output output = {bytes.data, ROOM, marks.data, ROOM, width, 0, false};

  // Another user's job leaves what it can in the lane.
  uint8_t *versions = malloc((size_t)2 * SIZE);
  memset(versions, SECRET, SIZE);
  run_job(rig, prepared, versions, &output);
  memset(bytes.data, 0, ROOM);

  sample_fill(sample, &random, versions, SIZE);
  sample_fill(sample, &random, versions + SIZE, SIZE);
  for (size_t i = 0; i < (size_t)2 * SIZE; i++) versions[i] -= versions[i] == SECRET;
  memcpy(theirs, versions, SIZE);
  struct scribbler scribbler = {.input = theirs, .versions = versions};
  pthread_t thread;
  ck_assert_int_eq(pthread_create(&thread, NULL, scribble, &scribbler), 0);
  for (int i = 0; i < 4; i++) {
    run_job(rig, prepared, ours, &output);
    ck_assert_msg(!memchr(bytes.data, SECRET, ROOM), "%s: another job's bytes", sample->recipe);
  }
  scribbler.stop = true;
  pthread_join(thread, NULL);
  ck_assert(fenced_is_intact(rig, &bytes) && fenced_is_intact(rig, &marks));

  free(versions);
  fenced_close(rig, &bytes);
  fenced_close(rig, &marks);
  prepared_free(prepared);
  sample->free_program(sample->program);
  free(sample);
}

START_TEST(changing_input_stays_in_bounds) {
  struct rig rig;
  if (!rig_open(&rig, (enum subject)_i)) return;
  int file = memfd_create("input", 0);
  ck_assert_int_eq(ftruncate(file, SIZE), 0);
  uint8_t *theirs = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  struct fenced ours = fenced_open(&rig, SIZE, 0, false, false);
  ck_assert(theirs != MAP_FAILED);
  ck_assert(mmap(ours.data, SIZE, PROT_READ, MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED);
  ck_assert_int_eq(mprotect(ours.data + SIZE, ours.extent - SIZE, PROT_NONE), 0);
  for (uint32_t round = 0; round < rig_scale(32); round++)
    run_round(&rig, round, theirs, ours.data);
  fenced_close(&rig, &ours);
  munmap(theirs, SIZE);
  close(file);
  rig_close(&rig);
}
END_TEST

START_TEST(cpu_refuses_device_memory) {
  struct rig rig;
  if (!rig_open(&rig, (enum subject)_i)) return;
  struct failure failure = {0};
  ck_assert_ptr_null(engine_allocate(rig.engine, 1, &failure));
  ck_assert_int_eq(failure.kind, FAILURE_UNAVAILABLE);
  failure = (struct failure){0};
  ck_assert(!lane_load(rig.lane, &(struct chunk){.size = 1, .on_device = true}, &failure));
  ck_assert_int_eq(failure.kind, FAILURE_UNAVAILABLE);
  rig_close(&rig);
}
END_TEST

void add_safety_cases(Suite *suite, enum subject subject) {
  add_case(suite, subject, "changing", changing_input_stays_in_bounds);
  if (subject != SUBJECT_CUDA) add_case(suite, subject, "refusals", cpu_refuses_device_memory);
}
