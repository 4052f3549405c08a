// Trials of random programs of every kind, on inputs from none to several MiB.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/engine/cases.h"
#include "tests/unit/engine/trial.h"

// A program gets one trial of up to each size. The last is only for every LARGE_EVERY'th.
static const size_t sizes[] = {70, 600, 9000, 120000, RIG_CHUNK_SIZE};
enum { LARGE_EVERY = 11 };

// The interpreter's time for a byte grows with the output and the delimiter.
static size_t affordable_size(const struct rig *rig, const struct program *program, size_t size) {
  size_t weight = 1 + (program->most_bytes + program->most_marks) / 4;
  for (uint32_t i = 0; i < program->plane_count; i++) {
    if (program->planes[i].kind == PLANE_DELIMITER_COVERS) weight += program->delimiter_size / 4;
  }
  // A GPU needs many tiles to show its faults; a CPU has shown them all after a few blocks.
  size_t most = (rig->has_device ? RIG_CHUNK_SIZE : RIG_CHUNK_SIZE / 8) / weight;
  return size < most ? size : most;
}

static void run_round(const struct rig *rig, sample_maker *make, uint32_t round) {
  struct random random = {test_seed() << 32 | round};
  struct sample *sample = calloc(1, sizeof *sample);
  make(sample, &random, round);
  struct failure failure = {0};
  struct prepared *prepared = engine_prepare(rig->engine, sample->program, &failure);
  ck_assert_msg(prepared, "%s: %s", sample->recipe, failure.message);

  size_t trials = sizeof sizes / sizeof *sizes - (round % LARGE_EVERY != LARGE_EVERY - 1);
  for (size_t i = 0; i < trials; i++) {
    size_t most = affordable_size(rig, sample->program, sizes[i]);
    size_t size = random_between(&random, i > 0 ? most / 4 : 0, most);
    if (random_one_in(&random, 4)) size &= ~(size_t)0 << random_between(&random, 4, 16);
    char name[80];
    snprintf(name, sizeof name, "seed %" PRIu64 ", round %u, size %zu", test_seed(), round, size);
    trial_run(rig, sample, prepared, &random, size, name);
  }
  prepared_free(prepared);
  sample->free_program(sample->program);
  free(sample);
}

static void run_rounds(int subject, sample_maker *make, uint32_t rounds) {
  struct rig rig;
  if (!rig_open(&rig, (enum subject)subject)) return;
  for (uint32_t round = 0; round < rig_scale(rounds); round++) run_round(&rig, make, round);
  rig_close(&rig);
}

START_TEST(delimiters_match_the_interpreter) {
  run_rounds(_i, sample_delimiter, 90);
}
END_TEST

START_TEST(formats_match_the_interpreter) {
  run_rounds(_i, sample_format, 96);
}
END_TEST

START_TEST(builtins_match_the_interpreter) {
  run_rounds(_i, sample_builtin, 54);
}
END_TEST

START_TEST(machines_match_the_interpreter) {
  run_rounds(_i, sample_machine, 78);
}
END_TEST

START_TEST(tables_match_the_interpreter) {
  run_rounds(_i, sample_table, 63);
}
END_TEST

START_TEST(checks_match_the_interpreter) {
  run_rounds(_i, sample_check, 36);
}
END_TEST

START_TEST(json_programs_match_the_interpreter) {
  run_rounds(_i, sample_json, 84);
}
END_TEST

START_TEST(csv_programs_match_the_interpreter) {
  run_rounds(_i, sample_csv, 72);
}
END_TEST

START_TEST(line_groups_match_the_interpreter) {
  run_rounds(_i, sample_line_groups, 30);
}
END_TEST

START_TEST(nested_tables_match_the_interpreter) {
  run_rounds(_i, sample_nested_table, 36);
}
END_TEST

START_TEST(prefiltered_tables_match_the_interpreter) {
  run_rounds(_i, sample_prefiltered_table, 72);
}
END_TEST

void add_random_cases(Suite *suite, enum subject subject) {
  add_case(suite, subject, "delimiters", delimiters_match_the_interpreter);
  add_case(suite, subject, "formats", formats_match_the_interpreter);
  add_case(suite, subject, "builtins", builtins_match_the_interpreter);
  add_case(suite, subject, "machines", machines_match_the_interpreter);
  add_case(suite, subject, "tables", tables_match_the_interpreter);
  add_case(suite, subject, "checks", checks_match_the_interpreter);
  add_case(suite, subject, "json", json_programs_match_the_interpreter);
  add_case(suite, subject, "csv", csv_programs_match_the_interpreter);
  add_case(suite, subject, "groups", line_groups_match_the_interpreter);
  add_case(suite, subject, "nested", nested_tables_match_the_interpreter);
  add_case(suite, subject, "prefiltered", prefiltered_tables_match_the_interpreter);
}
