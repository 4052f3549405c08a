#include "kernels/failure.h"

#include <stdarg.h>
#include <stdio.h>

bool fail(struct failure *failure, enum failure_kind kind, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  failure->kind = kind;
  vsnprintf(failure->message, sizeof failure->message, format, arguments);
  va_end(arguments);
  return false;
}
