// The stages of a CSV head that settle the separator and the expected field count.
#include <stdio.h>
#include <string.h>

#include "daemon/sources/common.h"
#include "daemon/sources/head/head.h"
#include "daemon/sources/head/rows.h"

// In the order of preference.
static const struct candidate {
  uint8_t byte;
  const char *name;
} candidates[] = {{',', "','"}, {'\t', "tab"}, {';', "';'"}, {'|', "'|'"}};

static bool dialect_uses(struct dialect dialect, int byte) {
  return byte == dialect.quote || byte == dialect.escape || byte == token_first(dialect.comment);
}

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
  if (dialect_uses(head->dialect, token_first(head->dialect.separator))) {
    return FAIL_STEP(failure, FAILURE_INPUT,
                     "the sep= line names the quote, escape or comment byte: use --separator");
  }
  window_drop(window, line.size + end_size);
  return PROGRESS_DONE;
}

// A first row that is longer than the sample counts as far as it goes.
static uint32_t census_score(const struct census *census) {
  if (census->commonest == 0) return census->last_fields > 1;
  return census->agreeing;
}

static bool occurs(struct text sample, uint8_t byte, size_t times) {
  for (size_t at = 0; times > 0; times--) {
    const uint8_t *found =
        at < sample.size ? memchr(sample.data + at, byte, sample.size - at) : NULL;
    if (!found) return false;
    at = (size_t)(found - sample.data) + 1;
  }
  return true;
}

// Leaves the census empty if no candidate splits any row.
static bool choose_separator(struct head *head, struct text sample, bool ends, struct census *best,
                             struct failure *failure) {
  const struct candidate *chosen = candidates;
  const struct candidate *rival = NULL;
  for (size_t i = 0; i < sizeof candidates / sizeof *candidates; i++) {
    struct dialect dialect = head->dialect;
    dialect.separator = token_of_byte(candidates[i].byte);
    if (dialect_uses(dialect, candidates[i].byte)) continue;
    // Too rare a byte cannot reach the best score, which takes one in each row.
    if (!occurs(sample, candidates[i].byte, larger(1, census_score(best)))) continue;
    struct census census;
    if (!rows_take_census(dialect, sample, ends, &census, failure)) return false;
    if (census_score(&census) > census_score(best)) {
      *best = census;
      chosen = &candidates[i];
      rival = NULL;
    } else if (!rival && census_score(&census) > 0 && census_score(&census) == census_score(best)) {
      rival = &candidates[i];
    }
  }
  head->dialect.separator = token_of_byte(chosen->byte);
  if (rival) {
    snprintf(head->warning, sizeof head->warning,
             "%s and %s fit equally well as the separator; took %s: use --separator to choose",
             chosen->name, rival->name, chosen->name);
  }
  return true;
}

enum progress probe_sample(struct probe *probe, struct failure *failure) {
  const struct source_options *options = probe->options;
  struct window *window = probe->window;
  struct head *head = &probe->head;
  bool choosing = head->dialect.separator.size == 0;
  bool counting = head->fields == 0 && (options->header || options->count_fields);
  if (!choosing && !counting) return PROGRESS_DONE;

  // One byte more tells whether the last row is whole. A fault only cuts the sample short: the job
  // meets it after the rows in front of it.
  enum progress progress = window_need(window, SAMPLE_SIZE + 1, failure);
  if (progress != PROGRESS_DONE && window->failure.kind == FAILURE_NONE) return progress;
  struct text sample = {window->data, smaller(window->size, SAMPLE_SIZE)};
  bool goes_on = window->size > SAMPLE_SIZE;
  bool ends = window->ended && !goes_on;

  struct census census = {0};
  if (choosing && !choose_separator(head, sample, ends, &census, failure)) return PROGRESS_FAILED;
  if (census_score(&census) == 0 &&
      !rows_take_census(head->dialect, sample, ends, &census, failure)) {
    return PROGRESS_FAILED;
  }
  if (head->fields == 0) head->fields = census.commonest;
  if (choosing && goes_on && census.commonest == 0 && census.last_fields == 1) {
    snprintf(head->warning, sizeof head->warning,
             "the first 64 KiB hold no whole row; took ',': use --separator to choose");
  }
  return PROGRESS_DONE;
}
