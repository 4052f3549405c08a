// The stages of a CSV head that find the header row and check it. The row may be longer than the
// sample, and any number of blank lines and comments may stand in front of it.
#include <inttypes.h>
#include <string.h>

#include "daemon/sources/common.h"
#include "daemon/sources/head/csv_programs.h"
#include "daemon/sources/head/head.h"
#include "daemon/sources/head/rows.h"
#include "kernels/scalar.h"

enum { MARK_START, MARK_END, MARKS_WANTED };

// Runs the csv format over the bytes at hand, or applies its rule for the end of the input.
static struct tally header_scan(struct probe *probe, bool at_end) {
  const struct window *window = probe->window;
  uint64_t marks[RULE_MAX_OUTPUT + 1];
  struct output output = {
      .marks = marks, .mark_room = sizeof marks / sizeof *marks, .mark_width = sizeof *marks};
  struct chunk chunk = {.data = window->data, .position = window->position, .ends = window->ended};
  chunk.after = window->ended ? 0 : probe->rows->lookahead;
  chunk.size = window->size - chunk.after;
  struct tally tally =
      at_end ? scalar_finish(probe->rows, probe->carry, &output)
             : scalar_run(probe->rows, &chunk, probe->carry, chunk.position + chunk.size, &output);
  probe->carry = tally.carry;
  for (size_t i = 0; i < tally.marks && probe->mark_count < MARKS_WANTED; i++) {
    probe->marks[probe->mark_count++] = marks[i];
  }
  return tally;
}

enum progress probe_find_header(struct probe *probe, struct failure *failure) {
  struct window *window = probe->window;
  if (!probe->options->header) return PROGRESS_DONE;
  if (!probe->rows) {
    probe->rows = csv_program_borrow(CSV_ROWS, probe->head.dialect, failure);
    if (!probe->rows) return PROGRESS_FAILED;
    probe->carry.position = window->position;
  }

  size_t scanned = probe->carry.position - window->position;
  enum progress progress = window_need(window, scanned + probe->rows->lookahead + 1, failure);
  if (progress != PROGRESS_DONE) return progress;
  bool at_end = scanned == window->size;
  struct tally tally = header_scan(probe, at_end);

  uint64_t reached = probe->carry.position;
  uint64_t start = probe->mark_count > MARK_START ? probe->marks[MARK_START] : reached;
  uint64_t end = probe->mark_count > MARK_END ? probe->marks[MARK_END] : reached;
  window_drop(window, start - window->position);
  if (end - start > probe->options->max_record_size) {
    return FAIL_STEP(failure, FAILURE_LIMIT,
                     "the header at byte %" PRIu64 " is longer than --max-record-size, %" PRIu64
                     " bytes",
                     start, probe->options->max_record_size);
  }
  if (tally.failed) {
    return FAIL_STEP(failure, FAILURE_INPUT, "%s, in the header at byte %" PRIu64,
                     probe->rows->reasons[tally.reason].text, start);
  }
  return at_end || probe->mark_count == MARKS_WANTED ? PROGRESS_DONE : PROGRESS_AGAIN;
}

// Refuses a title in the header's place.
static bool header_check(struct head *head, uint64_t start, struct failure *failure) {
  struct text content = {head->header.data, head->header_content_size};
  struct row_shape shape;
  if (!rows_measure_one(head->dialect, content, &shape, failure)) return false;
  if (head->fields == 0) head->fields = shape.fields;
  if (shape.fields != head->fields) {
    return fail(failure, FAILURE_INPUT,
                "the header at byte %" PRIu64 " has %" PRIu32
                " field%s, but most rows have %" PRIu32
                ": pass over a title with --skip-lines, or give --fields",
                start, shape.fields, shape.fields == 1 ? "" : "s", head->fields);
  }
  if (shape.fields > 1 && !shape.text_after_first) {
    return fail(failure, FAILURE_INPUT,
                "the header at byte %" PRIu64
                " has no text after its first field: pass over a title with --skip-lines, or give "
                "--fields",
                start);
  }
  return true;
}

enum progress probe_take_header(struct probe *probe, struct failure *failure) {
  struct window *window = probe->window;
  struct head *head = &probe->head;
  if (probe->mark_count < MARKS_WANTED) return PROGRESS_DONE;
  size_t content_size = probe->marks[MARK_END] - probe->marks[MARK_START];
  size_t end_size;
  enum progress progress = probe_line_end(probe, content_size, &end_size, failure);
  if (progress != PROGRESS_DONE) return progress;

  size_t size = content_size + end_size;
  probe->header = allocate(size, failure);
  if (!probe->header) return PROGRESS_FAILED;
  head->header = (struct text){memcpy(probe->header, window->data, size), size};
  head->header_content_size = content_size;
  window_drop(window, size);
  if (probe->options->fields > 0 || header_check(head, probe->marks[MARK_START], failure)) {
    return PROGRESS_DONE;
  }
  // A fault inside the sample is the likelier cause of rows that do not fit the header.
  if (window->failure.kind != FAILURE_NONE && window->size + size <= SAMPLE_SIZE) {
    *failure = window->failure;
  }
  return PROGRESS_FAILED;
}
