// The bytes that have come from a reader and are not yet used up.
//
// It keeps the reader's end or failure until every byte in front of it has been asked for.
#pragma once

#include "daemon/sources/codecs/reader.h"

// Starts as zeros, a reader and a reservation.
struct window {
  struct reader *reader;
  struct reservation *reservation;
  struct origin *origin;  // only in a source's first window, which vouches for it
  uint8_t *data;
  size_t size;
  uint64_t position;  // of data[0]

  bool ended;              // the reader has no more
  bool fell_short;         // more has been asked for than there is
  struct failure failure;  // what stopped the reader, if its kind is set

  uint8_t *memory;
  size_t capacity;
  size_t stride;  // the last read's room; it grows, so that a short look costs little
};

// Takes one step toward holding `wanted` bytes. Done if it holds them, or all up to the end.
enum progress window_need(struct window *window, size_t wanted, struct failure *failure);

void window_drop(struct window *window, size_t size);

// One step of the reader into the caller's memory. A failure is left in the window.
enum progress window_read_past(struct window *window, uint8_t *to, size_t room, size_t *got);

// Makes `room` bytes free behind those held. It also gives back what a long header left unused.
enum progress window_make_room(struct window *window, size_t room, struct failure *failure);

// Replaces what the window holds, after reading past it. There must be room.
void window_set(struct window *window, uint64_t position, const uint8_t *data, size_t size);

// Copies `size` bytes, at least 1, from data[offset] to memory that counts as the source's until it
// closes. The caller frees `*copy`. It may be blocked, and then does nothing.
enum progress window_copy(struct window *window, size_t offset, size_t size, uint8_t **copy,
                          struct failure *failure);

// One step toward the checksum that covers the bytes in front of `position`, and then toward the
// origin's word that what was read still stands.
enum progress window_verify(struct window *window, uint64_t position, struct failure *failure);

void window_free(struct window *window);
