// Output that no engine makes: that of the one rule at a range's edge or at the input's end.
#pragma once

#include "daemon/operators/operators.h"

struct edge_output {
  struct tally tally;
  uint8_t bytes[RULE_MAX_OUTPUT];
  uint64_t marks[RULE_MAX_OUTPUT + 1];
  bool marks_in_output;  // they count from bytes[0]
  bool is_closing;
};

// If the byte at the range's first edge also ends the record before it, this runs that byte, less
// that mark, and moves the span past it. In the task for the end, it ends the last record.
bool edge_find(struct task *task, const struct program *program, struct edge_output *edge);

// The offset that follows the last start. Its tally is empty unless the layout has one, this is the
// task for the end, and there were records.
struct edge_output edge_closing(const struct task *task, enum layout layout);

// Adds it to the task's tally, and writes it if there is a sink.
bool edge_put(const struct edge_output *edge, struct sink *sink, struct task *task);
