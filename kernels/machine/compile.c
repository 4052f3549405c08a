// From recipe to program: build a draft, minimise it, and take the view for the shape.
#include "kernels/machine/compile.h"

#include "kernels/machine/definition.h"
#include "kernels/machine/machine_file.h"

static bool draft_for_shape(struct draft *draft, const struct recipe *recipe,
                            struct failure *failure) {
  bool splits = shape_splits(recipe->shape);
  if (recipe->format && !splits) {
    return fail(failure, FAILURE_USAGE, "a format can only split; to transduce, give --machine");
  }
  if (recipe->builtin && splits) {
    return fail(failure, FAILURE_USAGE,
                "a built-in machine makes no cuts; to split, give --format or a machine file");
  }
  if (!recipe_build(recipe, splits, draft, failure)) return false;
  if (splits && !recipe->format && !machine_split_build(draft, failure)) return false;
  return draft_minimise(draft, failure);
}

struct program *program_compile(const struct recipe *recipe, struct failure *failure) {
  struct draft draft = {0};
  struct program *program = NULL;
  if (draft_for_shape(&draft, recipe, failure)) {
    program = draft_view(&draft, recipe->shape, recipe->strip, failure);
  }
  draft_release(&draft);

  // Only a large machine that splits has both a plane and this many classes.
  if (program && program_symbol_count(program) > PROGRAM_MAX_SYMBOLS) {
    fail(failure, FAILURE_USAGE,
         "a machine that needs more than %d states to split can tell at most %d kinds of byte "
         "apart, but this one has %u",
         PROGRAM_MAX_STATES, PROGRAM_MAX_SYMBOLS >> program->plane_count, program->class_count);
    program_free(program);
    return NULL;
  }
  return program;
}

uint64_t program_fingerprint(const struct program *program) {
  return program->fingerprint;
}
