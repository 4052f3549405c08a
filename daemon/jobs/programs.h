// The cache of compiled programs, by recipe. It has a lock of its own.
#pragma once

#include "kernels/engine.h"
#include "kernels/machine/compile.h"

struct programs;

// A counted reference to a program.
struct compiled {
  const struct program *program;
  uint64_t fingerprint;
  const struct prepared *on_cpu;
};

struct programs *programs_create(struct engine *cpu);
void programs_destroy(struct programs *programs);

// NULL if the recipe is not cached. This and compiled_release are quick enough for the loop thread.
struct compiled *programs_find(struct programs *programs, const struct recipe *recipe);

// Finds or compiles.
struct compiled *programs_get(struct programs *programs, const struct recipe *recipe,
                              struct failure *failure);

const struct prepared *compiled_on_gpu(struct compiled *compiled, struct engine *gpu,
                                       struct failure *failure);
void compiled_release(struct compiled *compiled);
