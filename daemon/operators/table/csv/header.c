// Whether a CSV file's first row is a header.
#include <inttypes.h>

#include "daemon/operators/table/csv/csv.h"
#include "kernels/columns/infer.h"

// A year above amounts is a name, and a null word could be either.
static enum cell_result header_cell_read(const struct column *column, struct raw_cell cell,
                                         const struct value_options *options) {
  struct cell_value value;
  uint32_t fits = column->fits;
  if (slice_is_empty(slice_trim(cell.text))) return CELL_UNFIT;
  struct plain plain;
  bool is_integer = plain_scan(slice_trim(cell.text), MARK_EITHER, &plain);
  bool has_fractions = column->type.kind == TYPE_FLOAT64 || column->type.kind == TYPE_FLOAT32 ||
                       column->type.scale > 0;
  return is_integer && has_fractions ? CELL_UNFIT
                                     : column_read(column, cell, options, &fits, &value);
}

// Whatever its column holds. A code with leading zeros counts, though it would stay text.
static bool header_cell_is_value(struct raw_cell cell, const struct value_options *options) {
  struct numeral number;
  struct inference alone = column_infer(cell_fits(cell, options, FITS_ALL), options);
  return !type_is_text(alone.type) || alone.warning ||
         numeral_scan(slice_trim(cell.text), MARK_POINT, &number);
}

// Nothing but typed columns can tell a header from a row. Names that are values raise a doubt.
bool csv_judge_header(struct table_reader *table, struct failure *failure) {
  struct csv_reader *reader = csv_of(table);
  const struct schema *schema = &reader->table.schema;
  if (reader->table.options->says_header || reader->table.head.header.size == 0) return true;
  uint8_t *shadow = allocate(slice_size(schema->header) + 1, failure);
  if (!shadow) return false;
  struct row_reader row = row_reader_of(schema->header, shadow);
  uint32_t values = 0, words = 0;
  for (uint32_t field = 0; field < schema->field_count; field++) {
    struct raw_cell cell = row_take_cell(&row, &schema->syntax);
    if (header_cell_is_value(cell, &schema->options))
      reader->header_doubt = "though it holds a value such as a number or a date";
    if (type_is_text(reader->fields[field].type)) continue;
    enum cell_result result = header_cell_read(&reader->fields[field], cell, &schema->options);
    words += result == CELL_UNFIT;
    values += result != CELL_UNFIT && result != CELL_NULL;
  }
  free(shadow);
  if (reader->table.options->names.data && words == 0)
    reader->header_doubt = "which --names replaces";
  return words > 0 || values == 0 ||
         fail(failure, FAILURE_INPUT,
              "line %" PRIu64
              " looks like the rows below it, and not like a header: give "
              "--no-header, or --header if it is one",
              reader->table.head.header_line);
}
