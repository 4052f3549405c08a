// Finds the blank lines at the input's end.
#include "kernels/blank_tail.h"

static uint8_t chunk_byte(const struct chunk *chunk, uint64_t position) {
  return chunk->data[(int64_t)(position - chunk->position)];
}

static bool is_line_end(uint8_t byte) {
  return byte == '\n' || byte == '\r';
}

static bool ends_crlf(const struct chunk *chunk, uint64_t first, uint64_t position) {
  return position > first && chunk_byte(chunk, position) == '\n' &&
         chunk_byte(chunk, position - 1) == '\r';
}

uint64_t blank_tail_begin(const struct program *program, const struct chunk *chunk) {
  if (program->line_group.size == 0 || !chunk->ends) return NO_POSITION;
  const uint64_t first = chunk->position - chunk->before;
  uint64_t begin = chunk->position + chunk->size + chunk->after;
  for (uint32_t left = line_group_tail_lines(&program->line_group); left > 0; left--) {
    if (begin == first || !is_line_end(chunk_byte(chunk, begin - 1))) break;
    uint64_t line = begin - 1 - ends_crlf(chunk, first, begin - 1);
    if (line > first && !is_line_end(chunk_byte(chunk, line - 1))) break;
    begin = line;
  }
  return begin;
}

uint32_t blank_tail_count(const struct chunk *chunk, uint64_t tail, uint64_t begin, uint64_t end) {
  uint32_t count = 0;
  for (uint64_t at = begin > tail ? begin : tail; at < end; at++) {
    count += !ends_crlf(chunk, tail, at);
  }
  return count;
}

bool blank_tail_holds_record(const struct program *program, const struct carry *carry) {
  const struct line_group *group = &program->line_group;
  if (carry->blank_lines == 0 || group->size == 0) return false;
  int64_t lines = program->counts ? carry->counter % group->size : group->lines_ended[carry->state];
  return lines > 0 && lines <= carry->blank_lines;
}
