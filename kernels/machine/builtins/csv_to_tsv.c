// `csv-to-tsv`: CSV as the text format of PostgreSQL's COPY, which has one line for each row.
#include "kernels/machine/csv/machine.h"

static const char *const escapes[256] = {
    ['\t'] = "\\t",
    ['\n'] = "\\n",
    ['\r'] = "\\r",
    ['\\'] = "\\\\",
};

static void value_write(struct step *step, int byte, bool is_input) {
  if (escapes[byte]) {
    step_write(step, escapes[byte]);
  } else if (is_input) {
    step_copy(step);
  } else {
    step->text[step->size++] = (uint8_t)byte;
  }
}

static void tsv_write(struct step *step, const struct csv_move *move, int input) {
  if (move->ends_null_field) step_write(step, "\\N");
  if (move->kind == CSV_SEPARATOR) step_write(step, "\t");
  if (move->kind == CSV_ROW_END) step_write(step, "\n");
  if (move->held != NO_BYTE) value_write(step, move->held, false);
  if (move->kind == CSV_VALUE_BYTE) value_write(step, move->value, move->value == input);
}

static bool tsv_build(struct draft *draft, const struct recipe *recipe, struct failure *failure) {
  return csv_machine_build(draft, recipe, tsv_write, failure);
}

const struct definition builtin_csv_to_tsv = {
    .entry = {"csv-to-tsv", "CSV as PostgreSQL's tab-separated text format",
              CSV_TRAITS | TRAIT_NULLS},
    .build = tsv_build,
};
