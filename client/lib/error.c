// Error messages, kept to one line of plain text.
#include "client/lib/error.h"

#include <stdarg.h>
#include <stdio.h>

bool error_set(struct cleave_error *error, enum cleave_code code, const char *format, ...) {
  if (!error) return false;
  char text[sizeof error->message];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);

  *error = (struct cleave_error){.code = code, .position = -1};
  size_t size = 0;
  for (const char *at = text; *at && size + sizeof "\\x00" <= sizeof text; at++) {
    unsigned char byte = (unsigned char)*at;
    if (byte < ' ' || byte == 0x7f) {
      size += (size_t)snprintf(error->message + size, sizeof text - size, "\\x%02x", byte);
    } else {
      error->message[size++] = *at;
    }
  }
  return false;
}

bool error_copy(struct cleave_error *error, const struct cleave_error *from) {
  if (error) *error = *from;
  return false;
}

bool error_no_memory(struct cleave_error *error) {
  return error_set(error, CLEAVE_ERROR_LIMIT, "out of memory");
}
