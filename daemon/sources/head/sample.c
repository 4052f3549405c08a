// The stages of a CSV head that settle the dialect, the titles and the expected field count.
#include <inttypes.h>
#include <stdio.h>

#include "daemon/sources/common.h"
#include "daemon/sources/head/dialect.h"
#include "daemon/sources/head/head.h"
#include "daemon/sources/head/titles.h"

enum progress probe_separator_line(struct probe *probe, struct failure *failure) {
  static const struct text line = {(const uint8_t *)"sep=?", 5};
  struct window *window = probe->window;
  struct head *head = &probe->head;
  bool found;
  enum progress progress = probe_begins_with(probe, line, &found, failure);
  if (progress != PROGRESS_DONE || !found) return progress;
  size_t end_size;
  progress = probe_line_end(probe, line.size, &end_size, failure);
  if (progress != PROGRESS_DONE || (end_size == 0 && window->size > line.size)) return progress;

  if (head->dialect.separator.size > 0) {
    snprintf(
        head->warning, sizeof head->warning,
        "with --separator, the sep= line is read as a row: drop the flag, or use --skip-lines");
    return PROGRESS_DONE;
  }
  head->dialect.separator = token_of_byte(window->data[line.size - 1]);
  if (dialect_uses(&head->dialect, token_first(head->dialect.separator))) {
    return FAIL_STEP(failure, FAILURE_INPUT,
                     "sep= at %s names the quote, escape or comment byte: use --separator",
                     probe_place(probe, 0).text);
  }
  probe_drop(probe, line.size + end_size);
  return PROGRESS_DONE;
}

static bool pass_titles(struct probe *probe, struct sample sample, struct census *census,
                        struct failure *failure) {
  struct head *head = &probe->head;
  struct titles titles = titles_find(head->dialect, sample, census, probe->options->skip_lines > 0);
  size_t begin = titles.header.begin;
  if (titles.verdict == TITLES_UNCLEAR) {
    uint64_t line = probe_place(probe, begin).line;
    return fail(failure, FAILURE_INPUT,
                "the row at %s may be a title: if the header is on line %" PRIu64
                ", give --skip-lines %" PRIu64 "; if that line is data, give --fields %" PRIu32,
                probe_place(probe, census->first.begin).text, line, line - 1, census->table.fields);
  }
  if (titles.verdict == TITLES_DOUBTED && !*head->warning) {
    snprintf(head->warning, sizeof head->warning,
             "took the row at %s for the header, though it names few of the %" PRIu32 " columns",
             probe_place(probe, census->first.begin).text, census->table.fields);
  }
  if (titles.verdict != TITLES_PLAIN) return true;
  sample.bytes = (struct text){sample.bytes.data + begin, sample.bytes.size - begin};
  *census = census_take(head->dialect, sample);
  head->title_rows = titles.rows;
  probe_drop(probe, begin);
  return true;
}

// A program looks ahead for the separator at a row's end, and can look for one thing at each byte.
static bool can_ignore_a_field(const struct dialect *dialect) {
  return dialect->separator.size == 1 &&
         (dialect->comment.size <= 1 || dialect->comment.bytes[0] != dialect->separator.bytes[0]);
}

// The count stays 0 if the row that would set it is longer than the sample.
static bool settle_fields(struct probe *probe, struct sample sample, struct census *census,
                          struct failure *failure) {
  struct head *head = &probe->head;
  if (head->fields > 0) return true;
  if (!probe->options->header) {
    bool first_decides = asks_only_for_one_column(probe->options) && census->first.fields > 1;
    head->fields = first_decides && census->commonest.fields == 1 ? census->first.fields
                                                                  : census->commonest.fields;
    if (probe->options->pads) head->fields = census->most_fields;
    return true;
  }
  if (!pass_titles(probe, sample, census, failure)) return false;
  head->fields = census->first.fields;
  if (census_shows_spare_field(census)) {
    if (can_ignore_a_field(&head->dialect)) head->dialect.spare_field_after = head->fields;
  } else if (census_shows_row_names(census)) {
    head->fields++;
  }
  return true;
}

static bool read_sample(struct probe *probe, struct sample sample, struct failure *failure) {
  struct head *head = &probe->head;
  struct census census;
  if (probe->options->resumes_version_1) {
    version_1_choose(sample, head);
    return true;
  }
  if (head->dialect.separator.size > 0) {
    struct interpretation chosen = quotes_choose(probe->options, head->dialect, sample);
    head->dialect = chosen.dialect;
    census = chosen.census;
  } else if (!separator_choose(probe->options, sample, head, &census, failure)) {
    return false;
  }
  return settle_fields(probe, sample, &census, failure);
}

static bool fields_are_settled(const struct probe *probe, struct sample start) {
  const struct source_options *options = probe->options;
  if (probe->head.fields > 0 || (!options->header && !options->count_fields)) return true;
  if (options->header || !asks_only_for_one_column(options)) return false;
  struct scanner scanner;
  scanner_start(&scanner, probe->head.dialect, start.bytes, start.ends);
  return scanner_next_field(&scanner) && !scanner.field.ends_row;
}

// A slow pipe need not wait for bytes that can change nothing. The answer comes from the input's
// start alone, so it does not depend on how the bytes arrive.
static bool sample_is_needed(const struct probe *probe) {
  enum { START_SIZE = 4096 };  // it is scanned again whenever a byte comes
  const struct source_options *options = probe->options;
  const struct dialect *dialect = &probe->head.dialect;
  const struct window *window = probe->window;
  if (dialect->separator.size == 0) return true;
  // A short first piece is read as RFC 4180. Where the sample would choose otherwise it has a fault
  // under that, at which a machine fails and names the flag.
  bool is_short_piece = options->is_piece && window->ended && window->size <= SAMPLE_SIZE;
  struct sample start = {{window->data, smaller(window->size, START_SIZE)}, false};
  return !(is_short_piece || quotes_are_settled(options, dialect)) ||
         !spaces_are_settled(dialect, start) || !fields_are_settled(probe, start);
}

enum progress probe_sample(struct probe *probe, struct failure *failure) {
  struct window *window = probe->window;
  if (!sample_is_needed(probe)) return PROGRESS_DONE;

  // One byte more tells whether the last row is whole. A fault only cuts the sample short: the job
  // meets it after the rows in front of it.
  bool fell_short = window->fell_short;
  enum progress progress = window_need(window, SAMPLE_SIZE + 1, failure);
  if (!sample_is_needed(probe)) {  // the bytes that came have settled it
    window->fell_short = fell_short;
    return PROGRESS_DONE;
  }
  if (progress != PROGRESS_DONE && window->failure.kind == FAILURE_NONE) return progress;

  bool is_short = window->size <= SAMPLE_SIZE;
  struct sample sample = {{window->data, smaller(window->size, SAMPLE_SIZE)},
                          is_short && window->ended};
  if (read_sample(probe, sample, failure)) return PROGRESS_DONE;
  // A fault inside the sample is the likelier cause of rows that make no sense.
  if (is_short && window->failure.kind != FAILURE_NONE) *failure = window->failure;
  return PROGRESS_FAILED;
}
