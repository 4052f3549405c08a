// The benchmark: picks rows, runs them in the table's order, and reports each.
#include <err.h>
#include <fnmatch.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/process.h"
#include "tests/bench/report.h"
#include "tests/bench/settings.h"

static const char *const GROUPS[] = {
    [GROUP_RESIDENT] = "resident", [GROUP_SOCKET] = "socket", [GROUP_TABLES] = "tables",
    [GROUP_GZIP] = "gzip",         [GROUP_CLIFFS] = "cliffs", [GROUP_PEERS] = "peers"};

struct row_state {
  bool chosen;
  double value;  // 0 unless the row ran and was right
};

// NULL for no name.
static struct row_state *state_find(struct row_state *states, const char *name) {
  for (size_t i = 0; name && i < ROW_COUNT; i++) {
    if (strcmp(ROWS[i].name, name) == 0) return &states[i];
  }
  return NULL;
}

// The highest of the rows that match, or 0.
static double state_value(const struct row_state *states, const char *pattern) {
  double best = 0;
  for (size_t i = 0; pattern && i < ROW_COUNT; i++) {
    if (fnmatch(pattern, ROWS[i].name, 0) == 0 && states[i].value > best) best = states[i].value;
  }
  return best;
}

// Chooses the rows that match, and those that they are measured against by name.
static void pattern_choose(struct row_state *states, const char *pattern) {
  bool found = false;
  for (size_t i = 0; i < ROW_COUNT; i++) {
    if (fnmatch(pattern, GROUPS[ROWS[i].group], 0) && fnmatch(pattern, ROWS[i].name, 0)) continue;
    found = states[i].chosen = true;
    const char *const others[] = {ROWS[i].limit, ROWS[i].relative_to, ROWS[i].goal_relative_to};
    for (size_t j = 0; j < sizeof others / sizeof *others; j++) {
      struct row_state *other = state_find(states, others[j]);
      if (other) other->chosen = true;
    }
  }
  if (!found) errx(2, "no row matches '%s'", pattern);
}

static bool row_run(struct bench *bench, struct row_state *states, size_t i, FILE *tsv) {
  const struct row *row = &ROWS[i];
  struct line line = {.row = row, .result.traffic = 1, .limit = state_value(states, row->limit)};
  // The resident rows' targets are for the GPU.
  if (row->group != GROUP_RESIDENT || bench->settings.on_gpu) {
    double scale = row->relative_to ? state_value(states, row->relative_to) : 1;
    line.must = row->must * scale;
    if (row->goal_relative_to) scale = state_value(states, row->goal_relative_to);
    line.goal = row->goal * scale;
  }
  struct failure failure = {0};
  bool ok = row->run(bench, row, &line.result, &failure);
  if (!ok) line.result.value = 0;
  states[i].value = line.result.value;
  line.error = ok ? NULL : failure.message;
  report_line(&line, tsv);
  return ok;
}

int main(int count, char **arguments) {
  // As in the daemon, for the rows that call its kernels directly.
  mallopt(M_TRIM_THRESHOLD, 4 << 20);
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  struct bench bench = {.settings = settings_parse(count, arguments)};
  struct row_state *states = must_have(calloc(ROW_COUNT, sizeof *states));
  char *patterns = must_have(strdup(bench.settings.rows));
  for (char *rest = patterns; rest;) pattern_choose(states, strsep(&rest, ","));
  free(patterns);

  FILE *tsv = bench.settings.tsv ? fopen(bench.settings.tsv, "we") : NULL;
  if (bench.settings.tsv && !tsv) err(1, "%s", bench.settings.tsv);
  report_begin(&bench.settings, tsv);
  bool ok = true;
  for (size_t i = 0; i < ROW_COUNT; i++) {
    if (states[i].chosen) ok &= row_run(&bench, states, i, tsv);
  }

  daemon_stop(bench.daemon);
  resident_close(bench.resident);
  input_close(&bench.memory);
  input_close(&bench.file);
  input_close(&bench.packed);
  folder_remove(&bench.folder);
  packer_close(&bench.packer);
  table_input_close(&bench.table);
  free(states);
  if (tsv && (ferror(tsv) | fclose(tsv))) errx(1, "cannot write %s", bench.settings.tsv);
  return ok ? 0 : 1;
}
