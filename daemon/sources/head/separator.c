// Which separator: each that occurs in the sample is given marks, and the marks are compared in
// order.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "daemon/sources/head/dialect.h"
#include "daemon/sources/head/titles.h"

static const struct candidate {
  struct token token;
  const char *name;
  int precedence;  // on a tie: how unlikely the byte is as text
} candidates[] = {
    {{1, ","}, "','", 0}, {{1, "\t"}, "tab", 1},     {{1, ";"}, "';'", 0},
    {{1, "|"}, "'|'", 0}, {{1, "\x01"}, "\\x01", 2},
};

// Higher is better, and a mark matters only where those in front of it are equal.
enum mark {
  MARK_ROWS_AGREE,    // two rows or more share a width above 1
  MARK_SOUND,         // they hold most of the bytes, and neither quotes nor the header object
  MARK_WEIGHT,        // the bytes in those rows
  MARK_TIDY,          // no quote is out of place
  MARK_FIELDS_GIVEN,  // the width is that of --fields
  MARK_PRECEDENCE,
  MARK_COUNT,
};

struct entrant {
  const char *name;
  struct interpretation interpretation;
  uint32_t marks[MARK_COUNT];
};

static int entrant_compare(const struct entrant *a, const struct entrant *b) {
  for (int i = 0; i < MARK_COUNT; i++) {
    if (a->marks[i] != b->marks[i]) return a->marks[i] > b->marks[i] ? 1 : -1;
  }
  return 0;
}

static bool sample_has(struct sample sample, int byte) {
  return byte != NO_BYTE && sample.bytes.size > 0 &&
         memchr(sample.bytes.data, byte, sample.bytes.size);
}

// A byte that splits a few rows among many whole ones is text in a file of one column.
static bool splits_by_accident(const struct census *census) {
  return census->first.fields == 1 && census->lone_rows >= census->split_rows &&
         census->rows > 3 * census->split_rows;
}

// Its marks are all 0 if it makes no table.
static struct entrant entrant_of(const struct candidate *candidate, struct dialect dialect,
                                 const struct source_options *options, struct sample sample) {
  dialect.separator = candidate->token;
  struct entrant entrant = {.name = candidate->name,
                            .interpretation = quotes_choose(options, dialect, sample)};
  const struct census *census = &entrant.interpretation.census;
  if (census->table.weight == 0 || splits_by_accident(census)) return entrant;
  entrant.marks[MARK_ROWS_AGREE] = census->table.rows + (census->open_fields > 1) > 1;
  // With a decimal comma in every row, only the header speaks against the comma, and it is short.
  bool header_fits = !options->header || titles_leave_a_header(entrant.interpretation.dialect,
                                                               sample, census->table.fields);
  entrant.marks[MARK_SOUND] = header_fits && census_is_sound(census);
  entrant.marks[MARK_WEIGHT] = census->table.weight / (header_fits ? 1 : 2);
  entrant.marks[MARK_TIDY] = census->faults + census->strays == 0;
  entrant.marks[MARK_FIELDS_GIVEN] = census->table.fields == options->fields;
  entrant.marks[MARK_PRECEDENCE] = (uint32_t)candidate->precedence;
  return entrant;
}

// Under '||', the first row of the table's width has no bar left outside quotes.
static bool header_pairs_its_bars(const struct interpretation *doubled, struct sample sample) {
  struct scanner scanner;
  scanner_start(&scanner, doubled->dialect, sample.bytes, sample.ends);
  bool has_bar = false;
  while (scanner_next_field(&scanner)) {
    const struct field *field = &scanner.field;
    has_bar |=
        !field->quoted && memchr(sample.bytes.data + field->begin, '|', field->end - field->begin);
    if (has_bar || (field->ends_row && scanner.row.fields == doubled->census.table.fields)) break;
  }
  return !has_bar;
}

// Every file with '||' is also one with '|' and empty columns. Only a header tells them apart.
static void try_doubled_bars(struct entrant *bars, struct dialect dialect,
                             const struct source_options *options, struct sample sample) {
  static const struct candidate doubled = {{2, "||"}, "'||'", 0};
  struct entrant other = entrant_of(&doubled, dialect, options, sample);
  if (other.marks[MARK_WEIGHT] > 0 && entrant_compare(&other, bars) >= 0 &&
      header_pairs_its_bars(&other.interpretation, sample)) {
    *bars = other;
  }
}

// Where a byte must occur to be worth a census. To rival a flawless table it must split every row.
static struct sample place_for_rival(const struct entrant *best, struct sample sample) {
  const struct census *census = &best->interpretation.census;
  if (best->marks[MARK_TIDY] && census->rows > 1 && census->table.rows == census->rows) {
    sample.bytes.size = census->first.end;
  }
  return sample;
}

// Rows that hold no quotes are the same under every separator.
static bool settle_tie(const struct entrant *best, const char *rival, bool is_harmless,
                       struct head *head, struct failure *failure) {
  if (!is_harmless) {
    return fail(failure, FAILURE_INPUT,
                "%s and %s fit equally well as the separator, from line %" PRIu64 " (byte %" PRIu64
                "): use --separator to choose",
                best->name, rival, head->lines + 1, head->begin);
  }
  snprintf(head->warning, sizeof head->warning,
           "%s and %s fit equally well as the separator; took %s: use --separator to choose",
           best->name, rival, best->name);
  return true;
}

bool separator_choose(const struct source_options *options, struct sample sample, struct head *head,
                      struct census *census, struct failure *failure) {
  const struct dialect given = head->dialect;
  struct entrant best = entrant_of(&candidates[0], given, options, sample);
  if (dialect_uses(&given, ',')) memset(best.marks, 0, sizeof best.marks);
  const char *rival = NULL;
  for (size_t i = 1; i < sizeof candidates / sizeof *candidates; i++) {
    int byte = token_first(candidates[i].token);
    if (dialect_uses(&given, byte) || !sample_has(place_for_rival(&best, sample), byte)) continue;
    struct entrant entrant = entrant_of(&candidates[i], given, options, sample);
    if (byte == '|' && options->header) try_doubled_bars(&entrant, given, options, sample);
    int order = entrant_compare(&entrant, &best);
    if (order == 0 && !rival && entrant.marks[MARK_WEIGHT] > 0) rival = entrant.name;
    if (order <= 0) continue;
    best = entrant;
    rival = NULL;
  }
  head->dialect = best.interpretation.dialect;
  *census = best.interpretation.census;
  if (!sample.ends && census->rows == 0 && census->open_fields <= 1 &&
      sample.bytes.size == SAMPLE_SIZE) {
    snprintf(head->warning, sizeof head->warning,
             "the first 64 KiB hold no whole row; took ',': use --separator to choose");
  }
  return !rival ||
         settle_tie(&best, rival, options->only_splits && !sample_has(sample, given.quote), head,
                    failure);
}
