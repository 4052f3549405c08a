// The stage of a JSON head that goes to the array that a path names.
#include "daemon/sources/common.h"
#include "daemon/sources/head/head.h"

// A check holds all of the document to RFC 8259.
static void probe_start_walk(struct probe *probe) {
  const struct source_options *options = probe->options;
  struct place place = {probe->window->position, probe->head.lines, probe->after_cr};
  walk_start(&probe->document.walk, options->path, options->only_splits || options->is_for_table,
             place);
}

// The array's end is found by reading up to it, so even a plain file is read in order.
static void probe_open_document(struct probe *probe) {
  struct head *head = &probe->head;
  document_open(&probe->document, probe->window);
  head->lines = probe->document.walk.place.lines;
  head->seekable = head->in_place = false;
  head->least_chunk = 0;
}

enum progress probe_path(struct probe *probe, struct failure *failure) {
  struct window *window = probe->window;
  struct walk *walk = &probe->document.walk;
  if (!probe->options->path) return PROGRESS_DONE;
  if (!walk->path) probe_start_walk(probe);
  enum progress progress = window_need(window, 1, failure);
  if (progress != PROGRESS_DONE) return progress;

  size_t size = 0;
  bool is_sound = window->size > 0
                      ? walk_add(walk, (struct text){window->data, window->size}, &size, failure)
                      : walk_finish(walk, failure);
  if (!is_sound) return PROGRESS_FAILED;
  window_drop(window, size);
  if (!walk->has_found) return PROGRESS_AGAIN;
  probe_open_document(probe);
  return PROGRESS_DONE;
}
