#include "tests/unit/engine/rows_reference.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/machine/csv/grammar.h"

static void expect_cell(struct expected_cell *expected, const struct schema *schema,
                        const struct column *column, struct raw_cell cell) {
  *expected = (struct expected_cell){.text = cell.text};
  expected->fits = cell_fits(cell, &schema->options, column->fits);
  expected->result = cell_convert_on_host(cell, column->type, column->spelling, &schema->options,
                                          &expected->value);
  if ((expected->fits & column->needs) == column->needs) return;
  expected->result = CELL_UNFIT;
  expected->value = (struct cell_value){0};
}

struct walk {
  const struct drawn_rows *drawn;
  struct expected_rows *rows;
  uint8_t *text, *to;  // the field's value so far
  uint32_t field;
  bool is_quoted, has_bytes, is_faulty;
};

static void walk_end_field(struct walk *walk, bool is_null) {
  const struct schema *schema = &walk->drawn->schema;
  struct raw_cell cell = {{walk->text, is_null ? walk->text : walk->to}, walk->is_quoted};
  if (walk->field < schema->field_count) {
    expect_cell(&walk->rows->cells[walk->rows->count * schema->field_count + walk->field], schema,
                &schema->fields[walk->field], cell);
  }
  walk->field++;
  walk->text = walk->to;
  walk->is_quoted = walk->has_bytes = false;
}

static void walk_end_row(struct walk *walk, uint64_t end) {
  const struct schema *schema = &walk->drawn->schema;
  struct expected_rows *rows = walk->rows;
  const uint8_t *text = (const uint8_t *)walk->drawn->text;
  struct row_reader row =
      row_reader_of((struct slice){text + rows->spans[2 * rows->count], text + end}, NULL);
  bool is_even = walk->field == schema->field_count;
  bool is_ragged = !is_even && !(schema->pads && walk->field < schema->field_count);
  while (walk->field < schema->field_count) walk_end_field(walk, true);

  uint8_t verdict = walk->is_faulty ? ROW_QUOTE : is_ragged ? ROW_FIELDS : 0;
  if (schema->field_count > 1 && !(schema->keeps_empty && is_even) &&
      row_is_blank((struct slice){row.begin, row.content_end}, schema)) {
    verdict = ROW_DROPPED;
  }
  for (uint32_t place = 0; place < schema->column_count && !(verdict & ROW_SHAPE); place++) {
    uint32_t field = schema->chosen[place];
    if (rows->cells[rows->count * schema->field_count + field].result == CELL_UNFIT)
      verdict |= column_blame(&schema->fields[field], schema);
  }
  rows->spans[2 * rows->count + 1] = end;
  rows->verdicts[rows->count++] = verdict;
  walk->field = 0;
  walk->is_faulty = false;
}

// `at` is the size of the text for its end.
static void walk_take(struct walk *walk, const struct csv_move *move, size_t at,
                      bool in_separator) {
  const struct drawn_rows *drawn = walk->drawn;
  int byte = at < drawn->size ? (uint8_t)drawn->text[at] : END_OF_INPUT;
  walk->is_faulty |= move->fault != CSV_NO_FAULT;
  if (move->held != NO_BYTE) *walk->to++ = (uint8_t)move->held;
  if (move->kind == CSV_VALUE_BYTE) *walk->to++ = (uint8_t)move->value;
  if (!walk->has_bytes && byte == drawn->dialect.quote) walk->is_quoted = true;
  walk->has_bytes |= !in_separator && (move->kind == CSV_VALUE_BYTE || byte != ' ');
  if (move->kind == CSV_SEPARATOR || move->kind == CSV_ROW_END)
    walk_end_field(walk, move->ends_null_field);
  if (move->kind != CSV_ROW_END) return;
  bool is_crlf = byte == '\r' && at + 1 < drawn->size && drawn->text[at + 1] == '\n';
  walk_end_row(walk, at + (at < drawn->size) + is_crlf);
}

static size_t count_lines(const struct drawn_rows *drawn) {
  size_t count = 2;
  for (size_t at = 0; at < drawn->size; at++) count += byte_ends_line(drawn->text[at]);
  return count;
}

void rows_expect(struct expected_rows *rows, const struct drawn_rows *drawn) {
  size_t most = count_lines(drawn);
  *rows = (struct expected_rows){
      .spans = calloc(2 * most, sizeof *rows->spans),
      .verdicts = calloc(most, 1),
      .cells = calloc(most * drawn->schema.field_count, sizeof *rows->cells),
      .texts = malloc(drawn->size + 1),
  };
  const struct csv_grammar grammar = {dialect_settled(drawn->dialect), .skip_empty = true};
  const struct token *separator = &drawn->dialect.separator;
  struct walk walk = {drawn, rows, rows->texts, .to = rows->texts};
  size_t separator_end = 0;
  bool is_open = false;
  for (size_t at = 0, state = 0; at <= drawn->size; at++) {
    bool ahead = drawn->size - at >= separator->size &&
                 memcmp(drawn->text + at, separator->bytes, separator->size) == 0;
    struct csv_move move = csv_move(&grammar, state, ahead,
                                    at < drawn->size ? (uint8_t)drawn->text[at] : END_OF_INPUT);
    bool is_cut_off = move.fault && at == drawn->size && drawn->dialect.quoting != QUOTING_LINE;
    if (move.spans_lines || is_cut_off) return;
    state = move.step.next;
    if (move.step.events & EVENT_START) rows->spans[2 * rows->count] = at;
    is_open |= move.step.events & EVENT_START;
    if (is_open) walk_take(&walk, &move, at, at < separator_end);
    if (move.kind == CSV_SEPARATOR) separator_end = at + separator->size;
    is_open &= move.kind != CSV_ROW_END;
  }
}

void rows_forget(struct expected_rows *rows) {
  free(rows->spans);
  free(rows->verdicts);
  free(rows->cells);
  free(rows->texts);
}
