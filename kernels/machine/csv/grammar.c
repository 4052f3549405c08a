// CSV's grammar, a byte at a time. A dialect reaches only some of these states, and minimising
// merges those that a caller does not tell apart.
#include "kernels/machine/csv/grammar.h"

#include "kernels/machine/formats/line_ends.h"
#include "kernels/machine/notation.h"

// Where a quoted field stands.
enum quoted_part {
  TEXT,
  AFTER_ESCAPE,
  AFTER_QUOTE_ESCAPE,  // which is text, unless a quote or another of it follows
  AFTER_QUOTE,         // which closes the field, unless another follows
  AFTER_SPACES,        // behind the closing quote
  QUOTED_PART_COUNT,
};

enum state {
  ROW_START = GAP_LINE_START,
  FIELD_START = GAP_STATE_COUNT,  // after a separator
  LAST_FIELD_START,               // after one that may be spare
  PLAIN,
  PLAIN_ESCAPE,
  FIRST_ESCAPE,  // an escape began the field
  AFTER_NULL,    // the field is \N so far
  // Each of these two plus an enum quoted_part. A long field has held a line end.
  QUOTED,
  LONG_QUOTED = QUOTED + QUOTED_PART_COUNT,
  IN_SEPARATOR = LONG_QUOTED + QUOTED_PART_COUNT,  // plus the bytes to come after the next one
  STATE_COUNT = IN_SEPARATOR + TOKEN_MAX_SIZE - 1,
};

const uint32_t csv_state_count = STATE_COUNT;

// An input, with what the look-ahead says of it.
struct input {
  int byte;  // or END_OF_INPUT
  bool separates, may_be_spare;
};

static struct csv_move move_to(uint32_t next, enum csv_kind kind) {
  return (struct csv_move){.step.next = (uint16_t)next, .kind = kind, .held = NO_BYTE};
}

static struct csv_move syntax_to(uint32_t next) {
  return move_to(next, CSV_SYNTAX);
}

static struct csv_move value_to(uint32_t next, int value) {
  struct csv_move move = move_to(next, CSV_VALUE_BYTE);
  move.value = value;
  return move;
}

static struct csv_move row_cut_off(enum csv_fault fault) {
  struct csv_move move = move_to(ROW_START, CSV_ROW_END);
  move.fault = fault;
  return move;
}

// Whether the row ends here even in quotes or after an escape.
static bool cuts_row_off(const struct dialect *dialect, int byte) {
  return byte == END_OF_INPUT || (dialect->quoting == QUOTING_LINE && is_line_end(byte));
}

static bool ends_field(struct input input) {
  return input.separates || input.byte == END_OF_INPUT || is_line_end(input.byte);
}

// Whether an escape gives `byte` the meaning that it has to MySQL, if any.
static bool may_be_code(const struct dialect *dialect, int byte) {
  return dialect->quoting != QUOTING_LOOSE && byte != dialect->escape && byte != dialect->quote &&
         byte != dialect->separator.bytes[0];
}

static int unescaped(const struct dialect *dialect, int byte) {
  static const char codes[] = "0bnrtZ", controls[] = "\0\b\n\r\t\x1a";
  const char *code = memchr(codes, byte, sizeof codes - 1);
  return code && may_be_code(dialect, byte) ? controls[code - codes] : byte;
}

static struct csv_move move_ending_field(const struct dialect *dialect, struct input input,
                                         bool is_null) {
  uint32_t size = dialect->separator.size;
  uint32_t next = size > 1 ? IN_SEPARATOR + size - 2 : FIELD_START;
  if (input.may_be_spare) next = LAST_FIELD_START;
  struct csv_move move = move_to(next, input.separates ? CSV_SEPARATOR : CSV_ROW_END);
  move.ends_null_field = is_null;
  move.may_be_spare = input.may_be_spare;
  return move;
}

static struct csv_move move_in_plain(const struct dialect *dialect, struct input input) {
  if (ends_field(input)) return move_ending_field(dialect, input, false);
  return input.byte == dialect->escape ? syntax_to(PLAIN_ESCAPE) : value_to(PLAIN, input.byte);
}

static struct csv_move move_at_field_start(const struct dialect *dialect, enum state state,
                                           struct input input) {
  // If the separator is one space, a run of them is one separator.
  bool skippable = input.byte == ' ' && !(input.separates && dialect->separator.size > 1);
  if (skippable && dialect->skip_spaces && state != ROW_START) return syntax_to(state);
  if (input.byte == dialect->quote) return syntax_to(QUOTED);
  if (input.byte == dialect->escape) return syntax_to(FIRST_ESCAPE);
  if (!ends_field(input)) return value_to(PLAIN, input.byte);
  struct csv_move move = move_ending_field(dialect, input, true);
  move.may_be_spare |= state == LAST_FIELD_START;
  return move;
}

static struct csv_move move_after_plain_escape(const struct dialect *dialect, enum state state,
                                               int byte) {
  if (cuts_row_off(dialect, byte)) return row_cut_off(CSV_OPEN_ESCAPE);
  if (state == FIRST_ESCAPE && byte == 'N' && may_be_code(dialect, byte)) {
    return syntax_to(AFTER_NULL);
  }
  return value_to(PLAIN, unescaped(dialect, byte));
}

static struct csv_move move_after_null(const struct dialect *dialect, struct input input) {
  if (ends_field(input)) return move_ending_field(dialect, input, true);
  struct csv_move move = move_in_plain(dialect, input);
  move.held = 'N';
  return move;
}

