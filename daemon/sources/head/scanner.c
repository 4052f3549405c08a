// One function for each state. Each moves on and gives true, or gives false, at a place from which
// it can resume, if it needs bytes that are not there.
#include "daemon/sources/head/scanner.h"

#include <string.h>

#include "daemon/sources/common.h"

enum { STOPS_PLAIN = 1, STOPS_QUOTED = 2, STOPS_COMMENT = 4 };

// What scanner_peek gives where there is no byte. Neither is NO_BYTE.
enum { INPUT_ENDED = -2, NOT_YET = -3 };

enum match { MATCH_NO, MATCH_YES, MATCH_NOT_YET };

static void scanner_add_stop(struct scanner *scanner, int byte, uint8_t stops) {
  if (byte != NO_BYTE) scanner->stops[byte] |= stops;
}

void scanner_start(struct scanner *scanner, struct dialect dialect, struct text bytes, bool ends) {
  if (dialect.escape == dialect.quote) dialect.escape = NO_BYTE;
  if (dialect.quote_escape == dialect.quote) dialect.quote_escape = NO_BYTE;
  *scanner = (struct scanner){.bytes = bytes, .ends = ends, .dialect = dialect};
  scanner->stops['\n'] = scanner->stops['\r'] = STOPS_PLAIN | STOPS_QUOTED | STOPS_COMMENT;
  scanner_add_stop(scanner, token_first(dialect.separator), STOPS_PLAIN);
  scanner_add_stop(scanner, dialect.quote, STOPS_PLAIN | STOPS_QUOTED);
  scanner_add_stop(scanner, dialect.escape, STOPS_PLAIN | STOPS_QUOTED);
  scanner_add_stop(scanner, dialect.quote_escape, STOPS_QUOTED);
}

static inline int scanner_peek(const struct scanner *scanner, size_t ahead) {
  if (scanner->at + ahead < scanner->bytes.size) return scanner->bytes.data[scanner->at + ahead];
  return scanner->ends ? INPUT_ENDED : NOT_YET;
}

static inline bool ends_line(int byte) {
  return byte == '\n' || byte == '\r' || byte == INPUT_ENDED;
}

static inline enum match scanner_match(const struct scanner *scanner, const struct token *token) {
  for (size_t i = 0; i < token->size; i++) {
    int byte = scanner_peek(scanner, i);
    if (byte != token->bytes[i]) return byte == NOT_YET ? MATCH_NOT_YET : MATCH_NO;
  }
  return token->size > 0 ? MATCH_YES : MATCH_NO;
}

// Gives the byte that it stops at.
static inline int scanner_pass_text(struct scanner *scanner, uint8_t stops) {
  size_t at = scanner->at;
  while (at < scanner->bytes.size && !(scanner->stops[scanner->bytes.data[at]] & stops)) at++;
  scanner->at = at;
  return scanner_peek(scanner, 0);
}

static bool scan_between_rows(struct scanner *scanner) {
  int byte = scanner_peek(scanner, 0);
  if (byte < 0) return false;
  if (ends_line(byte)) {
    scanner->at++;
    return true;
  }
  enum match comment = scanner_match(scanner, &scanner->dialect.comment);
  if (comment == MATCH_NOT_YET) return false;
  scanner->state = comment == MATCH_YES ? SCANNER_COMMENT : SCANNER_FIELD_START;
  scanner->row = (struct row){.begin = scanner->at};
  return true;
}

static bool scan_comment(struct scanner *scanner) {
  if (scanner_pass_text(scanner, STOPS_COMMENT) < 0) return false;
  scanner->state = SCANNER_BETWEEN_ROWS;
  return true;
}

static bool scan_field_start(struct scanner *scanner) {
  int byte = scanner_peek(scanner, 0);
  if (byte == NOT_YET) return false;
  if (byte == ' ' && scanner->dialect.skip_spaces && scanner->row.fields > 0) {
    // A separator of one space is skipped too, but not a longer one that starts with a space.
    const struct token *separator = &scanner->dialect.separator;
    enum match match = separator->size > 1 ? scanner_match(scanner, separator) : MATCH_NO;
    if (match == MATCH_NO) scanner->at++;
    if (match != MATCH_YES) return match == MATCH_NO;
  }
  bool quoted = byte == scanner->dialect.quote;
  scanner->field = (struct field){.begin = scanner->at, .quoted = quoted};
  scanner->state = quoted ? SCANNER_QUOTED : SCANNER_PLAIN;
  scanner->at += quoted;
  return true;
}

