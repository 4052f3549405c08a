#include "client/cli/table/preview.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "client/cli/table/arrow_type.h"
#include "client/cli/table/cell_text.h"

enum { NAME_LINE, TYPE_LINE, FIRST_ROW_LINE };
enum { GAP = 2, DEFAULT_SCREEN_WIDTH = 80 };

struct preview_column {
  struct label lines[FIRST_ROW_LINE + PREVIEW_ROWS];
  bool is_number;  // and so is set flush right
};

static int screen_width_of(int terminal) {
  struct winsize size;
  bool is_known = ioctl(terminal, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return is_known ? size.ws_col : DEFAULT_SCREEN_WIDTH;
}

bool preview_begin(struct preview *preview, const struct cleave_job *job,
                   const struct ArrowSchema *schema, int terminal, struct cleave_error *error) {
  labels_prepare();
  int width = screen_width_of(terminal), most = width / (1 + GAP) + 1;
  int count = schema->n_children < most ? (int)schema->n_children : most;
  struct preview_column *columns = calloc((size_t)count + 1, sizeof *columns);
  if (!columns) return error_no_memory(error);
  for (int i = 0; i < count; i++) {
    enum arrow_kind kind = arrow_type_of(schema->children[i]).kind;
    columns[i].is_number = kind == ARROW_INT || kind == ARROW_FLOAT || kind == ARROW_DECIMAL;
    label_add(&columns[i].lines[NAME_LINE], schema->children[i]->name);
    label_add(&columns[i].lines[TYPE_LINE], cleave_table_type(job, (size_t)i));
  }
  *preview = (struct preview){
      .schema = schema, .screen_width = width, .columns = columns, .column_count = count};
  return true;
}

void preview_add(struct preview *preview, const struct ArrowArray *batch) {
  int64_t row = 0;
  for (; row < batch->length && preview->row_count < PREVIEW_ROWS; row++) {
    int line = FIRST_ROW_LINE + preview->row_count++;
    for (int i = 0; i < preview->column_count; i++) {
      label_add_cell(&preview->columns[i].lines[line], preview->schema->children[i],
                     batch->children[i], row);
    }
  }
  if (row < batch->length) preview->has_more_rows = true;
}

static int column_width(const struct preview_column *column) {
  int width = 0;
  for (int line = 0; line < FIRST_ROW_LINE + PREVIEW_ROWS; line++) {
    if (column->lines[line].width > width) width = column->lines[line].width;
  }
  return width;
}

// The first column is shown even if it is too wide.
static int preview_count_shown(const struct preview *preview) {
  int count = 0;
  for (int width = -GAP; count < preview->column_count; count++) {
    width += GAP + column_width(&preview->columns[count]);
    if (width > preview->screen_width && count > 0) break;
  }
  return count;
}

static void sink_repeat(struct sink *sink, char byte, int count) {
  memset(sink_reserve(sink, (size_t)count), byte, (size_t)count);
  sink->used += (size_t)count;
}

static void preview_write_line(const struct preview *preview, struct sink *sink, int line,
                               int shown) {
  int owed = 0;  // spaces, which are not written at a line's end
  for (int i = 0; i < shown; i++) {
    const struct preview_column *column = &preview->columns[i];
    const struct label *label = &column->lines[line];
    int spare = column_width(column) - label->width;
    sink_repeat(sink, ' ', owed + (column->is_number ? spare : 0));
    sink_write(sink, label->text, label->size);
    owed = GAP + (column->is_number ? 0 : spare);
  }
  sink_write(sink, "\n", 1);
}

static void preview_write_rule(const struct preview *preview, struct sink *sink, int shown) {
  for (int i = 0; i < shown; i++) {
    sink_repeat(sink, ' ', i > 0 ? GAP : 0);
    sink_repeat(sink, '-', column_width(&preview->columns[i]));
  }
  sink_write(sink, "\n", 1);
}

static void preview_write_totals(const struct preview *preview, struct sink *sink, int shown,
                                 bool has_all_rows) {
  int64_t columns = preview->schema->n_children;
  char part[32] = "", text[160];
  if (shown < columns) snprintf(part, sizeof part, "%d of ", shown);
  int size = snprintf(text, sizeof text, "(%s%d row%s, %s%" PRId64 " column%s%s)\n",
                      has_all_rows ? "" : "first ", preview->row_count,
                      preview->row_count == 1 ? "" : "s", part, columns, columns == 1 ? "" : "s",
                      shown < columns ? "; see --schema and --columns" : "");
  sink_write(sink, text, (size_t)size);
}

void preview_write(const struct preview *preview, struct sink *sink, bool is_whole) {
  int shown = preview_count_shown(preview);
  for (int line = 0; shown > 0 && line < FIRST_ROW_LINE + preview->row_count; line++) {
    preview_write_line(preview, sink, line, shown);
    if (line == TYPE_LINE) preview_write_rule(preview, sink, shown);
  }
  preview_write_totals(preview, sink, shown, is_whole && !preview->has_more_rows);
}

void preview_destroy(struct preview *preview) {
  free(preview->columns);
}
