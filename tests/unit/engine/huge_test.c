// Chunks, counts and outputs past 2^32, in one call. The input repeats one period, after which the
// program is back in its first state, so the interpreter need only run over that.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kernels/scalar.h"
#include "tests/unit/engine/cases.h"
#include "tests/unit/engine/sample.h"

// Whole pages, but no divisor of 2^32, so that an index that wraps lands on other bytes.
enum { PERIOD = 3 << 20 };

struct job {
  struct recipe recipe;
  uint32_t periods;
  bool on_host;  // fast enough for every CPU variant, and so run there too
};

#define CSV                 \
  {.separator = {1, {','}}, \
   .comment = {0},          \
   .quote = '"',            \
   .escape = NO_BYTE,       \
   .quote_escape = NO_BYTE, \
   .quoting = QUOTING_LOOSE}
#define TEXT(string) {(const uint8_t *)(string), sizeof(string) - 1}
#define FAN_OUT TEXT("a \"\\n\" a\na any a $ \"0123456789abcde\"\n")

static const struct job jobs[] = {
    {{.format = "delimited", .delimiter = TEXT("\n"), .shape = SHAPE_STARTS}, 1400, true},
    {{.machine = FAN_OUT, .shape = SHAPE_BYTES_AND_INDEXES}, 90, true},
    {{.machine = FAN_OUT, .shape = SHAPE_BYTES}, 90, false},
    {{.format = "delimited", .delimiter = TEXT("\r\n"), .shape = SHAPE_RECORDS, .strip = true},
     1500,
     false},
    {{.format = "csv", .dialect = CSV, .shape = SHAPE_SPANS}, 1400, false},
    {{.format = "lines", .dialect = CSV, .lines_per_record = 1, .shape = SHAPE_RECORDS},
     1400,
     false},
    {{.builtin = "jsonl-minify", .shape = SHAPE_BYTES}, 1500, false},
};

// Rows of plain and quoted fields, of which the last ends with the period.
static void fill_period(uint8_t *period) {
  struct random random = {test_seed()};
  for (size_t at = 0; at < PERIOD; at++) period[at] = (uint8_t)random_between(&random, 'a', 'z');
  for (size_t at = 100; at < PERIOD - 100; at += random_between(&random, 10, 150)) {
    const char *word = random_one_in(&random, 3) ? ",\"a \"\" b\"," : "\r\n";
    for (size_t i = 0; word[i]; i++) period[at + i] = (uint8_t)word[i];
  }
  period[PERIOD - 2] = '\r';
  period[PERIOD - 1] = '\n';
}

static uint8_t *repeat_on_device(const struct rig *rig, const uint8_t *period, size_t size) {
  struct failure failure = {0};
  uint8_t *data = engine_allocate(rig->engine, size, &failure);
  ck_assert_msg(data, "%s", failure.message);
  rig_copy(rig, data, period, PERIOD);
  for (size_t done = PERIOD; done < size; done *= 2) {
    rig_copy(rig, data + done, data, done < size - done ? done : size - done);
  }
  return data;
}

