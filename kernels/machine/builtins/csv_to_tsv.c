// `csv-to-tsv`: CSV as the text format of PostgreSQL's COPY, which has one line for each row.
#include "kernels/machine/formats/csv.h"

static const char *const escapes[256] = {
    ['\t'] = "\\t",
    ['\n'] = "\\n",
    ['\r'] = "\\r",
    ['\\'] = "\\\\",
};

static void tsv_write(struct step *step, struct csv_meaning meaning, int input) {
  if (meaning.ends_null_field) step_write(step, "\\N");
  if (meaning.kind == CSV_SEPARATOR) step_write(step, "\t");
  if (meaning.kind == CSV_ROW_END) step_write(step, "\n");
  if (meaning.kind != CSV_VALUE_BYTE) return;
  if (escapes[input]) {
    step_write(step, escapes[input]);
  } else {
    step_copy(step);
  }
}

static bool tsv_build(struct draft *draft, const struct recipe *recipe, struct failure *failure) {
  return csv_build(draft, recipe, tsv_write, failure);
}

const struct definition builtin_csv_to_tsv = {
    .entry = {"csv-to-tsv", "CSV as PostgreSQL's tab-separated text format",
              CSV_TRAITS | TRAIT_NULLS},
    .build = tsv_build,
};
