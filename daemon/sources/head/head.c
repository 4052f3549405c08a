// The order of the head's stages, and those that are not particular to CSV.
#include "daemon/sources/head/head.h"

#include <inttypes.h>
#include <stdio.h>

#include "daemon/sources/common.h"
#include "daemon/sources/head/census.h"

static uint64_t line_ends_before(const struct probe *probe, size_t offset) {
  return probe->head.lines +
         count_line_ends((struct text){probe->window->data, offset}, probe->after_cr);
}

void probe_drop(struct probe *probe, size_t size) {
  if (size == 0) return;
  probe->head.lines = line_ends_before(probe, size);
  probe->after_cr = probe->window->data[size - 1] == '\r';
  window_drop(probe->window, size);
}

struct probe_place probe_place(const struct probe *probe, size_t offset) {
  struct probe_place place = {.line = line_ends_before(probe, offset) + 1};
  snprintf(place.text, sizeof place.text, "line %" PRIu64 " (byte %" PRIu64 ")", place.line,
           probe->window->position + offset);
  return place;
}

enum progress probe_begins_with(struct probe *probe, struct text text, bool *begins,
                                struct failure *failure) {
  struct window *window = probe->window;
  *begins = false;
  for (size_t i = 0; i < text.size; i++) {
    enum progress progress = window_need(window, i + 1, failure);
    if (progress == PROGRESS_FAILED && window->size > 0)
      return PROGRESS_DONE;  // a claim fails later
    if (progress != PROGRESS_DONE || window->size == i) return progress;
    uint8_t byte = window->data[i];
    bool fits = text.data[i] == '?' ? byte != '\r' && byte != '\n' : byte == text.data[i];
    if (!fits) return PROGRESS_DONE;
  }
  *begins = true;
  return PROGRESS_DONE;
}

enum progress probe_line_end(struct probe *probe, size_t offset, size_t *size,
                             struct failure *failure) {
  struct window *window = probe->window;
  *size = 0;
  enum progress progress = window_need(window, offset + 1, failure);
  if (progress != PROGRESS_DONE || window->size <= offset) return progress;
  if (window->data[offset] == '\n') *size = 1;
  if (window->data[offset] != '\r') return PROGRESS_DONE;
  progress = window_need(window, offset + 2, failure);
  *size = window->size > offset + 1 && window->data[offset + 1] == '\n' ? 2 : 1;
  return progress;
}

static enum progress probe_byte_order_mark(struct probe *probe, struct failure *failure) {
  static const struct {
    struct text bytes;
    const char *encoding;  // NULL for UTF-8
  } marks[] = {
      {{(const uint8_t *)"\xef\xbb\xbf", 3}, NULL},
      {{(const uint8_t *)"\xff\xfe\0\0", 4}, "UTF-32"},
      {{(const uint8_t *)"\0\0\xfe\xff", 4}, "UTF-32"},
      {{(const uint8_t *)"\xff\xfe", 2}, "UTF-16"},
      {{(const uint8_t *)"\xfe\xff", 2}, "UTF-16"},
  };
  for (size_t i = 0; i < sizeof marks / sizeof *marks; i++) {
    bool found;
    enum progress progress = probe_begins_with(probe, marks[i].bytes, &found, failure);
    if (progress != PROGRESS_DONE) return progress;
    if (!found) continue;
    if (marks[i].encoding) {
      return FAIL_STEP(failure, FAILURE_INPUT,
                       "the input begins with a %s byte-order mark: add --encoding %s",
                       marks[i].encoding, marks[i].encoding);
    }
    window_drop(probe->window, marks[i].bytes.size);
    break;
  }
  return PROGRESS_DONE;
}

// How many bytes of the window stand in front of the first line end.
static size_t line_size(const struct window *window, bool lone_cr) {
  size_t size = 0;
  while (size < window->size && window->data[size] != '\n' &&
         !(lone_cr && window->data[size] == '\r')) {
    size++;
  }
  return size;
}

static enum progress probe_skip_lines(struct probe *probe, struct failure *failure) {
  struct window *window = probe->window;
  uint64_t stop = window->position + READER_STEP;
  while (probe->lines_skipped < probe->options->skip_lines) {
    if (window->position >= stop) return PROGRESS_AGAIN;
    enum progress progress = window_need(window, 1, failure);
    if (progress != PROGRESS_DONE || window->size == 0) return progress;
    probe_drop(probe, line_size(window, probe->options->traits & TRAIT_LONE_CR));
    if (window->size == 0) continue;

    size_t end_size;
    progress = probe_line_end(probe, 0, &end_size, failure);
    if (progress != PROGRESS_DONE) return progress;
    probe_drop(probe, end_size);
    probe->lines_skipped++;
  }
  return PROGRESS_DONE;
}

static const struct stage {
  enum trait trait;  // of the formats that have this stage
  enum progress (*step)(struct probe *probe, struct failure *failure);
} stages[] = {
    {TRAIT_TEXT, probe_byte_order_mark},  //
    {TRAIT_SKIP_LINES, probe_skip_lines},
    {TRAIT_CSV, probe_csv_or_json},
    {TRAIT_JSON, probe_json},
    {TRAIT_JSON, probe_path},
    {TRAIT_JSON, probe_path_hint},
    {TRAIT_CSV, probe_separator_line},
    {TRAIT_CSV, probe_sample},
    {TRAIT_CSV, probe_start_row},
    {TRAIT_CSV, probe_find_row},
    {TRAIT_CSV, probe_take_header},
};

void probe_start(struct probe *probe, const struct source_options *options, struct window *window) {
  probe->options = options;
  probe->window = window;
  probe->traits = options->traits;
  probe->chooses_json = options->chooses_json;
  probe->head.format = options->format;
  probe->head.dialect = options->dialect;
  probe->head.fields = options->fields;
}

static enum progress probe_run_stages(struct probe *probe, struct failure *failure) {
  int steps = 0;
  while (probe->stage < sizeof stages / sizeof *stages) {
    const struct stage *stage = &stages[probe->stage];
    bool applies = probe->traits & stage->trait;
    enum progress progress = applies ? stage->step(probe, failure) : PROGRESS_DONE;
    if (progress == PROGRESS_DONE) {
      probe->stage++;
      probe->head.begin = probe->window->position;
    } else if (progress != PROGRESS_AGAIN || ++steps == STEPS_PER_CALL) {
      return progress;
    }
  }
  return PROGRESS_DONE;
}

// What the head says must not depend on where a stream is cut into pieces.
enum progress probe_run(struct probe *probe, struct failure *failure) {
  const struct window *window = probe->window;
  enum progress progress = probe_run_stages(probe, failure);
  bool is_empty = window->position + window->size == 0;
  if (!probe->options->is_piece || !window->fell_short || is_empty) return progress;
  return FAIL_STEP(failure, FAILURE_USAGE, "the first piece ends inside the stream's head: %s",
                   probe->options->traits & TRAIT_CSV
                       ? "make it over 64 KiB, or give --separator, --fields and --quoting loose"
                       : "make it longer");
}

void probe_free(struct probe *probe) {
  free(probe->header);
  document_close(&probe->document);
}
