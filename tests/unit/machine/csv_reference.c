// Reads CSV a field at a time, as docs/csv.md describes it.
#include "tests/unit/machine/csv_reference.h"

#include "tests/unit/machine/documents.h"

struct reader {
  const struct input *input;
  struct dialect dialect;
  struct csv_answers *answers;
  size_t at, row_start;
  uint32_t fields;             // expected of a row, or 0
  struct csv_verdict verdict;  // on the row
};

static int peek(const struct reader *reader, size_t ahead) {
  size_t at = reader->at + ahead;
  return at < reader->input->size ? reader->input->bytes[at] : -2;
}

static bool take(struct reader *reader, int byte) {
  if (peek(reader, 0) != byte) return false;
  reader->at++;
  return true;
}

static bool ends_line(const struct reader *reader, size_t ahead) {
  return peek(reader, ahead) < 0 || is_one_of(peek(reader, ahead), "\r\n");
}

static bool at_token(const struct reader *reader, struct token token) {
  return input_has_token(reader->input, reader->at, token);
}

static bool at_field_end(const struct reader *reader) {
  return ends_line(reader, 0) || at_token(reader, reader->dialect.separator);
}

static bool is_cut_off(const struct reader *reader) {
  return reader->dialect.quoting == QUOTING_LINE ? ends_line(reader, 0) : peek(reader, 0) < 0;
}

static void write_both(struct reader *reader, const char *fields, const char *tsv) {
  if (reader->answers->tsv.fails) return;
  answer_add_text(&reader->answers->fields, fields, reader->at);
  answer_add_text(&reader->answers->tsv, tsv, reader->at);
}

static void write_value(struct reader *reader, int byte) {
  if (reader->answers->tsv.fails) return;
  static const char special[] = "\t\n\r\\";
  const char *found = byte ? strchr(special, byte) : NULL;
  if (found) answer_add_byte(&reader->answers->tsv, '\\', reader->at);
  answer_add_byte(&reader->answers->tsv, found ? "tnr\\"[found - special] : byte, reader->at);
}

static void copy_byte(struct reader *reader) {
  write_value(reader, peek(reader, 0));
  reader->at++;
}

static void note_fault(struct reader *reader, uint32_t fault) {
  if (!reader->verdict.fault) reader->verdict = (struct csv_verdict){fault, reader->at};
  if (fault != FAULT_QUOTE || reader->answers->tsv.fails) return;
  answer_fail(&reader->answers->fields, reader->row_start);
  answer_fail(&reader->answers->tsv, reader->row_start);
}

// The rest return false if the row is cut off, or if reading cannot go on.
static bool cut_off(struct reader *reader) {
  note_fault(reader, FAULT_QUOTE);
  if (reader->dialect.quoting != QUOTING_LINE) {
    answer_fail(&reader->answers->rows, reader->row_start);
  }
  return false;
}

static bool read_escaped(struct reader *reader) {
  if (is_cut_off(reader)) return cut_off(reader);
  static const char controls[256] = {
      ['b'] = 8, ['t'] = 9, ['n'] = 10, ['r'] = 13, ['Z'] = 26, ['0'] = 0};
  uint8_t byte = reader->input->bytes[reader->at];
  bool is_code = reader->dialect.quoting != QUOTING_LOOSE && is_one_of(byte, "0bnrtZ");
  write_value(reader, is_code ? controls[byte] : byte);
  reader->at++;
  return true;
}

// Through the closing quote.
static bool read_quoted(struct reader *reader) {
  const struct dialect *dialect = &reader->dialect;
  for (;;) {
    if (is_cut_off(reader)) return cut_off(reader);
    if (take(reader, dialect->escape)) {
      if (!read_escaped(reader)) return false;
    } else if (take(reader, dialect->quote)) {
      if (peek(reader, 0) != dialect->quote) return true;
      copy_byte(reader);
    } else if (!take(reader, dialect->quote_escape) || peek(reader, 0) == dialect->quote ||
               peek(reader, 0) == dialect->quote_escape) {
      copy_byte(reader);
    } else if (!is_cut_off(reader)) {
      write_value(reader, dialect->quote_escape);
    }
  }
}

static bool read_after_quotes(struct reader *reader, size_t field_start) {
  size_t closed = reader->at;
  if (reader->dialect.quoting != QUOTING_LOOSE) {
    while (!at_field_end(reader) && take(reader, ' ')) continue;
    if (at_field_end(reader)) return true;
    note_fault(reader, FAULT_QUOTE);
    if (line_content_end(reader->input, field_start) < closed) {
      answer_fail(&reader->answers->rows, reader->row_start);
      return false;
    }
  }
  // Python takes the byte after a closing quote as it is, even the escape.
  if (reader->at == closed && !at_field_end(reader)) copy_byte(reader);
  return true;
}

