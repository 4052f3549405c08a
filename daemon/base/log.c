#include "daemon/base/log.h"

#include <stdarg.h>
#include <stdio.h>

void text_make_printable(char *text) {
  for (; *text; text++) {
    if ((unsigned char)*text < ' ' || *text == 0x7f) *text = '?';
  }
}

void log_line(const char *format, ...) {
  char line[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  text_make_printable(line);
  fprintf(stderr, "cleaved: %s\n", line);
}
