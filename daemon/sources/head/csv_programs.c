// A table of programs that only grows, and so needs no lock. Two threads that miss at once each
// add theirs, which wastes a slot and no more.
#include "daemon/sources/head/csv_programs.h"

#include <stdatomic.h>

enum { SLOTS = 64 };

static struct slot {
  enum csv_program kind;
  struct dialect dialect;
  struct program *_Atomic program;  // set last
} slots[SLOTS];

static _Atomic uint64_t slots_claimed;

struct program *csv_program_borrow(enum csv_program kind, struct dialect dialect,
                                   struct failure *failure) {
  for (struct slot *slot = slots; slot < slots + SLOTS; slot++) {
    struct program *program = atomic_load(&slot->program);
    if (program && slot->kind == kind && dialect_equals(&slot->dialect, &dialect)) {
      return program;
    }
  }
  struct recipe rows = {.format = "csv", .shape = SHAPE_SPANS, .strip = true, .dialect = dialect};
  struct recipe fields = {.builtin = "csv-fields", .shape = SHAPE_BYTES, .dialect = dialect};
  struct program *program = program_compile(kind == CSV_ROWS ? &rows : &fields, failure);
  if (!program) return NULL;
  uint64_t index = atomic_fetch_add(&slots_claimed, 1);
  if (index < SLOTS) {
    slots[index].kind = kind;
    slots[index].dialect = dialect;
    atomic_store(&slots[index].program, program);
  }
  return program;
}

void csv_program_give_back(struct program *program) {
  if (!program) return;
  for (struct slot *slot = slots; slot < slots + SLOTS; slot++) {
    if (atomic_load(&slot->program) == program) return;
  }
  program_free(program);
}
