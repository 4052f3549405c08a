// To pass over a row of data is the worst that can happen here. So titles are passed over only
// where the header is plain to see, and a row that holds a value is never even proposed as the
// header.
#include "daemon/sources/head/titles.h"

#include "daemon/sources/head/cells.h"

// In a table of two columns every row looks like a title, so far down one of words is just data.
enum { MOST_TITLES_OVER_TWO_COLUMNS = 8 };

// A row, and what its cells hold.
struct look {
  struct row row;
  uint32_t index;
  uint32_t filled, words, years, values;
  bool first_is_filled;
};

// Reads the next row into `look`, which holds the one before it.
static bool look_next(struct look *look, struct scanner *scanner) {
  *look = (struct look){.index = look->index + (look->row.fields > 0)};
  while (scanner_next_field(scanner)) {
    const struct field *field = &scanner->field;
    struct text text = {scanner->bytes.data + field->begin, field->end - field->begin};
    enum cell cell = cell_classify(text, scanner->dialect.quote);
    look->filled += cell != CELL_EMPTY;
    look->words += cell == CELL_WORDS;
    look->years += cell == CELL_YEAR;
    look->values += cell == CELL_VALUE;
    if (scanner->row.fields == 1) look->first_is_filled = cell != CELL_EMPTY;
    if (!field->ends_row) continue;
    look->row = scanner->row;
    return true;
  }
  return false;
}

static bool look_is_title(const struct look *look) {
  return !look->row.in_doubt && (look->filled == 0 || (look->first_is_filled && look->filled <= 2));
}

// Words and years in most of the table's columns, and nothing else.
static bool look_may_be_header(const struct look *look, uint32_t width) {
  return look->filled >= 2 && look->filled == look->words + look->years && 2 * look->filled > width;
}

// Words in every field, over rows that are mostly as wide and hold numbers or dates.
static bool look_is_plain_header(const struct look *look, const struct scanner *at_its_end) {
  uint32_t width = look->row.fields;
  if (width < 2 || look->words + look->row.last_is_empty != width || look->words < 2) return false;
  struct scanner scanner = *at_its_end;
  uint32_t rows = 0, as_wide = 0, with_values = 0, ending_empty = 0;
  for (struct look below = {0}; look_next(&below, &scanner);) {
    if (below.filled == 0) continue;
    rows++;
    if (below.row.fields != width && (below.row.fields != width + 1 || !below.row.last_is_empty))
      continue;
    as_wide++;
    with_values += below.values + below.years > 0;
    ending_empty += below.row.last_is_empty;
  }
  // A separator at the end of every row, the header's too, makes no column.
  if (look->row.last_is_empty && ending_empty < as_wide) return false;
  return as_wide > 0 && 2 * as_wide >= rows && 2 * with_values >= as_wide;
}

// The rows that could be the header under a run of titles. Each has no fields if there is none.
struct prospects {
  struct look plain;
  struct look earliest;  // that may be a header: to advise it drops the fewest rows
};

static struct prospects prospects_find(struct scanner *scanner, struct look look, uint32_t width) {
  struct prospects found = {0};
  while (look_is_title(&look) && look_next(&look, scanner)) {
    if (!found.earliest.row.fields && look_may_be_header(&look, width)) found.earliest = look;
    bool is_last = !look_is_title(&look);
    if (!is_last && look.index > MOST_TITLES_OVER_TWO_COLUMNS) continue;
    if (!found.plain.row.fields && look_is_plain_header(&look, scanner)) found.plain = look;
    if (found.plain.row.fields) break;
  }
  return found;
}

static struct titles titles_above(const struct look *header, bool is_plain) {
  return (struct titles){is_plain ? TITLES_PLAIN : TITLES_UNCLEAR, header->row, header->index};
}

struct titles titles_find(struct dialect dialect, struct sample sample, const struct census *census,
                          bool lines_skipped) {
  const struct titles none = {.verdict = TITLES_NONE};
  uint32_t width = census->table.fields;
  struct scanner scanner;
  scanner_start(&scanner, dialect, sample.bytes, sample.ends);
  struct look first = {0};
  if (width == 0 || !look_next(&first, &scanner) || !look_is_title(&first)) return none;
  if (first.words == width || (lines_skipped && first.filled > 0)) return none;

  struct prospects found = prospects_find(&scanner, first, width);
  if (found.plain.row.fields) return titles_above(&found.plain, first.filled < 2 && !lines_skipped);

  // Nothing is plain. The first row stands, unless it would be a very odd header for these rows.
  bool has_one_column = census->commonest.fields == 1 && census->lone_rows >= census->split_rows;
  bool is_odd = first.filled < 2 ? !has_one_column : first.row.fields + 1 < width;
  if (!is_odd || census_shows_row_names(census)) return none;
  if (found.earliest.row.fields) return titles_above(&found.earliest, false);
  return (struct titles){.verdict =
                             census_shows_spare_field(census) ? TITLES_NONE : TITLES_DOUBTED};
}

bool titles_leave_a_header(struct dialect dialect, struct sample sample, uint32_t width) {
  struct scanner scanner;
  scanner_start(&scanner, dialect, sample.bytes, sample.ends);
  struct look above = {0};
  for (struct look look = {0}; look_next(&look, &scanner); above = look) {
    if (look.index == 1 && above.row.fields > 1 && look.row.fields > 1) return true;
    if (above.row.fields == width) return above.values == 0 && look.row.fields > 1;
  }
  return true;
}
