// The cache of compiled programs, by recipe. It has a lock of its own.
#pragma once

#include "daemon/base/progress.h"
#include "daemon/devices/gpu.h"
#include "daemon/memory/holder.h"
#include "kernels/machine/compile.h"

struct programs;

// A counted reference to a program.
struct compiled {
  const struct program *program;
  const struct prepared *on_cpu;
};

// A program, ready for a job's engine.
struct runnable {
  struct compiled *compiled;
  const struct program *program;
  const struct prepared *prepared;
};

// What to compile: a recipe's own program, or one that checks its records.
struct blueprint {
  struct recipe recipe;
  bool is_check;
  uint32_t check_index, fields;
};

struct programs *programs_create(struct engine *cpu);
void programs_destroy(struct programs *programs);

// NULL if the program is not cached. This and compiled_release are quick enough for the loop
// thread.
struct compiled *programs_find(struct programs *programs, const struct blueprint *blueprint);

// Finds or compiles. The tables are charged to the holder's user for as long as they are cached.
enum progress programs_get(struct programs *programs, const struct blueprint *blueprint,
                           struct holder *holder, struct compiled **compiled,
                           struct failure *failure);

// Frees the stalest programs that no job uses, until `kept` are left. It is slow.
void programs_trim(struct programs *programs, size_t kept);

// About the most memory that it takes to compile or draw a recipe.
uint64_t recipe_compile_size(const struct recipe *recipe);

const struct prepared *compiled_on_gpu(struct compiled *compiled, const struct gpu *gpu,
                                       struct failure *failure);
void compiled_release(struct compiled *compiled);
