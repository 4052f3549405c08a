// Progress and statistics, in decimal gigabytes of input.
#include "client/cli/progress.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "client/lib/error.h"

static const double QUIET_SECONDS = 0.5;
static const double BILLION = 1e9;

void stderr_say(const char *subject, const char *text) {
  // Escaped apart, so that a long path takes no room from the text.
  char name[PATH_MAX * MAX_ESCAPED_SIZE + 1] = "";
  if (subject) text_escape(name, subject, strnlen(subject, PATH_MAX));
  struct cleave_error escaped;
  error_set(&escaped, CLEAVE_OK, "%s", text);
  fprintf(stderr, "cleave: %s%s%s\n", name, subject ? ": " : "", escaped.message);
}

double clock_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / BILLION;
}

struct progress progress_start(bool enabled) {
  double now = clock_seconds();
  return (struct progress){.enabled = enabled, .started = now, .next_draw = now + QUIET_SECONDS};
}

void progress_draw(struct progress *progress, const struct cleave_report *report) {
  if (!progress->enabled) return;
  double now = clock_seconds();
  if (now < progress->next_draw) return;
  progress->next_draw = now + PROGRESS_INTERVAL_MS / 1000.0;
  progress->shown = true;

  double done = (double)progress->position / BILLION;
  double total = (double)report->input_size / BILLION;
  double rate = done / (now - progress->started);
  if (report->input_size > 0) {
    fprintf(stderr, "\r%.2f of %.2f GB (%.0f%%), %.2f GB/s\033[K", done, total, 100 * done / total,
            rate);
  } else {
    fprintf(stderr, "\r%.2f GB, %.2f GB/s\033[K", done, rate);
  }
}

void progress_erase(struct progress *progress) {
  if (progress->shown) fputs("\r\033[K", stderr);
  progress->shown = false;
}

// As the flag of that name would take them.
static void stats_print_bytes(const char *name, struct cleave_bytes bytes) {
  fprintf(stderr, "%s: %s", name, bytes.size > 0 ? "" : "none");
  for (size_t i = 0; i < bytes.size; i++) {
    int byte = ((const unsigned char *)bytes.data)[i];
    fprintf(stderr, byte == '\\' ? "\\%c" : isgraph(byte) ? "%c" : "\\x%02x", byte);
  }
  fputc('\n', stderr);
}

static void stats_print_reading(const struct cleave_report *report) {
  const struct cleave_dialect *dialect = &report->dialect;
  if (report->compression) fprintf(stderr, "compression: %s\n", report->compression);
  if (report->encoding) fprintf(stderr, "encoding: %s\n", report->encoding);
  if (report->format) fprintf(stderr, "format: %s\n", report->format);
  if (dialect->separator.size > 0) stats_print_bytes("separator", dialect->separator);
  if (dialect->quote.data) stats_print_bytes("quote", dialect->quote);
  if (dialect->quote_escape.size > 0) stats_print_bytes("quote-escape", dialect->quote_escape);
  if (dialect->skip_spaces) fputs("skip-spaces: yes\n", stderr);
  if (report->title_rows > 0) fprintf(stderr, "title rows: %" PRIu32 "\n", report->title_rows);
  if (report->fields > 0) fprintf(stderr, "fields: %" PRIu32 "\n", report->fields);
}

void stats_print(const struct cleave_report *report, const char *unit) {
  double seconds = (double)report->nanoseconds / BILLION;
  fprintf(stderr, "engine: %s\n", report->engine == CLEAVE_ENGINE_CUDA ? "cuda" : "cpu");
  stats_print_reading(report);
  fprintf(stderr, "bytes: %" PRIu64 "\n%s: %" PRIu64 "\nseconds: %.6f\n", report->input_bytes, unit,
          report->count, seconds);
  if (seconds > 0) fprintf(stderr, "GB/s: %.2f\n", (double)report->input_bytes / BILLION / seconds);
}
