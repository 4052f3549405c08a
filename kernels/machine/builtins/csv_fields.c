// `csv-fields`: the skeleton of a CSV file. With indexes, it tells where every field ends.
#include "kernels/machine/csv/machine.h"

static void fields_write(struct step *step, const struct csv_move *move, int input) {
  (void)input;
  if (move->kind == CSV_SEPARATOR) step_write(step, ",");
  if (move->kind == CSV_ROW_END) step_write(step, "\n");
}

static bool fields_build(struct draft *draft, const struct recipe *recipe,
                         struct failure *failure) {
  return csv_machine_build(draft, recipe, fields_write, failure);
}

const struct definition builtin_csv_fields = {
    .entry = {"csv-fields", "a comma at each CSV separator and LF at each row's end", CSV_TRAITS},
    .build = fields_build,
};