// Maps the same pages again and again, so that it takes next to no memory.
static uint8_t *repeat_on_host(const uint8_t *period, size_t size) {
  int file = memfd_create("period", 0);
  ck_assert_int_eq(write(file, period, PERIOD), PERIOD);
  uint8_t *data = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ck_assert(data != MAP_FAILED);
  for (size_t at = 0; at < size; at += PERIOD) {
    ck_assert(mmap(data + at, PERIOD, PROT_READ, MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED);
  }
  close(file);
  return data;
}

static void *allocate(const struct rig *rig, size_t size) {
  struct failure failure = {0};
  void *memory =
      rig->has_device ? engine_allocate(rig->engine, size + 1, &failure) : malloc(size + 1);
  ck_assert_msg(memory, "%s", failure.message);
  return memory;
}

static void release(const struct rig *rig, void *memory) {
  if (rig->has_device) {
    engine_free(rig->engine, memory);
  } else {
    free(memory);
  }
}

// Compares the output for period number `index` with the interpreter's.
static void check_period(const struct rig *rig, const struct program *program, struct chunk period,
                         struct tally each, const struct output *output, uint64_t index) {
  size_t size = each.marks * sizeof(uint64_t) + each.bytes;
  uint8_t *wanted = malloc(size);
  uint8_t *got = malloc(size);
  struct output reference = {.bytes = wanted + size - each.bytes,
                             .byte_room = each.bytes,
                             .marks = wanted,
                             .mark_room = each.marks,
                             .mark_width = sizeof(uint64_t),
                             .byte_base = index * each.bytes};
  period.position = index * PERIOD;
  scalar_run(program, &period, (struct carry){.position = period.position},
             period.position + PERIOD, &reference);
  rig_copy(rig, got, (uint64_t *)output->marks + index * each.marks, size - each.bytes);
  rig_copy(rig, got + size - each.bytes, output->bytes + index * each.bytes, each.bytes);
  ck_assert_msg(memcmp(got, wanted, size) == 0, "the output for period %zu differs", (size_t)index);
  free(wanted);
  free(got);
}

static void check_totals(const struct tally *tally, struct tally each, uint64_t periods) {
  ck_assert(!tally->failed);
  ck_assert_uint_eq(tally->carry.position, periods * PERIOD);
  ck_assert_uint_eq(tally->carry.state, 0);
  ck_assert_uint_eq(tally->bytes, periods * each.bytes);
  ck_assert_uint_eq(tally->marks, periods * each.marks);
}

static void check_emit(const struct rig *rig, const struct program *program,
                       const struct prepared *prepared, const struct plan *plan,
                       struct chunk period, struct tally each, uint64_t periods) {
  struct output output = {.bytes = allocate(rig, periods * each.bytes),
                          .byte_room = periods * each.bytes,
                          .marks = allocate(rig, periods * each.marks * sizeof(uint64_t)),
                          .mark_room = periods * each.marks,
                          .mark_width = sizeof(uint64_t),
                          .on_device = rig->has_device};
  struct tally tally;
  struct failure failure = {0};
  ck_assert_msg(lane_emit(rig->lane, prepared, (struct carry){0}, periods * PERIOD, plan, &output,
                          &tally, &failure),
                "%s", failure.message);
  check_totals(&tally, each, periods);
  check_period(rig, program, period, each, &output, periods / 2);
  check_period(rig, program, period, each, &output, periods - 1);
  release(rig, output.bytes);
  release(rig, output.marks);
}

static void check_job(const struct rig *rig, const struct job *job, struct chunk period,
                      const uint8_t *data) {
  struct failure failure = {0};
  struct program *program = program_compile(&job->recipe, &failure);
  ck_assert_msg(program, "%s", failure.message);
  struct prepared *prepared = engine_prepare(rig->engine, program, &failure);
  ck_assert_msg(prepared, "%s", failure.message);
  struct tally each = scalar_run(program, &period, (struct carry){0}, PERIOD, NULL);
  ck_assert_uint_eq(each.carry.state, 0);

  struct chunk chunk = {.data = data,
                        .size = (size_t)job->periods * PERIOD,
                        .ends = true,
                        .on_device = rig->has_device};
  ck_assert(chunk.size > UINT32_MAX || job->periods * each.bytes > UINT32_MAX);
  ck_assert_msg(lane_load(rig->lane, &chunk, &failure), "%s", failure.message);
  struct summary summary;
  ck_assert(lane_summarize(rig->lane, prepared, 0, chunk.size, &summary, &failure));
  ck_assert_uint_eq(summary.from[0].next, 0);
  struct plan *plan = NULL;
  struct tally tally;
  ck_assert(
      lane_count(rig->lane, prepared, (struct carry){0}, chunk.size, &plan, &tally, &failure));
  check_totals(&tally, each, job->periods);
  // 2^32 marks would take 32 GiB, so those are only counted.
  if (tally.marks <= UINT32_MAX && engine_has_width(sizeof(uint64_t))) {
    check_emit(rig, program, prepared, NULL, period, each, job->periods);
    if (plan) check_emit(rig, program, prepared, plan, period, each, job->periods);
  }
  plan_free(plan);
  lane_unload(rig->lane);
  prepared_free(prepared);
  program_free(program);
}

START_TEST(totals_pass_32_bits) {
  if (rig_scale(100) < 100) SKIP("CLEAVE_TEST_SCALE is under 100");
  struct rig rig;
  if (!rig_open(&rig, (enum subject)_i)) return;
  const size_t size = (size_t)1500 * PERIOD;
  uint8_t *period = malloc(PERIOD);
  fill_period(period);
  uint8_t *data =
      rig.has_device ? repeat_on_device(&rig, period, size) : repeat_on_host(period, size);
  for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
    if (!rig.has_device && !jobs[i].on_host) continue;
    check_job(&rig, &jobs[i], (struct chunk){.data = period, .size = PERIOD, .ends = true}, data);
  }
  if (rig.has_device) {
    engine_free(rig.engine, data);
  } else {
    munmap(data, size);
  }
  free(period);
  rig_close(&rig);
}
END_TEST

void add_huge_cases(Suite *suite, enum subject subject) {
  add_case(suite, subject, "huge", totals_pass_32_bits);
}
