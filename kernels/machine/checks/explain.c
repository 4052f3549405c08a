// Puts a record's fault into words, by reading the record again with the grammar that found it.
#include <stdio.h>

#include "kernels/machine/checks/utf8.h"
#include "kernels/machine/csv/grammar.h"
#include "kernels/machine/formats/line_ends.h"
#include "kernels/machine/json/validator.h"
#include "kernels/machine/notation.h"

struct phrase {
  char text[80];
};

// A column counts characters from 1, from the record's start or its last line end.
static struct phrase place_of(struct text record, size_t offset) {
  size_t line = 1, column = 1;
  for (size_t at = 0; at < offset; at++) {
    uint8_t byte = record.data[at];
    line += byte == '\r' || (byte == '\n' && (at == 0 || record.data[at - 1] != '\r'));
    column = is_line_end(byte) ? 1 : column + ((byte & 0xc0) != 0x80);
  }
  struct phrase place;
  if (line == 1) {
    snprintf(place.text, sizeof place.text, "column %zu", column);
  } else {
    snprintf(place.text, sizeof place.text, "column %zu of the record's line %zu", column, line);
  }
  return place;
}

static void explain_byte(char *explanation, const char *expected, struct text record, size_t offset,
                         const char *advice) {
  if (offset >= record.size) {
    snprintf(explanation, EXPLANATION_SIZE, "expected %s, found the end of the record", expected);
    return;
  }
  uint8_t byte = record.data[offset];
  char found[sizeof "the byte 0xff"];
  if (byte < 0x80) {
    snprintf(found, sizeof found, "'%.4s'", byte_show(byte, "'").text);
  } else {
    snprintf(found, sizeof found, "the byte 0x%02x", byte);
  }
  snprintf(explanation, EXPLANATION_SIZE, "expected %s, found %s at %s%s", expected, found,
           place_of(record, offset).text, advice);
}

// Names the first byte of the broken character, where a check may have stopped at a later one.
static void explain_utf8(struct text record, size_t offset, char *explanation) {
  enum utf8_state state = UTF8_WHOLE;
  size_t first = 0;
  for (size_t at = 0; at < record.size && state != UTF8_INVALID; at++) {
    if (state == UTF8_WHOLE) first = at;
    state = utf8_next(state, record.data[at]);
  }
  explain_byte(explanation, "UTF-8", record, state == UTF8_WHOLE ? offset : first,
               "; if the input has another encoding, give --encoding");
}

static void explain_json(struct text record, size_t offset, enum fault fault, char *explanation) {
  struct json_validator validator = {0};
  size_t at = 0;
  while (at < record.size && at <= offset &&
         json_validator_add(&validator, record.data[at]) != TOKEN_REFUSED) {
    at++;
  }
  if (at > offset) at = offset;
  explain_byte(explanation, json_validator_expected(&validator, NO_BYTE), record,
               fault == FAULT_TRUNCATED ? record.size : at, "");
}

static void explain_depth(struct text record, size_t offset, char *explanation) {
  char expected[sizeof "at most 1024 levels of nesting"];
  snprintf(expected, sizeof expected, "at most %d levels of nesting", STACK_DEPTH);
  explain_byte(explanation, expected, record, offset, "");
}

// A row, read up to its end or, if `stops_at_fault`, its first misplaced quote.
struct row {
  size_t fields, at;
  enum csv_fault fault;
};

static struct row row_read(const struct recipe *split, struct text record, bool stops_at_fault) {
  struct csv_grammar grammar = {.dialect = dialect_settled(split->dialect)};
  grammar.dialect.comment = token_of_byte(NO_BYTE);
  grammar.dialect.spare_field_after = 0;
  struct token separator = grammar.dialect.separator;
  struct row row = {.fields = 1};
  for (uint32_t state = 0;; row.at++) {
    size_t left = record.size - row.at;
    bool ahead = left >= separator.size &&
                 memcmp(record.data + row.at, separator.bytes, separator.size) == 0;
    struct csv_move move =
        csv_move(&grammar, state, ahead, left ? record.data[row.at] : END_OF_INPUT);
    row.fault = move.fault;
    if (left == 0 || move.kind == CSV_ROW_END || (move.fault && stops_at_fault)) return row;
    row.fields += move.kind == CSV_SEPARATOR;
    state = move.step.next;
  }
}

static void explain_fields(const struct recipe *split, uint32_t fields, struct text record,
                           char *explanation) {
  struct row row = row_read(split, record, false);
  // With a spare field, the fault lies before the row's end, where the record may be cut short.
  bool may_go_on = split->dialect.spare_field_after && row.at == record.size && row.fields > fields;
  snprintf(explanation, EXPLANATION_SIZE, "expected %u field%s, found %s%zu", fields,
           fields == 1 ? "" : "s", may_go_on ? "at least " : "", row.fields);
}

static void explain_quote(const struct recipe *split, struct text record, size_t offset,
                          char *explanation) {
  struct row row = row_read(split, record, true);
  if (row.fault == CSV_OPEN_QUOTE || row.fault == CSV_OPEN_ESCAPE) {
    snprintf(explanation, EXPLANATION_SIZE, "expected %s in field %zu, found the end of the line",
             row.fault == CSV_OPEN_QUOTE ? "a closing quote" : "a byte after the escape",
             row.fields);
    return;
  }
  explain_byte(explanation, "a separator or a line end after the closing quote", record,
               row.fault ? row.at : offset, "");
}

void check_explain(const struct recipe *split, uint32_t fields, struct text record, size_t offset,
                   enum fault fault, char explanation[EXPLANATION_SIZE]) {
  switch (fault) {
    case FAULT_UTF8:
      explain_utf8(record, offset, explanation);
      return;
    case FAULT_SYNTAX:
    case FAULT_TRUNCATED:
      explain_json(record, offset, fault, explanation);
      return;
    case FAULT_DEPTH:
      explain_depth(record, offset, explanation);
      return;
    case FAULT_FIELDS:
      explain_fields(split, fields, record, explanation);
      return;
    case FAULT_QUOTE:
      explain_quote(split, record, offset, explanation);
      return;
    case FAULT_TYPE:
      break;  // no check finds it
  }
  snprintf(explanation, EXPLANATION_SIZE, "the record is bad");
}
