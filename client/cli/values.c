#include "client/cli/values.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// Reads one byte or escape. Returns how many characters that took, or 0 for a bad escape.
static size_t byte_parse(const char *text, char *byte) {
  static const char NAMES[] = "nrt0\\\"]-";
  static const char BYTES[] = "\n\r\t\0\\\"]-";
  if (text[0] != '\\') {
    *byte = text[0];
    return 1;
  }
  if (text[1] == 'x' && isxdigit((unsigned char)text[2]) && isxdigit((unsigned char)text[3])) {
    *byte = (char)strtoul((char[]){text[2], text[3], '\0'}, NULL, 16);
    return 4;
  }
  const char *name = text[1] ? strchr(NAMES, text[1]) : NULL;
  if (!name) return 0;
  *byte = BYTES[name - NAMES];
  return 2;
}

bool bytes_parse(char *text, struct cleave_bytes *bytes) {
  if (strcmp(text, "\\") == 0) {  // on its own, a backslash can only mean itself
    *bytes = (struct cleave_bytes){text, 1};
    return true;
  }
  for (const char *at = text; *at;) {
    size_t length = byte_parse(at, &(char){0});
    if (length == 0) return false;
    at += length;
  }
  size_t size = 0;
  for (const char *at = text; *at; size++) at += byte_parse(at, &text[size]);
  *bytes = (struct cleave_bytes){text, size};
  return true;
}
