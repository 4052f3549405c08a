#include <string.h>

#include "kernels/columns/fits.h"
#include "tests/unit/columns/reference.h"

struct inference infer_from_cells(const struct raw_cell *cells, int count,
                                  const struct value_options *options) {
  uint32_t fits = FITS_ALL;
  for (int i = 0; i < count; i++) fits = cell_fits(cells[i], options, fits);
  return column_infer(fits, options);
}

static bool same_inference(struct inference a, struct inference b) {
  return memcmp(&a.type, &b.type, sizeof a.type) == 0 && a.warning == b.warning &&
         memcmp(&a.spelling, &b.spelling, sizeof a.spelling) == 0;
}

const char *compare_with_itself(const struct raw_cell *cells, int count,
                                const struct value_options *options) {
  struct inference found = infer_from_cells(cells, count, options);
  uint32_t joined = FITS_ALL, backwards = FITS_ALL;
  for (int i = count - 1; i >= 0; i--) {
    joined &= cell_fits(cells[i], options, FITS_ALL);
    backwards = cell_fits(cells[i], options, backwards);
  }
  if (!same_inference(found, column_infer(joined, options))) return "joined masks differ";
  if (!same_inference(found, column_infer(backwards, options))) return "the cells' order matters";
  for (int i = 0; i < count && !type_is_text(found.type); i++) {
    struct cell_value value;
    if (cell_convert_on_host(cells[i], found.type, found.spelling, options, &value) == CELL_UNFIT) {
      return "a cell does not fit the inferred type";
    }
  }
  return NULL;
}

const char *compare_with_reference(const struct sample *sample, const struct raw_cell *cells,
                                   const struct value_options *options) {
  struct reading expected = reference_read(sample, options->spelling);
  struct inference found = infer_from_cells(cells, sample->count, options);
  char name[TYPE_TEXT_ROOM];
  type_name(found.type, name);
  if (strcmp(name, expected.type) != 0) return "the type differs";
  if (!found.warning != !expected.flag) return "only one has a warning";
  if (expected.flag && !strstr(found.warning, expected.flag)) return "the warning lacks its flag";
  for (int i = 0; i < sample->count && !type_is_text(found.type); i++) {
    struct cell_value value;
    enum cell_result result =
        cell_convert_on_host(cells[i], found.type, found.spelling, options, &value);
    if (result != (expected.null[i] ? CELL_NULL : CELL_VALUE)) return "a result differs";
    if (value.low != (expected.null[i] ? 0 : expected.values[i])) return "a value differs";
  }
  return NULL;
}
