// Builds a FlatBuffers message, as much of the format as Arrow's metadata needs.
//
// Offsets in that format point forwards, so an object is added after the one that refers to it, and
// each call takes a `link`: the position of the offset that is to point to the new object. Every
// field of a table gets eight bytes. Numbers are little-endian, so a reader that takes fewer of
// them finds the same value, and no caller needs to know a field's width.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct flatbuffer {
  uint8_t *bytes;  // for the owner to free
  size_t size, capacity;
  bool failed;  // memory ran out, and later calls do nothing
};

enum {
  FLATBUFFER_ALIGNMENT = 8,
  FLATBUFFER_ABSENT = -1,  // as a field's value: the table lacks it
  FLATBUFFER_LINK = 0,     // as a field's value: a later call fills it in
};

// Empties the buffer, and returns the link for the root table.
size_t flatbuffer_begin(struct flatbuffer *buffer);

// The fields are in the order of their declaration, in which a union counts as two: its tag and its
// link. Returns the table's position.
size_t flatbuffer_add_table(struct flatbuffer *buffer, size_t link, const int64_t *fields,
                            size_t count);

// The link that is a table's field of this index.
size_t flatbuffer_field(size_t table, size_t index);

// Adds a vector of structs or links, which are zeros if `items` is NULL. Returns the first's
// position.
size_t flatbuffer_add_vector(struct flatbuffer *buffer, size_t link, const void *items,
                             size_t count, size_t item_size);

void flatbuffer_add_string(struct flatbuffer *buffer, size_t link, const char *text);

// Pads the message to its alignment. False if memory ran out at any time since it began.
bool flatbuffer_end(struct flatbuffer *buffer);