// Ends the field at a separator of `size` bytes, or with none at the row's end.
static inline bool scanner_end_field(struct scanner *scanner, size_t size) {
  struct field *field = &scanner->field;
  struct row *row = &scanner->row;
  field->end = row->end = scanner->at;
  field->ends_row = size == 0;
  scanner->at += size;
  scanner->state = field->ends_row ? SCANNER_BETWEEN_ROWS : SCANNER_FIELD_START;

  if (row->fields++ == 0) row->first_is_quoted = field->quoted;
  row->last_is_empty = field->begin == field->end;
  if (!field->quoted && field->strays == 0) return true;
  row->quoted += field->quoted;
  row->faults += field->faulty;
  row->strays += field->strays;
  row->has_odd_strays |= field->strays & 1;
  row->in_doubt |= field->faulty && field->has_line_end;
  return true;
}

static bool scanner_cut_row_off(struct scanner *scanner) {
  scanner->field.faulty = true;
  return scanner_end_field(scanner, 0);
}

static bool scanner_pass_escape(struct scanner *scanner) {
  int byte = scanner_peek(scanner, 1);
  if (ends_line(byte) && scanner->dialect.quoting == QUOTING_LINE) {
    scanner->at++;
    return scanner_cut_row_off(scanner);
  }
  if (byte < 0) return false;
  scanner->field.has_line_end |= scanner->state == SCANNER_QUOTED && ends_line(byte);
  scanner->at += 2;
  return true;
}

static bool scan_plain(struct scanner *scanner) {
  const struct dialect *dialect = &scanner->dialect;
  int byte = scanner_pass_text(scanner, STOPS_PLAIN);
  if (ends_line(byte)) return scanner_end_field(scanner, 0);
  enum match separator = scanner_match(scanner, &dialect->separator);
  if (separator == MATCH_YES) return scanner_end_field(scanner, dialect->separator.size);
  if (separator == MATCH_NOT_YET || byte == NOT_YET) return false;
  if (byte == dialect->escape) return scanner_pass_escape(scanner);
  scanner->field.strays += byte == dialect->quote;
  scanner->at++;
  return true;
}

static bool scan_quoted(struct scanner *scanner) {
  const struct dialect *dialect = &scanner->dialect;
  int byte = scanner_pass_text(scanner, STOPS_QUOTED);
  if (ends_line(byte) && dialect->quoting == QUOTING_LINE) return scanner_cut_row_off(scanner);
  if (byte == dialect->escape) return scanner_pass_escape(scanner);
  int next = scanner_peek(scanner, 1);
  if (byte < 0 || (next == NOT_YET && !ends_line(byte))) return false;

  bool is_pair = !ends_line(byte) && (next == dialect->quote || next == byte);
  scanner->at += is_pair ? 2 : 1;
  scanner->field.has_line_end |= ends_line(byte);
  if (byte == dialect->quote && !is_pair) scanner->state = SCANNER_CLOSED;
  return true;
}

static bool scan_closed(struct scanner *scanner) {
  const struct dialect *dialect = &scanner->dialect;
  int byte = scanner_peek(scanner, 0);
  if (ends_line(byte)) return scanner_end_field(scanner, 0);
  enum match separator = scanner_match(scanner, &dialect->separator);
  if (separator == MATCH_YES) return scanner_end_field(scanner, dialect->separator.size);
  if (separator == MATCH_NOT_YET || byte == NOT_YET) return false;
  if (byte != ' ') {
    scanner->field.faulty = true;
    scanner->state = SCANNER_PLAIN;
  }
  // As in Python's csv, an escape that stands right behind the quote is text.
  if (byte == ' ' || scanner->bytes.data[scanner->at - 1] == dialect->quote) scanner->at++;
  return true;
}

bool scanner_next_field(struct scanner *scanner) {
  for (bool moved = true; moved;) {
    switch (scanner->state) {
      case SCANNER_BETWEEN_ROWS:
        moved = scan_between_rows(scanner);
        continue;
      case SCANNER_COMMENT:
        moved = scan_comment(scanner);
        continue;
      case SCANNER_FIELD_START:
        moved = scan_field_start(scanner);
        continue;
      case SCANNER_PLAIN:
        moved = scan_plain(scanner);
        break;
      case SCANNER_QUOTED:
        moved = scan_quoted(scanner);
        break;
      case SCANNER_CLOSED:
        moved = scan_closed(scanner);
        break;
    }
    if (scanner->state <= SCANNER_FIELD_START) return true;
  }
  return false;
}

bool scanner_next_row(struct scanner *scanner) {
  while (scanner_next_field(scanner)) {
    if (scanner->field.ends_row) return true;
  }
  return false;
}
