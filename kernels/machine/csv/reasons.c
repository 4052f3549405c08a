// The errors for a row that is cut off in quotes or after an escape.
#include "kernels/machine/csv/grammar.h"

static const struct reason input_ends_in_quotes = {
    .text = "the input ends inside a quoted field",
    .advice =
        "if the input is whole, give --quoting line to end a row at every line end, --quote none "
        "if quotes are plain text, or --quote-escape if they are escaped",
    .names_record = true,
};

static const struct reason line_ends_in_quotes = {
    .text = "a line ends inside a quoted field",
    .advice =
        "give --quoting strict if fields can span lines, --quote none if quotes are plain text, "
        "or --quote-escape if they are escaped",
    .names_record = true,
};

static const struct reason input_ends_in_escape = {
    .text = "the input ends inside an escape",
    .advice = "if the input is whole, leave out --escape, or give --quote-escape in its place",
    .names_record = true,
};

static const struct reason line_ends_in_escape = {
    .text = "a line ends inside an escape",
    .advice = "give --quoting strict if line ends are escaped, or else leave out --escape",
    .names_record = true,
};

void csv_add_open_reasons(struct draft *draft, const struct dialect *dialect) {
  bool by_line = dialect->quoting == QUOTING_LINE;
  if (dialect->quote != NO_BYTE) {
    draft->reasons[CSV_OPEN_QUOTE] = by_line ? line_ends_in_quotes : input_ends_in_quotes;
  }
  if (dialect->escape != NO_BYTE) {
    draft->reasons[CSV_OPEN_ESCAPE] = by_line ? line_ends_in_escape : input_ends_in_escape;
  }
}