static bool read_field(struct reader *reader) {
  const struct dialect *dialect = &reader->dialect;
  size_t start = reader->at;
  if (dialect->quoting != QUOTING_LOOSE && peek(reader, 0) == dialect->escape &&
      peek(reader, 1) == 'N') {
    reader->at += 2;
    if (at_field_end(reader)) write_both(reader, "", "\\N");
    if (!at_field_end(reader)) write_value(reader, 'N');
  } else if (at_field_end(reader)) {
    write_both(reader, "", "\\N");
  } else if (take(reader, dialect->quote)) {
    if (!read_quoted(reader) || !read_after_quotes(reader, start)) return false;
  }
  while (!at_field_end(reader)) {
    if (!take(reader, dialect->escape)) {
      copy_byte(reader);
    } else if (!read_escaped(reader)) {
      return false;
    }
  }
  return true;
}

static bool at_spare_separator(const struct reader *reader) {
  bool spaced = reader->dialect.skip_spaces && peek(reader, 1) == ' ';
  return ends_line(reader, 1 + spaced);
}

static void skip_spaces(struct reader *reader) {
  struct token separator = reader->dialect.separator;
  while (!(separator.size > 1 && at_token(reader, separator)) && take(reader, ' ')) continue;
}

// Up to its line end.
static void read_row(struct reader *reader) {
  const struct dialect *dialect = &reader->dialect;
  reader->row_start = reader->at;
  uint32_t count = 1;
  for (;; count++) {
    if (!read_field(reader)) return;
    if (ends_line(reader, 0)) break;
    if (count == dialect->spare_field_after) {
      if (at_spare_separator(reader)) break;
      if (count == reader->fields) note_fault(reader, FAULT_FIELDS);
    }
    write_both(reader, ",", "\t");
    reader->at += dialect->separator.size;
    if (dialect->skip_spaces) skip_spaces(reader);
  }
  write_both(reader, "\n", "\n");
  reader->at = line_content_end(reader->input, reader->at);
  if (count != reader->fields) note_fault(reader, FAULT_FIELDS);
}

void csv_read(const struct recipe *recipe, const struct input *input, struct csv_answers *answers) {
  *answers = (struct csv_answers){0};
  struct reader reader = {.input = input, .dialect = recipe->dialect, .answers = answers};
  while (reader.at < input->size) {
    size_t start = reader.at;
    bool is_framing = at_token(&reader, reader.dialect.comment) ||
                      (recipe->empty != EMPTY_KEEP && ends_line(&reader, 0));
    if (is_framing) reader.at = line_content_end(input, start);
    if (!is_framing) read_row(&reader);
    if (answers->rows.fails) return;
    size_t end = reader.at + line_end_size(input, reader.at);
    if (!is_framing) answer_add_record(&answers->rows, start, reader.at, end);
    reader.at = end;
  }
}

struct csv_verdict csv_judge(const struct dialect *dialect, const struct input *input, size_t start,
                             uint32_t fields) {
  static struct csv_answers unused = {.tsv.fails = true};
  struct reader reader = {input, *dialect, &unused, .at = start, .fields = fields};
  read_row(&reader);
  return reader.verdict;
}

struct dialect dialect_random(struct random *random) {
  static const char *const separators[] = {",",  ",",   ",",   "\t",      " ",
                                           "||", ";,;", " | ", "<=====>:"};
  static const char *const comments[] = {"", "", "", "#", "##", "#a#a#a#b"};
  struct dialect dialect = {
      .separator = token_of(separators[random_below(random, COUNT_OF(separators))]),
      .comment = token_of(comments[random_below(random, COUNT_OF(comments))]),
      .quote = (int[]){'"', '"', '"', '"', 0xff, NO_BYTE}[random_below(random, 6)],
      .escape = random_percent(random, 35) ? '\\' : NO_BYTE,
      .quote_escape = (int[]){NO_BYTE, NO_BYTE, '\\', '^'}[random_below(random, 4)],
      .quoting = (enum quoting)random_below(random, 3),
      .skip_spaces = random_percent(random, 30),
  };
  if (dialect.separator.size == 1 && random_percent(random, 40)) {
    dialect.spare_field_after = (uint32_t)random_between(random, 1, 3);
  }
  return dialect;
}

// Now and then only its first bytes.
static void input_add_token(struct input *input, struct random *random, struct token token) {
  size_t size = random_percent(random, 80) ? token.size : random_between(random, 0, token.size);
  memcpy(input->bytes + input->size, token.bytes, size);
  input->size += size;
}

struct input input_of_csv(struct random *random, const struct dialect *dialect) {
  static const char *const pieces[] = {"a",   "a",    " ",   " ",    "\n",      "\n",
                                       "\r",  "\r\n", "\t",  "^",    "\\",      "\\N",
                                       "\\n", "\\0",  "\\Z", "\\\"", "\xc3\xa9"};
  struct input input = {0};
  for (uint64_t n = random_below(random, 14); n > 0; n--) {
    uint64_t kind = random_below(random, 20);
    if (kind < 5) {
      input_add_token(&input, random, dialect->separator);
    } else if (kind < 10) {
      input.bytes[input.size++] = dialect->quote == NO_BYTE ? '"' : (uint8_t)dialect->quote;
    } else if (kind < 11) {
      input_add_token(&input, random, dialect->comment);
    } else {
      input_add(&input, pieces[random_below(random, COUNT_OF(pieces))]);
    }
  }
  return input;
}
