// The stages of a CSV head that read the first row. It may be longer than the sample, and any
// number of blank lines and comments may stand in front of it.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "daemon/sources/common.h"
#include "daemon/sources/head/head.h"

static enum progress judge_header(struct probe *probe, struct failure *failure) {
  const struct scanner *scanner = &probe->scanner;
  const struct row *row = &scanner->row;
  struct head *head = &probe->head;
  size_t end = probe->has_row ? row->end : scanner->at;
  if (end - row->begin > probe->options->max_record_size) {
    return FAIL_STEP(failure, FAILURE_LIMIT,
                     "the header at %s is longer than --max-record-size, %" PRIu64 " bytes",
                     probe_place(probe, row->begin).text, probe->options->max_record_size);
  }
  if (!probe->has_row) {
    return FAIL_STEP(failure, FAILURE_INPUT, "the input ends inside %s, in the header at %s",
                     scanner->state == SCANNER_QUOTED ? "a quoted field" : "an escape",
                     probe_place(probe, row->begin).text);
  }
  if (row->faults == 0 || head->dialect.quoting == QUOTING_LOOSE) return PROGRESS_DONE;
  if (row->in_doubt) {
    return FAIL_STEP(failure, FAILURE_INPUT,
                     "in the header at %s, text follows a quoted field that holds a line end, so a "
                     "stray quote may have swallowed rows: give --quoting line, --quote none or "
                     "--quote-escape",
                     probe_place(probe, row->begin).text);
  }
  if (!*head->warning) {
    snprintf(head->warning, sizeof head->warning, "the header at %s has a stray quote",
             probe_place(probe, row->begin).text);
  }
  return PROGRESS_DONE;
}

// With no header the row stays in the window, and is read only if the sample held no whole row.
static bool first_row_is_needed(const struct probe *probe) {
  const struct source_options *options = probe->options;
  if (options->header) return true;
  return options->count_fields && probe->head.fields == 0 && !asks_only_for_one_column(options) &&
         !options->resumes_version_1;
}

enum progress probe_start_row(struct probe *probe, struct failure *failure) {
  (void)failure;
  scanner_start(&probe->scanner, probe->head.dialect, (struct text){0}, false);
  return PROGRESS_DONE;
}

enum progress probe_find_row(struct probe *probe, struct failure *failure) {
  struct window *window = probe->window;
  struct scanner *scanner = &probe->scanner;
  bool is_header = probe->options->header;
  if (!first_row_is_needed(probe)) return PROGRESS_DONE;

  enum progress progress = window_need(window, scanner->bytes.size + 1, failure);
  if (progress == PROGRESS_FAILED && !is_header && window->failure.kind != FAILURE_NONE) {
    return PROGRESS_DONE;  // a claim fails later
  }
  if (progress != PROGRESS_DONE) return progress;
  scanner->ends = window->size == scanner->bytes.size;
  scanner->bytes = (struct text){window->data, window->size};
  probe->has_row = scanner_next_row(scanner);
  if (probe->has_row && probe->head.fields == 0) probe->head.fields = scanner->row.fields;

  if (is_header && !probe->has_row && !scanner_is_in_row(scanner)) {
    probe_drop(probe, scanner->at);
    scanner->bytes.size = window->size;
    scanner->at = 0;
    return scanner->ends ? PROGRESS_DONE : PROGRESS_AGAIN;
  }
  size_t held = scanner->at - (is_header ? scanner->row.begin : 0);
  if (!probe->has_row && !scanner->ends && held <= probe->options->max_record_size)
    return PROGRESS_AGAIN;
  return is_header ? judge_header(probe, failure) : PROGRESS_DONE;
}

enum progress probe_take_header(struct probe *probe, struct failure *failure) {
  const struct row *row = &probe->scanner.row;
  struct head *head = &probe->head;
  if (!probe->options->header || !probe->has_row) return PROGRESS_DONE;
  size_t end_size;
  enum progress progress = probe_line_end(probe, row->end, &end_size, failure);
  if (progress != PROGRESS_DONE) return progress;

  size_t size = row->end - row->begin + end_size;
  progress = window_copy(probe->window, row->begin, size, &probe->header, failure);
  if (progress != PROGRESS_DONE) return progress;
  probe_drop(probe, row->begin);
  head->header = (struct text){probe->header, size};
  head->header_content_size = size - end_size;
  head->header_line = head->lines + 1;
  probe_drop(probe, size);
  return PROGRESS_DONE;
}
