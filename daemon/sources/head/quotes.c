// How quotes and spaces are read under one separator. RFC 4180 stands unless the sample has a fault
// under it, and then gives way only to a reading that has fewer and keeps the rows as regular.
#include <string.h>

#include "daemon/sources/common.h"
#include "daemon/sources/head/dialect.h"

enum {
  // A writer that quotes leaves no quote out of place. With this many quoted fields for each
  // misplaced quote, the file is a damaged one of such a writer's.
  QUOTED_FIELDS_PER_ACCIDENT = 4,
  // A quote that is open at the sample's end is as good as a fault, if this many lines inside it
  // have the width of rows.
  LINES_THAT_BETRAY_A_QUOTE = 8,
};

enum spacing { SPACING_UNKNOWN, SPACING_ALWAYS, SPACING_NOT_ALWAYS };

bool dialect_uses(const struct dialect *dialect, int byte) {
  return byte == dialect->quote || byte == dialect->escape || byte == dialect->quote_escape ||
         byte == token_first(dialect->comment);
}

static bool is_free(const struct dialect *dialect, int byte) {
  return !dialect_uses(dialect, byte) &&
         !memchr(dialect->separator.bytes, byte, dialect->separator.size);
}

static bool may_skip_spaces(const struct dialect *dialect) {
  return dialect->quoting != QUOTING_LOOSE && !dialect->skip_spaces && is_free(dialect, ' ');
}

static bool quotes_are_open(const struct dialect *dialect) {
  return dialect->quoting != QUOTING_LOOSE && dialect->quote != NO_BYTE &&
         dialect->quote_escape == NO_BYTE;
}

static bool may_escape_quotes(const struct dialect *dialect) {
  return quotes_are_open(dialect) && dialect->escape == NO_BYTE && is_free(dialect, '\\');
}

static bool may_ignore_quotes(const struct source_options *options, const struct dialect *dialect) {
  return quotes_are_open(dialect) && !options->has_quote &&
         separator_needs_no_quotes(dialect->separator);
}

// A separator at a row's end says nothing, since editors trim the space behind it. Nor, among
// spaced ones, does one before a quote, where a space would mislead most readers.
static enum spacing spacing_of(struct dialect dialect, struct sample sample) {
  dialect.skip_spaces = true;
  struct scanner scanner;
  scanner_start(&scanner, dialect, sample.bytes, sample.ends);
  enum spacing spacing = SPACING_UNKNOWN;
  while (scanner_next_field(&scanner) && scanner.at < sample.bytes.size) {
    uint8_t next = sample.bytes.data[scanner.at];
    if (next == '\n' || next == '\r') continue;
    if (next == dialect.quote && spacing == SPACING_ALWAYS) continue;
    if (next != ' ') return SPACING_NOT_ALWAYS;
    spacing = SPACING_ALWAYS;
  }
  return spacing;
}

static struct interpretation interpret(struct dialect dialect, struct sample sample) {
  return (struct interpretation){dialect, census_take(dialect, sample)};
}

static void try_backslashes(struct interpretation *best, struct sample sample) {
  struct dialect dialect = best->dialect;
  dialect.quote_escape = '\\';
  struct interpretation other = interpret(dialect, sample);
  if (other.census.faults < best->census.faults &&
      other.census.table.weight >= best->census.table.weight) {
    *best = other;
  }
}

static bool quotes_seem_text(const struct census *census) {
  uint32_t faults = census->faults + (census->open_quote_lines > LINES_THAT_BETRAY_A_QUOTE);
  return faults > 0 &&
         census->quoted <= faults + QUOTED_FIELDS_PER_ACCIDENT * (faults + census->strays);
}

static void try_plain_text(struct interpretation *best, struct sample sample) {
  struct dialect dialect = best->dialect;
  dialect.quote = dialect.quote_escape = NO_BYTE;
  struct interpretation other = interpret(dialect, sample);
  const struct census *quoted = &best->census;
  // The line ends in quotes are bytes of a row, and the LF of a CRLF between rows is not.
  uint32_t more_rows = (uint32_t)excess(other.census.rows, quoted->rows);
  if (other.census.table.rows == 0 || other.census.table.bytes + more_rows < quoted->table.bytes)
    return;
  // To ignore quotes does not put them in their place, where separators are compared.
  other.census.strays = quoted->strays + quoted->faults;
  *best = other;
}

struct interpretation quotes_choose(const struct source_options *options, struct dialect dialect,
                                    struct sample sample) {
  bool may_escape = may_escape_quotes(&dialect), may_ignore = may_ignore_quotes(options, &dialect);
  if (may_skip_spaces(&dialect))
    dialect.skip_spaces = spacing_of(dialect, sample) == SPACING_ALWAYS;
  struct interpretation best = interpret(dialect, sample);
  if (may_escape && best.census.faults > 0) try_backslashes(&best, sample);
  if (may_ignore && quotes_seem_text(&best.census)) try_plain_text(&best, sample);
  return best;
}

bool quotes_are_settled(const struct source_options *options, const struct dialect *dialect) {
  return !may_escape_quotes(dialect) && !may_ignore_quotes(options, dialect);
}

bool spaces_are_settled(const struct dialect *dialect, struct sample start) {
  return !may_skip_spaces(dialect) || spacing_of(*dialect, start) == SPACING_NOT_ALWAYS;
}
