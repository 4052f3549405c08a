// Chunks from a reader. A small one is copied from the window. A large one is read straight into
// its claim, and only the bytes that it shares with the next go back to the window.
#include "daemon/sources/sequential.h"

#include <assert.h>
#include <string.h>

#include "daemon/sources/common.h"

struct notes {
  struct deferred deferred;  // the last bytes of the chunk and its margin
  uint32_t lookahead;
};

static_assert(sizeof(struct notes) <= sizeof((struct claim *)0)->notes, "the notes fit a claim");

// A claim's bytes, from the start of the margin in front.
struct load {
  uint8_t *data;
  size_t size, room;
};

static enum progress load_from_window(struct load *load, struct window *window, bool top_up,
                                      struct failure *failure) {
  enum progress progress = PROGRESS_AGAIN;
  for (int step = 0; top_up && step < STEPS_PER_CALL && progress == PROGRESS_AGAIN; step++) {
    progress = window_need(window, load->room, failure);
  }
  load->size = smaller(window->size, load->room);
  if (load->size > 0) memcpy(load->data, window->data, load->size);
  return progress;
}

static enum progress load_from_reader(struct load *load, struct window *window,
                                      struct deferred *deferred, struct failure *failure) {
  struct reader *reader = window->reader;
  bool may_defer = reader->type->defer && !window->ended && window->failure.kind == FAILURE_NONE;
  enum progress progress = PROGRESS_AGAIN;
  for (int step = 0; step < STEPS_PER_CALL && progress == PROGRESS_AGAIN; step++) {
    uint8_t *to = load->data + load->size;
    size_t room = load->room - load->size;
    if (room < READER_LEAST_ROOM) break;
    if (may_defer && reader->type->defer(reader, to, room, (size_t)2 * MARGIN, deferred)) {
      load->size += deferred->size;
      break;
    }
    size_t got;
    progress = window_read_past(window, to, room, &got);
    load->size += got;
  }
  if (progress == PROGRESS_FAILED) *failure = window->failure;
  return progress;
}

// Sizes a chunk that has `ahead` bytes from its data on, of which it may not take the last `spare`.
static void chunk_cut(struct chunk *chunk, size_t ahead, size_t spare, size_t most) {
  chunk->size = smaller(most, excess(ahead, spare));
  chunk->after = (uint32_t)smaller(MARGIN, ahead - chunk->size);
}

enum progress sequential_claim(struct window *window, uint8_t *data, size_t most,
                               uint32_t lookahead, struct claim *claim, struct failure *failure) {
  // The margins that go back to the window need their room before anything is read.
  enum progress progress = window_make_room(window, (size_t)2 * MARGIN, failure);
  if (progress != PROGRESS_DONE) return progress;

  struct chunk *chunk = &claim->chunk;
  struct notes notes = {.lookahead = lookahead};
  struct load load = {.room = chunk->before + most + MARGIN};
  load.data = data - chunk->before;
  struct failure pending;
  bool small = most < READER_STEP;
  progress = load_from_window(&load, window, small, &pending);
  if (!small && load.size == window->size) {
    progress = load_from_reader(&load, window, &notes.deferred, &pending);
  }

  bool holds_end = window->ended && load.size >= window->size;
  size_t ahead = excess(load.size, chunk->before);
  size_t spare = holds_end ? 0 : lookahead;
  chunk_cut(chunk, ahead, notes.deferred.size > 0 ? MARGIN : spare, most);
  chunk->ends = holds_end && chunk->size + chunk->after == ahead;
  memcpy(claim->notes, &notes, sizeof notes);

  size_t spent = excess(chunk->before + chunk->size, MARGIN);
  if (load.size <= window->size) {
    window_drop(window, spent);
  } else {
    size_t shared =
        notes.deferred.size > 0 ? 0 : load.size - spent;  // else the reader repeats them
    window_set(window, window->position + spent, load.data + spent, shared);
  }

  if (chunk->size > 0 || chunk->ends) return PROGRESS_DONE;
  if (progress == PROGRESS_FAILED) *failure = pending;
  return progress;
}

bool sequential_fill(const struct reader *reader, uint8_t *data, struct claim *claim,
                     struct failure *failure) {
  struct notes notes;
  memcpy(&notes, claim->notes, sizeof notes);
  if (notes.deferred.size == 0) return true;

  struct chunk *chunk = &claim->chunk;
  size_t ahead = chunk->size + chunk->after;
  size_t got;
  uint8_t *to = data + ahead - notes.deferred.size;
  if (reader->type->complete(reader, &notes.deferred, to, &got, failure)) return true;
  chunk_cut(chunk, excess(ahead + got, notes.deferred.size), notes.lookahead, chunk->size);
  return false;
}
