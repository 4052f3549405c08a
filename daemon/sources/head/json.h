// Tells JSON Lines from a document, by how the first value lies across the first lines.
#pragma once

#include "kernels/machine/compile.h"

enum json_layout {
  JSON_UNDECIDED,
  JSON_LINES,     // the first line is one whole value
  JSON_CR_LINES,  // a lone CR parts the first object or array from the next
  JSON_DOCUMENT,  // the first value goes on over several lines, as a writer that indents has it
  JSON_OTHER,     // the first line holds several values, or is cut off or bad
};

// Starts as zeros.
struct json_look {
  size_t at;  // how many bytes it has been given
  enum json_layout layout;
  bool has_begun;
  size_t begin;     // of the first byte that is not white space
  bool has_prefix;  // RS or NUL stands in front of that, which only a table passes over
  bool has_more;    // JSON_LINES: another line follows

  uint8_t last;  // outside strings, and not white space
  uint32_t depth;
  uint64_t objects;  // a bit for each open bracket, the innermost lowest
  uint32_t joins;    // line ends that the value has gone on over
  bool in_string, escaped, after_line_end, after_cr, after_space, is_indented;
};
