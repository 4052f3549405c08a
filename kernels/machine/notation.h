// The notation that machine files and patterns share: escapes and [classes] of bytes. Also the way
// back, which makes any byte safe to show.
#pragma once

#include <string.h>

#include "kernels/machine/compile.h"

enum { CURSOR_END = -1 };

// Reads through one line or pattern. A function that returns false has set `error`.
struct cursor {
  const uint8_t *at, *end;
  struct failure error;  // the cause alone; the caller says where
};

static inline int cursor_peek(const struct cursor *cursor) {
  return cursor->at < cursor->end ? *cursor->at : CURSOR_END;
}

// Moves past the next byte if it is `byte`.
bool cursor_take(struct cursor *cursor, int byte);

// Reads a plain byte or an escape. The cursor must not be at the end.
bool cursor_read_byte(struct cursor *cursor, uint8_t *byte);

// Reads that, or one of \d \s \S \w, and adds it to `set`.
bool cursor_read_member(struct cursor *cursor, struct byte_set *set);

// Refuses a class, whose [ has been taken, that is a POSIX class without its outer brackets.
bool cursor_check_posix_class(struct cursor *cursor);

// Reads the rest of a class whose [ has been taken.
bool cursor_read_class(struct cursor *cursor, struct byte_set *set);

void byte_set_add(struct byte_set *set, int low, int high);
bool byte_set_is_empty(const struct byte_set *set);

static inline struct text text_of(const char *string) {
  return (struct text){(const uint8_t *)string, strlen(string)};
}

static inline bool text_equals(struct text one, struct text other) {
  return one.size == other.size && memcmp(one.data, other.data, one.size) == 0;
}

// Printable ASCII, as a string in a value so that it can be an argument to printf.
struct shown {
  char text[80];
};

// The byte itself or its escape. A backslash, and any byte of `special`, gets a backslash.
struct shown byte_show(uint8_t byte, const char *special);

// A user's text in quotes, for a message. Long text is cut short.
struct shown text_show(struct text text);
