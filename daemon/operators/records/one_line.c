#include "daemon/operators/records/one_line.h"

static bool is_space(uint8_t byte) {
  return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

size_t one_line_copy(struct one_line *state, struct text rest, uint8_t *to, size_t room,
                     size_t *taken) {
  bool in_string = state->in_string, escaped = state->escaped;
  size_t at = 0, size = 0;
  for (; at < rest.size; at++) {
    uint8_t byte = rest.data[at];
    if (!in_string && is_space(byte) && (byte != '\n' || at + 1 < rest.size)) continue;
    if (size == room) break;
    to[size++] = byte;
    in_string ^= byte == '"' && !escaped;
    escaped = in_string && !escaped && byte == '\\';
  }
  *state = (struct one_line){in_string, escaped};
  *taken = at;
  return size;
}
