// Both forms of the report have the same columns. A cell with nothing to say is empty.
#include "tests/bench/report.h"

#include <unistd.h>

#include "tests/bench/gpu.h"

enum { COLUMNS = 10 };

// A negative width aligns to the left.
static const int WIDTHS[COLUMNS] = {-24, 8, -4, 6, 6, 7, -11, 8, 7, 0};

struct cell {
  char text[24];
};

static void cells_print(const char *const cells[COLUMNS], FILE *tsv) {
  for (int i = 0; i < COLUMNS; i++) {
    bool last = i == COLUMNS - 1;
    printf("%*s%s", WIDTHS[i], cells[i], last ? "\n" : " ");
    if (tsv) fprintf(tsv, "%s%s", cells[i], last ? "\n" : "\t");
  }
  fflush(NULL);
}

void report_begin(const struct settings *settings, FILE *tsv) {
  struct failure failure;
  struct engine *cpu = engine_open_cpu(settings->variant, &failure);
  printf("%s; %ld cores, %s\n", gpu_name() ? gpu_name() : "no GPU", sysconf(_SC_NPROCESSORS_ONLN),
         cpu ? engine_hardware(cpu) : failure.message);
  printf("resident rows: %zu MiB on %s; file: %zu MiB; tables: %zu MiB; median of %d\n\n",
         settings->size >> 20, settings->on_gpu ? "the GPU" : "one core", settings->file_size >> 20,
         settings->table_size >> 20, settings->repeats);
  engine_close(cpu);
  cells_print((const char *[]){"row", "value", "unit", "must", "goal", "percent", "of_limit",
                               "host_MiB", "gpu_MiB", "verdict"},
              tsv);
}

// To at least three digits.
static struct cell cell_of(double value) {
  struct cell cell = {""};
  int decimals = value >= 100 || value == (int)value ? 0 : value >= 10 ? 1 : 2;
  if (value > 0) snprintf(cell.text, sizeof cell.text, "%.*f", decimals, value);
  return cell;
}

static bool line_reaches(const struct line *line, double target) {
  return line->row->unit == UNIT_RATE ? line->result.value >= target : line->result.value <= target;
}

static const char *line_verdict(const struct line *line) {
  if (line->must == 0) return "";
  if (line_reaches(line, line->goal)) return "goal";
  return line_reaches(line, line->must) ? "must" : "SHORT";
}

void report_line(const struct line *line, FILE *tsv) {
  const struct result *result = &line->result;
  char verdict[512];
  if (line->error) {
    snprintf(verdict, sizeof verdict, "FAILED: %s", line->error);
  } else if (result->skipped) {
    snprintf(verdict, sizeof verdict, "skipped: %s", result->skipped);
  } else {
    snprintf(verdict, sizeof verdict, "%s", line_verdict(line));
  }
  double percent = line->limit > 0 ? 100 * result->value * result->traffic / line->limit : 0;
  struct cell value = cell_of(result->value), must = cell_of(line->must);
  struct cell goal = cell_of(line->goal), share = cell_of(percent);
  struct cell host = cell_of(result->host_mib), gpu = cell_of(result->gpu_mib);
  const char *unit = line->row->unit == UNIT_RATE ? "GB/s" : "us";
  const char *limit = percent > 0 ? line->row->limit : "";
  cells_print((const char *[]){line->row->name, value.text, unit, must.text, goal.text, share.text,
                               limit, host.text, gpu.text, verdict},
              tsv);
}
