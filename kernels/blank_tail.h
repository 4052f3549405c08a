// Where a record is a fixed number of lines, blank lines that do not fill a last one are framing.
//
// The table cannot say so: only the end of the input tells such lines from a record's own, and the
// states of stored summaries are fixed. So the rule lies beside it. The *blank tail* is the blank
// lines at the input's end, but at most one fewer than a record has. A record that starts there
// cannot be whole, and its bytes take the program's framing rules. To know such a record, a carry
// counts the tail's lines that it has passed.
//
// Only the scalar interpreter runs the tail. The engines stop in front of it; see engine_tail.h.
#pragma once

#include "kernels/chunk.h"

// Where the blank tail begins, or NO_POSITION if the program has none or it lies past the chunk's
// margin. The chunk is in host memory.
uint64_t blank_tail_begin(const struct program *program, const struct chunk *chunk);

// How many lines of the tail that begins at `tail` start from `begin` up to `end`.
uint32_t blank_tail_count(const struct chunk *chunk, uint64_t tail, uint64_t begin, uint64_t end);

// Whether a record is open, and started in the tail.
bool blank_tail_holds_record(const struct program *program, const struct carry *carry);
