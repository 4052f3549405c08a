// `csv-fields`: the skeleton of a CSV file. With indexes, it tells where every field ends.
#include "kernels/machine/formats/csv.h"

static void fields_write(struct step *step, struct csv_meaning meaning, int input) {
  (void)input;
  if (meaning.kind == CSV_SEPARATOR) step_write(step, ",");
  if (meaning.kind == CSV_ROW_END) step_write(step, "\n");
}

static bool fields_build(struct draft *draft, const struct recipe *recipe,
                         struct failure *failure) {
  return csv_build(draft, recipe, fields_write, failure);
}

const struct definition builtin_csv_fields = {
    .entry = {"csv-fields", "a comma at each CSV separator and LF at each row's end", CSV_TRAITS},
    .build = fields_build,
};
