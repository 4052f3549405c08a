// The `csv` format: rows as Python's csv module reads them. A quote opens a field only at the
// field's start, so a stray one is plain text, which counting quotes would get wrong.
#include "kernels/machine/formats/csv.h"

#include "kernels/machine/checks/checks.h"
#include "kernels/machine/formats/line_ends.h"
#include "kernels/machine/notation.h"

enum state {
  FIELD_START = GAP_STATE_COUNT,
  PLAIN,
  PLAIN_ESCAPE,
  QUOTED,
  QUOTED_ESCAPE,
  AFTER_QUOTE,  // which closes the field, unless another follows
  STATE_COUNT,
};

static const char *const state_names[STATE_COUNT] = {
    [GAP_LINE_START] = "row",        [GAP_RECORD_CR] = "row-cr", [GAP_FRAMING_CR] = "skipped-cr",
    [GAP_COMMENT] = "comment",       [FIELD_START] = "field",    [PLAIN] = "plain",
    [PLAIN_ESCAPE] = "plain-escape", [QUOTED] = "quoted",        [QUOTED_ESCAPE] = "quoted-escape",
    [AFTER_QUOTE] = "after-quote",
};

enum { OPEN_QUOTE, OPEN_ESCAPE };

struct options {
  struct dialect dialect;
  bool skip_empty;
  csv_writer *writer;
};

struct move {
  enum state next;
  struct csv_meaning meaning;
};

static struct move syntax_to(enum state next) {
  return (struct move){next, {.kind = CSV_SYNTAX}};
}

static struct move value_to(enum state next) {
  return (struct move){next, {.kind = CSV_VALUE_BYTE}};
}

static struct move move_in_row(const struct dialect *dialect, enum state state, int input) {
  if (state == PLAIN_ESCAPE) return value_to(PLAIN);
  if (state == QUOTED_ESCAPE) return value_to(QUOTED);
  if (state == QUOTED) {
    if (input == dialect->escape) return syntax_to(QUOTED_ESCAPE);
    return input == dialect->quote ? syntax_to(AFTER_QUOTE) : value_to(QUOTED);
  }
  if (is_line_end(input) || input == END_OF_INPUT || input == token_first(dialect->separator)) {
    bool separates = input == token_first(dialect->separator);
    return (struct move){FIELD_START,
                         {separates ? CSV_SEPARATOR : CSV_ROW_END, state == FIELD_START}};
  }
  if (input == dialect->quote && state == FIELD_START) return syntax_to(QUOTED);
  if (input == dialect->quote && state == AFTER_QUOTE) return value_to(QUOTED);
  if (input == dialect->escape && state != AFTER_QUOTE) return syntax_to(PLAIN_ESCAPE);
  return value_to(PLAIN);
}

static struct step row_step(const struct options *options, uint32_t state, int input) {
  struct step step = {0};
  if (state < GAP_STATE_COUNT) {
    step = gap_step(state, input, token_first(options->dialect.comment), options->skip_empty);
    if (!(step.events & EVENT_START)) return step;
    state = FIELD_START;
  }
  if (input == END_OF_INPUT && (state == QUOTED || state == QUOTED_ESCAPE)) {
    return (struct step){.events = EVENT_FAIL, .reason = OPEN_QUOTE};
  }
  if (input == END_OF_INPUT && state == PLAIN_ESCAPE) {
    return (struct step){.events = EVENT_FAIL, .reason = OPEN_ESCAPE};
  }
  struct move move = move_in_row(&options->dialect, state, input);
  if (options->writer) options->writer(&step, move.meaning, input);
  if (move.meaning.kind == CSV_ROW_END) return step_ending_record(step, input);
  return step_in_record(step, move.next);
}

static struct step csv_step(const void *opaque, uint32_t state, uint32_t context, int input) {
  (void)context;
  const struct options *options = opaque;
  struct step step = row_step(options, state, input);
  // A machine needs starts for its errors. The other events would only keep its states apart.
  if (options->writer) step.events &= EVENT_START | EVENT_FAIL;
  return step;
}

static bool dialect_check(const struct dialect *dialect, struct failure *failure) {
  if (token_first(dialect->separator) == dialect->quote ||
      token_first(dialect->separator) == dialect->escape) {
    return fail(failure, FAILURE_USAGE, "--separator and %s cannot be the same byte",
                token_first(dialect->separator) == dialect->quote ? "--quote" : "--escape");
  }
  return check_not_line_end("--separator", token_first(dialect->separator), failure) &&
         check_not_line_end("--quote", dialect->quote, failure) &&
         check_not_line_end("--escape", dialect->escape, failure) &&
         check_not_line_end("--comment", token_first(dialect->comment), failure);
}

bool dialect_equals(const struct dialect *a, const struct dialect *b) {
  return memcmp(&a->separator, &b->separator, sizeof a->separator) == 0 &&
         memcmp(&a->comment, &b->comment, sizeof a->comment) == 0 && a->quote == b->quote &&
         a->escape == b->escape && a->quote_escape == b->quote_escape && a->quoting == b->quoting &&
         a->skip_spaces == b->skip_spaces && a->spare_field_after == b->spare_field_after;
}

bool csv_build(struct draft *draft, const struct recipe *recipe, csv_writer *writer,
               struct failure *failure) {
  struct options options = {recipe->dialect, recipe_skips_empty(recipe, true), writer};
  struct dialect *dialect = &options.dialect;
  if (dialect->separator.size == 0) dialect->separator = token_of_byte(',');
  // That is how PostgreSQL and Spark ask for doubled quotes, which need no escape here.
  if (dialect->escape == dialect->quote) dialect->escape = NO_BYTE;
  if (!dialect_check(dialect, failure)) return false;

  if (dialect->quote != NO_BYTE) {
    draft->reasons[OPEN_QUOTE] =
        (struct reason){.text = "the input ends inside a quoted field", .names_record = true};
  }
  if (dialect->escape != NO_BYTE) {
    draft->reasons[OPEN_ESCAPE] =
        (struct reason){.text = "the input ends inside an escape", .names_record = true};
  }
  for (int state = 0; state < STATE_COUNT; state++) {
    draft->names[state] = text_of(state_names[state]);
  }
  return draft_fill(draft, STATE_COUNT, csv_step, &options, failure);
}

static bool format_build(struct draft *draft, const struct recipe *recipe,
                         struct failure *failure) {
  return csv_build(draft, recipe, NULL, failure);
}

const struct definition format_csv = {
    .entry = {"csv", "rows of separated fields, with line ends inside quotes", CSV_TRAITS},
    .build = format_build,
    .checks = {check_utf8, check_csv_fields},
};
