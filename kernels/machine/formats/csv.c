// The `csv` format. A fault is fatal only where it leaves the rows' boundaries in doubt; any other
// is for a check to find.
#include "kernels/machine/checks/checks.h"
#include "kernels/machine/csv/grammar.h"

static const struct reason joined_rows = {
    .text = "text follows the closing quote of a field that spans lines",
    .advice =
        "a stray quote may have joined rows; give --quoting line to end a row at every line end, "
        "--quote none if quotes are plain text, or --quote-escape if they are escaped",
    .names_record = true,
};

static struct step csv_step(const void *opaque, uint32_t state, uint32_t context, int input) {
  const struct csv_grammar *grammar = opaque;
  struct csv_move move = csv_move(grammar, state, context, input);
  bool cut_off = move.fault && input == END_OF_INPUT && grammar->dialect.quoting != QUOTING_LINE;
  if (!cut_off && !move.spans_lines) return move.step;
  return (struct step){.next = move.step.next, .events = EVENT_FAIL, .reason = move.fault};
}

static bool csv_build(struct draft *draft, const struct recipe *recipe, struct failure *failure) {
  struct csv_grammar grammar = csv_grammar_of(recipe);
  struct dialect *dialect = &grammar.dialect;
  dialect->spare_field_after = 0;  // it moves no boundary
  if (dialect->quoting != QUOTING_LINE) csv_add_open_reasons(draft, dialect);
  if (dialect->quoting == QUOTING_STRICT && dialect->quote != NO_BYTE) {
    draft->reasons[CSV_TEXT_AFTER_QUOTE] = joined_rows;
  }
  return csv_draft_begin(draft, &grammar, failure) &&
         draft_fill(draft, csv_state_count, csv_step, &grammar, failure);
}

const struct definition format_csv = {
    .entry = {"csv", "rows of separated fields, with line ends inside quotes", CSV_TRAITS},
    .build = csv_build,
    .checks = {check_utf8, check_csv_rows},
};
