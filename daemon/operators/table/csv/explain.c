// Says what is wrong with a row of a table, by reading it again on the host.
#include <stdio.h>
#include <string.h>

#include "daemon/operators/table/csv/csv.h"

static bool cell_is_unfit(const struct column *column, struct raw_cell cell,
                          const struct value_options *options) {
  struct cell_value value;
  uint32_t fits = column->fits;
  return column_read_on_host(column, cell, options, &fits, &value) == CELL_UNFIT;
}

static bool cell_fits_as(struct spelling spelling, struct column column, struct raw_cell cell,
                         const struct value_options *options) {
  column.spelling = spelling;
  return !cell_is_unfit(&column, cell, options);
}

// A value may be of its type under another spelling. Each try changes one thing.
static const char *advice_for(const struct column *column, struct raw_cell cell,
                              const struct value_options *options) {
  if (type_is_text(column->type)) return "; if the input has another encoding, give --encoding";
  if (column->fits) return PIPE_ADVICE;
  struct spelling by_order = column->spelling, by_groups = by_order, by_mark = by_order;
  by_order.order = by_order.order == ORDER_DMY ? ORDER_MDY : ORDER_DMY;
  by_groups.groups = true;
  by_mark.mark = by_mark.mark == MARK_COMMA ? MARK_POINT : MARK_COMMA;
  if (cell_fits_as(by_order, *column, cell, options))
    return column->spelling.order ? "; it fits the other --date-order" : "; give --date-order";
  if (cell_fits_as(by_groups, *column, cell, options)) return "; give --thousands or --decimal";
  by_mark.groups |= column->spelling.mark == MARK_EITHER;
  if (column->spelling.mark == MARK_EITHER && cell_fits_as(by_mark, *column, cell, options))
    return "; give --decimal";
  return cell_fits_as(by_mark, *column, cell, options) ? "; it fits another --decimal" : "";
}

// Until the types are settled, a value that does not fit an inferred one is no fault.
static bool column_can_have(const struct csv_reader *reader, const struct column *column,
                            enum fault reason) {
  if (column->place == NOT_CHOSEN) return false;
  if (type_is_text(column->type)) return reason == FAULT_UTF8;
  return reason == FAULT_TYPE && (column->fits == 0 || reader->table.run.pass == TABLE_WRITE);
}

static void explain_value(const struct csv_reader *reader, struct row_reader row, enum fault reason,
                          char *explanation) {
  const struct schema *schema = &reader->table.schema;
  for (uint32_t field = 0; field < schema->field_count; field++) {
    const struct column *column = &schema->fields[field];
    struct raw_cell cell = row_take_cell(&row, &schema->syntax);
    if (!column_can_have(reader, column, reason) || !cell_is_unfit(column, cell, &schema->options))
      continue;
    char type[TYPE_TEXT_ROOM] = "UTF-8";
    if (reason != FAULT_UTF8) type_name(column->type, type);
    snprintf(explanation, EXPLANATION_SIZE, "expected %s in column %s, found %s%s", type,
             quotation_of(reader->names[field].text).text, quotation_of_slice(cell.text).text,
             advice_for(column, cell, &schema->options));
    return;
  }
}

static const char *advice_for_long_row(const struct csv_reader *reader, struct slice row) {
  struct numeral number;
  row = slice_trim(row);
  if (reader->table.schema.field_count == 1 &&
      (numeral_scan(row, MARK_COMMA, &number) || numeral_scan(row, MARK_POINT, &number))) {
    return "if the row is one number, give --separator ';'";
  }
  if (reader->table.head.header.size == 0 && !reader->table.options->names.data)
    return "if rows differ in width, give --pad and the widest's --fields";
  return "quote a value that holds the separator or, if a column lacks a name, give --names for "
         "all";
}

static void explain_fields(const struct csv_reader *reader, struct row_reader row,
                           char *explanation) {
  uint32_t expected = reader->table.schema.field_count, found = 0;
  for (; !row.has_ended; found++) field_take(&row, &reader->table.schema.syntax);
  struct slice content = {row.begin, row.content_end};
  const char *advice =
      found < expected ? "--pad ends short rows in nulls" : advice_for_long_row(reader, content);
  snprintf(explanation, EXPLANATION_SIZE, "expected %u field%s, found %u; %s", expected,
           expected == 1 ? "" : "s", found, advice);
}

void csv_explain(const struct table_reader *table, struct slice row, uint8_t *shadow,
                 enum fault reason, char explanation[EXPLANATION_SIZE]) {
  const struct csv_reader *reader = csv_of(table);
  if (reason == FAULT_QUOTE) {
    check_explain(&reader->table.setup->recipe, reader->table.schema.field_count,
                  (struct text){row.at, slice_size(row)}, 0, reason, explanation);
  } else if (reason == FAULT_FIELDS) {
    explain_fields(reader, row_reader_of(row, shadow), explanation);
  } else {
    explain_value(reader, row_reader_of(row, shadow), reason, explanation);
  }
}