// In this and the next, `base` is QUOTED or LONG_QUOTED.
static struct csv_move move_in_quotes(const struct dialect *dialect, uint32_t base,
                                      enum quoted_part part, int byte) {
  if (cuts_row_off(dialect, byte)) return row_cut_off(CSV_OPEN_QUOTE);
  if (is_line_end(byte)) base = LONG_QUOTED;
  if (part == AFTER_ESCAPE) return value_to(base, unescaped(dialect, byte));
  if (part == AFTER_QUOTE_ESCAPE && (byte == dialect->quote || byte == dialect->quote_escape)) {
    return value_to(base, byte);
  }
  struct csv_move move = value_to(base, byte);
  if (byte == dialect->escape) move = syntax_to(base + AFTER_ESCAPE);
  if (byte == dialect->quote_escape) move = syntax_to(base + AFTER_QUOTE_ESCAPE);
  if (byte == dialect->quote) move = syntax_to(base + AFTER_QUOTE);
  if (part == AFTER_QUOTE_ESCAPE) move.held = dialect->quote_escape;
  return move;
}

static struct csv_move move_after_quotes(const struct dialect *dialect, uint32_t base,
                                         enum quoted_part part, struct input input) {
  if (ends_field(input)) return move_ending_field(dialect, input, false);
  if (part == AFTER_QUOTE && input.byte == dialect->quote) return value_to(base, input.byte);
  // Python takes the byte just after a closing quote as it is, even the escape.
  struct csv_move move =
      part == AFTER_QUOTE ? value_to(PLAIN, input.byte) : move_in_plain(dialect, input);
  if (dialect->quoting == QUOTING_LOOSE) return move;
  if (input.byte == ' ') return syntax_to(base + AFTER_SPACES);
  move.fault = CSV_TEXT_AFTER_QUOTE;
  move.spans_lines = base == LONG_QUOTED;
  return move;
}

static struct csv_move move_in_row(const struct dialect *dialect, enum state state,
                                   struct input input) {
  if (state < PLAIN) return move_at_field_start(dialect, state, input);
  if (state == PLAIN) return move_in_plain(dialect, input);
  if (state == AFTER_NULL) return move_after_null(dialect, input);
  if (state < QUOTED) return move_after_plain_escape(dialect, state, input.byte);
  if (state >= IN_SEPARATOR) {
    // The look-ahead has seen the whole separator, so no input ends a row here.
    if (input.byte == END_OF_INPUT || is_line_end(input.byte)) return move_in_plain(dialect, input);
    return syntax_to(state == IN_SEPARATOR ? FIELD_START : state - 1);
  }
  uint32_t base = state < LONG_QUOTED ? QUOTED : LONG_QUOTED;
  enum quoted_part part = state - base;
  return part < AFTER_QUOTE ? move_in_quotes(dialect, base, part, input.byte)
                            : move_after_quotes(dialect, base, part, input);
}

struct csv_move csv_move(const struct csv_grammar *grammar, uint32_t state, uint32_t context,
                         int byte) {
  const struct dialect *dialect = &grammar->dialect;
  bool seen_ahead = dialect_looks_ahead(dialect) && (context & 1);
  struct step step = {0};
  if (state < GAP_STATE_COUNT) {
    step = gap_step(state, byte, token_starts(dialect->comment, byte, seen_ahead),
                    grammar->skip_empty);
    if (!(step.events & EVENT_START)) return (struct csv_move){.step = step, .held = NO_BYTE};
    state = ROW_START;
  }
  struct input input = {byte, token_starts(dialect->separator, byte, seen_ahead), false};
  input.may_be_spare = input.separates && seen_ahead && dialect->spare_field_after > 0;
  struct csv_move move = move_in_row(dialect, state, input);
  move.step = move.kind == CSV_ROW_END ? step_ending_record(step, byte)
                                       : step_in_record(step, move.step.next);
  return move;
}

bool csv_added_plane(const struct csv_grammar *grammar, uint32_t context) {
  return context >> dialect_looks_ahead(&grammar->dialect) & 1;
}

bool csv_draft_begin(struct draft *draft, const struct csv_grammar *grammar,
                     struct failure *failure) {
  // Only machines that do not look ahead are drawn, and none tells a long field from another.
  static const char *const names[IN_SEPARATOR] = {
      [GAP_LINE_START] = "row",
      [GAP_RECORD_CR] = "row-cr",
      [GAP_FRAMING_CR] = "skipped-cr",
      [GAP_COMMENT] = "comment",
      [FIELD_START] = "field",
      [PLAIN] = "plain",
      [PLAIN_ESCAPE] = "plain-escape",
      [FIRST_ESCAPE] = "first-escape",
      [AFTER_NULL] = "null",
      [QUOTED + TEXT] = "quoted",
      [QUOTED + AFTER_ESCAPE] = "quoted-escape",
      [QUOTED + AFTER_QUOTE_ESCAPE] = "quote-escape",
      [QUOTED + AFTER_QUOTE] = "after-quote",
      [QUOTED + AFTER_SPACES] = "after-spaces",
  };
  for (int state = 0; state < IN_SEPARATOR; state++) {
    const char *name = names[state < LONG_QUOTED ? state : state - QUOTED_PART_COUNT];
    if (name) draft->names[state] = text_of(name);
  }
  return dialect_check(&grammar->dialect, failure) &&
         dialect_add_look_ahead(&grammar->dialect, draft, failure);
}
