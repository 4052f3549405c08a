// The one probe of an input's head. It works on the window and uses up what is framing, so that
// the window is left at the place where the program begins.
#pragma once

#include "daemon/sources/document/document.h"
#include "daemon/sources/head/json.h"
#include "daemon/sources/head/scanner.h"
#include "daemon/sources/window.h"

// Each stage takes a bounded step, and is called until it is done.
struct probe {
  const struct source_options *options;
  struct window *window;
  struct head head;
  size_t stage;
  uint32_t traits;    // the options', until CSV turns out to be JSON
  bool chooses_json;  // likewise

  bool after_cr;  // the last byte dropped was one
  uint64_t lines_skipped;
  struct json_look json;
  struct document document;  // with a path

  // The search for the first row of CSV.
  struct scanner scanner;
  bool has_row;
  uint8_t *header;
};

void probe_start(struct probe *probe, const struct source_options *options, struct window *window);
enum progress probe_run(struct probe *probe, struct failure *failure);
void probe_free(struct probe *probe);

// Whether the window begins with `text`, in which '?' is any byte but a line end. It waits for a
// byte only while that could change the answer.
enum progress probe_begins_with(struct probe *probe, struct text text, bool *begins,
                                struct failure *failure);

// The size of the line end at `offset` in the window, or 0 if there is none.
enum progress probe_line_end(struct probe *probe, size_t offset, size_t *size,
                             struct failure *failure);

// Uses up bytes of the window as framing, and counts their lines.
void probe_drop(struct probe *probe, size_t size);

// Where a byte of the window is, for a message.
struct probe_place {
  uint64_t line;
  char text[64];  // "line 2 (byte 7)"
};
struct probe_place probe_place(const struct probe *probe, size_t offset);

// Whether the job needs the field count just to tell a file of one column. One whose first row has
// a separator is none, so such a job need not wait for more.
static inline bool asks_only_for_one_column(const struct source_options *options) {
  return options->traits & TRAIT_NULLS;
}

// The stages for JSON, in their order.
enum progress probe_csv_or_json(struct probe *probe, struct failure *failure);
enum progress probe_json(struct probe *probe, struct failure *failure);
enum progress probe_path(struct probe *probe, struct failure *failure);
enum progress probe_path_hint(struct probe *probe, struct failure *failure);

// The stages for CSV, in their order.
enum progress probe_separator_line(struct probe *probe, struct failure *failure);
enum progress probe_sample(struct probe *probe, struct failure *failure);
enum progress probe_start_row(struct probe *probe, struct failure *failure);
enum progress probe_find_row(struct probe *probe, struct failure *failure);
enum progress probe_take_header(struct probe *probe, struct failure *failure);
