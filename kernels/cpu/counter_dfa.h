// The *counter DFA* is the part of a program that steps its counter: the nest, or else the
// program's own table without its output.
//
// A rule can depend on the counter, so a plain trace cannot find it. But the steps never do. So the
// bulk path traces this DFA first, which shows the few bytes that step. From those alone levels.c
// finds the part of every byte's context that comes from the counter or the stack.
#pragma once

#include "kernels/cpu/trace.h"

// The counter after a step is (counter & keep) + add.
struct counter_update {
  int8_t keep, add;
};

struct counter_dfa {
  bool exists;  // not where there is no counter, or the machine is too large
  struct rule rules[ID_COUNT];
  struct tracer tracer;
  // Its symbol, by byte. Where bytes have contexts of their own, by the program's symbol.
  struct lookup symbols;
  uint64_t steps;                           // the ids that change the counter
  struct counter_update updates[ID_COUNT];  // by id

  // In a nested program: what a step up at each byte adds to the symbols that follow.
  uint8_t pushes[256];

  // In any other it has the program's states, so its trace is the only one. This gives the id among
  // `outputs`, by context * ID_COUNT + the id in that trace.
  struct lookup output_of;
  struct id_rules outputs;
};

// False if memory runs out. tracer_free is due either way.
bool counter_dfa_build(struct counter_dfa *counter_dfa, const struct program *program,
                       bool has_context, const struct vector *vector);

// The bits of a context that come from the counter.
uint32_t counter_planes(const struct program *program);

static inline bool program_has_counter(const struct program *program) {
  return program->nest || program->counts || counter_planes(program);
}
