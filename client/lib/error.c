// Error messages, kept to one line of plain text.
#include "client/lib/error.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char GAP[] = "...";
static const char NO_MEMORY[] = "out of memory";

enum { MAX_HEAD_SIZE = 160 };  // what stays of the start of a message that is too long

static size_t escaped_size(char byte) {
  return (unsigned char)byte < ' ' || byte == 0x7f ? MAX_ESCAPED_SIZE : 1;
}

char *text_escape(char *to, const char *text, size_t size) {
  for (size_t i = 0; i < size; i++) {
    if (escaped_size(text[i]) == 1) {
      *to++ = text[i];
    } else {
      to += snprintf(to, MAX_ESCAPED_SIZE + 1, "\\x%02x", (unsigned char)text[i]);
    }
  }
  *to = '\0';
  return to;
}

static bool continues_character(char byte) {
  return ((unsigned char)byte & 0xc0) == 0x80;
}

// How many bytes from the text's start fit into `room` when they are escaped.
static size_t head_size(const char *text, size_t room) {
  size_t size = 0;
  while (text[size] && escaped_size(text[size]) <= room) room -= escaped_size(text[size++]);
  while (size > 0 && continues_character(text[size])) size--;
  return size;
}

// Where the longest end of the text begins that fits likewise.
static const char *tail_start(const char *text, size_t room) {
  const char *at = text + strlen(text);
  while (at > text && escaped_size(at[-1]) <= room) room -= escaped_size(*--at);
  while (continues_character(*at)) at++;
  return at;
}

bool error_set(struct cleave_error *error, enum cleave_code code, const char *format, ...) {
  if (!error) return false;
  char text[2 * PATH_MAX];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);

  *error = (struct cleave_error){.code = code, .position = -1};
  char *to = error->message, *last = error->message + sizeof error->message - 1;
  const char *rest = text;
  if (text[head_size(text, (size_t)(last - to))] != '\0') {
    to = stpcpy(text_escape(to, text, head_size(text, MAX_HEAD_SIZE)), GAP);
    rest = tail_start(text, (size_t)(last - to));
  }
  text_escape(to, rest, strlen(rest));
  return false;
}

bool error_copy(struct cleave_error *error, const struct cleave_error *from) {
  if (error) *error = *from;
  return false;
}

bool error_no_memory(struct cleave_error *error) {
  return error_set(error, CLEAVE_ERROR_LIMIT, "%s", NO_MEMORY);
}

bool error_is_no_memory(const struct cleave_error *error) {
  return strcmp(error->message, NO_MEMORY) == 0;
}

int error_to_errno(const struct cleave_error *error) {
  switch (error->code) {
    case CLEAVE_OK:
      return 0;
    case CLEAVE_ERROR_INPUT:
    case CLEAVE_ERROR_USAGE:
      return EINVAL;
    case CLEAVE_ERROR_CANCELLED:
      return ECANCELED;
    case CLEAVE_ERROR_DEADLINE:
      return ETIMEDOUT;
    default:
      return EIO;
  }
}
