// The plain interpreter: one byte at a time, in host memory. It defines what a program means, and
// every fast path is tested against it. Positions are absolute and lie in the chunk.
#pragma once

#include "kernels/chunk.h"

#ifdef __cplusplus
extern "C" {
#endif

// The bits of a byte's context that come from the bytes, and not from the counter or the stack.
uint32_t scalar_byte_context(const struct program *program, const struct chunk *chunk,
                             uint64_t position);

// The rule for the byte at carry.position.
const struct rule *scalar_rule_at(const struct program *program, const struct chunk *chunk,
                                  struct carry carry);

// Runs from carry.position up to `end`, a failure, or the first byte whose output does not fit.
// With no `output` it only counts. The caller sees to it that marks fit their width.
struct tally scalar_run(const struct program *program, const struct chunk *chunk,
                        struct carry carry, uint64_t end, const struct output *output);

// Applies the rule for the end of the input. An `output` needs room for RULE_MAX_OUTPUT of each.
struct tally scalar_finish(const struct program *program, struct carry carry,
                           const struct output *output);

// Not for a nested program.
void scalar_summarize(const struct program *program, const struct chunk *chunk, uint64_t begin,
                      uint64_t end, struct summary *summary);

#ifdef __cplusplus
}
#endif
