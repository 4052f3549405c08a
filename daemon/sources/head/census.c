// Sorts a sample's rows by their width.
#include "daemon/sources/head/census.h"

// Rows of n different widths take more than n * n / 2 bytes.
enum { MOST_WIDTHS = 384 };

// Quotes in the wrong place are what a wrong separator leaves, so a row that has them weighs less.
// It still weighs something, since under the right one every row may have an inch mark.
enum { WEIGHT_OF_SOUND_BYTE = 4, WEIGHT_OF_OTHER_BYTE = 1 };

// In the order of first appearance.
struct histogram {
  size_t size;
  struct rows_alike bars[MOST_WIDTHS];
};

uint64_t count_line_ends(struct text text, bool after_cr) {
  uint64_t count = 0;
  for (size_t i = 0; i < text.size; i++) {
    count += text.data[i] == '\r' || (text.data[i] == '\n' && !after_cr);
    after_cr = text.data[i] == '\r';
  }
  return count;
}

static struct rows_alike *histogram_bar(struct histogram *histogram, uint32_t fields) {
  size_t i = 0;
  while (i < histogram->size && histogram->bars[i].fields != fields) i++;
  if (i == histogram->size)
    histogram->bars[histogram->size++] = (struct rows_alike){.fields = fields};
  return &histogram->bars[i];
}

// Files with tab or \x01 are often written with no quoting, so a pair in mid-field is usual there.
static bool row_is_sound(const struct row *row, const struct dialect *dialect) {
  if (row->faults > 0 || row->has_odd_strays) return false;
  return row->strays == 0 || separator_needs_no_quotes(dialect->separator);
}

static void bar_add_bytes(struct rows_alike *bar, size_t size, bool is_sound) {
  bar->bytes += (uint32_t)size;
  bar->weight += (uint32_t)size * (is_sound ? WEIGHT_OF_SOUND_BYTE : WEIGHT_OF_OTHER_BYTE);
}

static void census_add_sums(struct census *census, const struct row *row, size_t size,
                            bool is_sound) {
  census->bytes += (uint32_t)size;
  census->unsound_rows += !is_sound;
  census->quoted += row->quoted;
  census->faults += row->faults;
  census->strays += row->strays;
}

static void census_add_row(struct census *census, struct histogram *histogram,
                           const struct scanner *scanner) {
  const struct row *row = &scanner->row;
  if (census->rows++ == 0) census->first = *row;
  census->split_rows += row->fields > 1;
  census->lone_rows += row->fields == 1 && census->split_rows > 0;
  size_t size = row->end - row->begin + 1;
  bool is_sound = row_is_sound(row, &scanner->dialect);
  census_add_sums(census, row, size, is_sound);

  struct rows_alike *bar = histogram_bar(histogram, row->fields);
  bar->rows++;
  bar->first_quoted += row->first_is_quoted;
  bar->last_empty += row->last_is_empty;
  bar_add_bytes(bar, size, is_sound);
}

// One row agrees with nothing, however long it is: it may be a title.
static bool bar_outweighs(const struct rows_alike *bar, const struct rows_alike *other) {
  if ((bar->rows > 1) != (other->rows > 1)) return bar->rows > 1;
  return bar->weight > other->weight;
}

static void census_add_bar(struct census *census, const struct rows_alike *bar) {
  if (bar->rows > census->commonest.rows) census->commonest = *bar;
  if (bar->fields > census->most_fields) census->most_fields = bar->fields;
  if (bar->fields == census->first.fields + 1) census->one_wider = *bar;
  if (bar->fields == 1) return;
  if (bar_outweighs(bar, &census->table)) census->table = *bar;
  if (bar->rows > census->most_split_rows) census->most_split_rows = bar->rows;
}

// The last row may be most of the sample, so it counts for the table if it can still fit there.
static void census_add_open_row(struct census *census, const struct scanner *scanner) {
  struct row row = scanner->row;
  const struct text bytes = scanner->bytes;
  if (scanner->state == SCANNER_QUOTED) {
    size_t begin = scanner->field.begin;
    census->open_quote_lines =
        (uint32_t)count_line_ends((struct text){bytes.data + begin, bytes.size - begin}, false);
    row.faults += scanner->ends;
  }
  size_t size = bytes.size - row.begin;
  bool is_sound = row_is_sound(&row, &scanner->dialect);
  census_add_sums(census, &row, size, is_sound);
  census->open_fields = row.fields + 1;
  if (census->table.rows == 0 && census->open_fields > 1)
    census->table.fields = census->open_fields;
  if (census->open_fields <= census->table.fields) bar_add_bytes(&census->table, size, is_sound);
}

struct census census_take(struct dialect dialect, struct sample sample) {
  struct census census = {0};
  struct histogram histogram;
  histogram.size = 0;
  struct scanner scanner;
  scanner_start(&scanner, dialect, sample.bytes, sample.ends);
  while (scanner_next_row(&scanner)) census_add_row(&census, &histogram, &scanner);
  for (size_t i = 0; i < histogram.size; i++) census_add_bar(&census, &histogram.bars[i]);
  if (scanner_is_in_row(&scanner)) census_add_open_row(&census, &scanner);
  return census;
}

bool census_is_sound(const struct census *census) {
  return census->unsound_rows == 0 && 2 * census->table.bytes > census->bytes;
}

static bool is_half_of_rows_below(const struct census *census, uint32_t rows) {
  return rows > 0 && 2 * rows >= census->rows - 1;
}

bool census_shows_spare_field(const struct census *census) {
  const struct rows_alike *wider = &census->one_wider;
  // R writes an empty field for NA if it is told to, which may fill most of the last column.
  return is_half_of_rows_below(census, wider->last_empty) &&
         (wider->last_empty == wider->rows || !census_shows_row_names(census));
}

bool census_shows_row_names(const struct census *census) {
  const struct rows_alike *wider = &census->one_wider;
  return is_half_of_rows_below(census, wider->rows) && wider->first_quoted == wider->rows &&
         census->first.quoted == census->first.fields;
}
