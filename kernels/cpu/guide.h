// A *guide* is the tiny machine that steps a program's counter: the nest, or else the program's own
// table without its output. Its trace shows the few bytes that step, and from those alone depth.c
// finds the part of every byte's context that comes from the counter or the stack.
#pragma once

#include "kernels/cpu/trace.h"

// The counter after a step is (counter & keep) + add.
struct stride {
  int8_t keep, add;
};

struct guide {
  bool exists;  // not where there is no counter, or the machine is too large
  struct rule rules[ID_COUNT];
  struct tracer tracer;
  // The guide's symbol, by byte. Where bytes have contexts of their own, by the program's symbol.
  struct lookup symbols;
  uint64_t steps;                   // the ids that change the counter
  struct stride strides[ID_COUNT];  // by id

  // In a nested program: what a step up at each byte adds to the symbols that follow.
  uint8_t pushes[256];

  // In any other the guide has the program's states, so its trace is the only one. This gives the
  // id among `outputs` by context * ID_COUNT + the guide's id.
  struct lookup output_of;
  struct id_rules outputs;
};

// False if memory runs out. tracer_free is due either way.
bool guide_build(struct guide *guide, const struct program *program, bool has_context,
                 const struct vector *vector);

// The bits of a context that come from the counter.
uint32_t counter_planes(const struct program *program);

static inline bool program_has_counter(const struct program *program) {
  return program->nest || program->counts || counter_planes(program);
}
