// CSV's one grammar. The format, the machines and the check all go by it, so they see the same
// rows.
//
// A quote opens a field only at the field's start, so one in mid-field is plain text, which
// counting quotes would get wrong. A move says what an input means and what is wrong with it; what
// to write, and whether a fault is fatal, is up to the caller. After a fault the field goes on as
// plain text.
//
// What one byte cannot tell comes from a pattern plane, the look-ahead: that a separator or a
// comment of several bytes starts here, or that a separator is the last thing on its line.
#pragma once

#include "kernels/machine/definition.h"

enum {
  CSV_TRAITS =
      TRAIT_TEXT | TRAIT_EMPTY | TRAIT_COMMENT | TRAIT_SKIP_LINES | TRAIT_CSV | TRAIT_LONE_CR,
};

struct csv_grammar {
  struct dialect dialect;  // as dialect_settled leaves it
  bool skip_empty;
};

enum csv_kind {
  CSV_SYNTAX,
  CSV_VALUE_BYTE,
  CSV_SEPARATOR,  // its first byte
  CSV_ROW_END,
};

enum csv_fault { CSV_NO_FAULT, CSV_OPEN_QUOTE, CSV_OPEN_ESCAPE, CSV_TEXT_AFTER_QUOTE };

// What an input is to its row.
struct csv_move {
  struct step step;  // the next state, and the format's events
  enum csv_kind kind;
  int value;             // of a CSV_VALUE_BYTE: the input, or the byte that an escape stands for
  int held;              // the last input, if only this one shows that it was text; or NO_BYTE
  bool ends_null_field;  // one that has no bytes, not even quotes, or is just \N
  bool may_be_spare;     // with `spare_field_after`: a separator that ends its line, or that end
  enum csv_fault fault;
  bool spans_lines;  // the quoted field at fault held a line end
};

static inline struct csv_grammar csv_grammar_of(const struct recipe *recipe) {
  return (struct csv_grammar){dialect_settled(recipe->dialect), recipe_skips_empty(recipe, true)};
}

// Refuses a settled dialect that cannot be read.
bool dialect_check(const struct dialect *dialect, struct failure *failure);

// Checks the dialect, and gives an empty draft its look-ahead, if it needs one, and its names.
bool csv_draft_begin(struct draft *draft, const struct csv_grammar *grammar,
                     struct failure *failure);

// Gives a draft the reasons for CSV_OPEN_QUOTE and CSV_OPEN_ESCAPE, under those numbers.
void csv_add_open_reasons(struct draft *draft, const struct dialect *dialect);

extern const uint32_t csv_state_count;

// `context` is that of a draft that began with csv_draft_begin.
struct csv_move csv_move(const struct csv_grammar *grammar, uint32_t state, uint32_t context,
                         int byte);

// The bit of the plane that was added to the draft after csv_draft_begin.
bool csv_added_plane(const struct csv_grammar *grammar, uint32_t context);

// These serve grammar.c: whether the dialect has a look-ahead, and adding it to a draft.
bool dialect_looks_ahead(const struct dialect *dialect);
bool dialect_add_look_ahead(const struct dialect *dialect, struct draft *draft,
                            struct failure *failure);
