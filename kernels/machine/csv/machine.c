// What the machines on CSV share: their errors, and leaving out a spare last field.
#include "kernels/machine/csv/machine.h"

struct options {
  struct csv_grammar grammar;
  csv_writer *writer;
};

// The counter counts a row's separators, but for one that ends its line. If the row is full by
// then, that separator stands for the row's end, and the line end for nothing.
static void ignore_spare_field(struct csv_move *move, struct step *step, bool is_full, int input) {
  if (move->kind == CSV_SEPARATOR && !move->may_be_spare) step->counter = COUNTER_UP;
  if (move->kind == CSV_ROW_END && input != END_OF_INPUT) step->counter = COUNTER_RESET;
  if (!move->may_be_spare || !is_full) return;
  move->ends_null_field &= move->kind == CSV_SEPARATOR;
  move->kind = move->kind == CSV_SEPARATOR ? CSV_ROW_END : CSV_SYNTAX;
}

static struct step machine_step(const void *opaque, uint32_t state, uint32_t context, int input) {
  const struct options *options = opaque;
  const struct csv_grammar *grammar = &options->grammar;
  struct csv_move move = csv_move(grammar, state, context, input);
  // A machine needs starts for its errors. The other events would only keep its states apart.
  struct step step = {.next = move.step.next, .events = move.step.events & EVENT_START};
  if (grammar->dialect.spare_field_after > 0) {
    ignore_spare_field(&move, &step, csv_added_plane(grammar, context), input);
  }
  if (move.fault) {
    step.events |= EVENT_FAIL;
    step.reason = move.fault;
  } else {
    options->writer(&step, &move, input);
  }
  return step;
}

static void add_reasons(struct draft *draft, const struct dialect *dialect) {
  static const struct reason text_after_quote = {
      .text = "text follows a closing quote",
      .advice =
          "give --quote none if quotes are plain text, --quote-escape if they are escaped, or "
          "--quoting loose to keep such text; cleave check --quoting line lists these rows",
      .names_record = true,
  };
  csv_add_open_reasons(draft, dialect);
  if (dialect->quote != NO_BYTE) draft->reasons[CSV_TEXT_AFTER_QUOTE] = text_after_quote;
}

bool csv_machine_build(struct draft *draft, const struct recipe *recipe, csv_writer *writer,
                       struct failure *failure) {
  struct options options = {csv_grammar_of(recipe), writer};
  const struct dialect *dialect = &options.grammar.dialect;
  if (!csv_draft_begin(draft, &options.grammar, failure)) return false;
  if (dialect->spare_field_after > 0) {
    int64_t full = dialect->spare_field_after - 1;
    draft_add_plane(draft, (struct plane){.kind = PLANE_COUNTER, .low = full, .high = full});
  }
  add_reasons(draft, dialect);
  return draft_fill(draft, csv_state_count, machine_step, &options, failure);
}
