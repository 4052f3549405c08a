#include "daemon/sources/document/document.h"

#include <string.h>

#include "daemon/sources/common.h"

// First the bytes that the head has left, and then the reader's, in steps that stay in the cache.
static enum progress input_take(struct window *input, uint8_t *to, size_t room, size_t *got) {
  room = smaller(room, READER_STEP);
  if (input->size == 0) {
    enum progress progress = window_read_past(input, to, room, got);
    input->position += *got;
    return progress;
  }
  *got = smaller(input->size, room);
  memcpy(to, input->data, *got);
  window_drop(input, *got);
  if (input->size == 0) window_free(input);
  return PROGRESS_AGAIN;
}

static enum progress document_read(struct reader *reader, uint8_t *to, size_t room, size_t *got,
                                   struct failure *failure) {
  struct document *document = CONTAINER_OF(reader, struct document, reader);
  struct walk *walk = &document->walk;
  size_t size, walked;
  enum progress progress = input_take(&document->input, to, room, &size);
  *got = array_end_search(&document->array_end, (struct text){to, size});
  document->end += *got;
  place_pass(&walk->place, (struct text){to, *got});
  if (!walk_add(walk, (struct text){to + *got, size - *got}, &walked, failure))
    return PROGRESS_FAILED;
  if (progress == PROGRESS_FAILED) *failure = document->input.failure;
  // The program reports an end inside the array, since it knows the record.
  bool ends_after_array = progress == PROGRESS_DONE && document->array_end.is_found;
  return ends_after_array && !walk_finish(walk, failure) ? PROGRESS_FAILED : progress;
}

static enum progress document_verify(struct reader *reader, uint64_t unused,
                                     struct failure *failure) {
  struct document *document = CONTAINER_OF(reader, struct document, reader);
  return window_verify(&document->input, document->end - unused, failure);
}

void document_open(struct document *document, struct window *window) {
  static const struct reader_type type = {.read = document_read, .verify = document_verify};
  document->reader.type = &type;
  document->input = *window;
  document->end = window->position;
  *window = (struct window){&document->reader, window->reservation, .position = window->position};
}

void document_close(struct document *document) {
  if (document->reader.type) window_free(&document->input);
}
