// Cuts a row of CSV into fields. The automaton has found the row, so this needs no look at another.
//
// Nearly every field's value stands in the row as it is, or but for doubled quotes. Any other is
// decoded into the row's shadow: memory of the row's size, at the field's own offset. The rules are
// those of kernels/machine/csv/grammar.c, and a property test holds the two together.
#pragma once

#include "kernels/columns/cell.h"

enum { SEPARATOR_MOST_BYTES = 8 };

struct row_syntax {
  uint8_t separator[SEPARATOR_MOST_BYTES];
  uint32_t separator_size;
  int quote, escape, quote_escape;  // a byte each, or -1
  bool skips_spaces;
  bool is_loose;    // text may follow a closing quote
  bool is_by_line;  // a line end ends the row even in quotes
};

struct row_reader {
  const uint8_t *begin, *at;
  const uint8_t *content_end, *end;  // without the line end, and with it
  uint8_t *shadow;
  bool has_ended;
  bool is_faulty;  // a quote is out of place, or the row ends inside quotes or an escape
};

struct field {
  struct raw_cell cell;
  uint32_t doubled;  // how many pairs of quotes in its text stand for one
  bool is_in_shadow;
};

PARSER bool byte_ends_line(uint8_t byte) {
  return byte == '\n' || byte == '\r';
}

PARSER struct row_reader row_reader_of(struct slice row, uint8_t *shadow) {
  const uint8_t *content_end = row.end;
  if (content_end > row.at && content_end[-1] == '\n') content_end--;
  if (content_end > row.at && content_end[-1] == '\r') content_end--;
  struct row_reader reader = {row.at, row.at, content_end, row.end, shadow, false, false};
  return reader;
}

PARSER bool separator_starts(const uint8_t *at, const uint8_t *end,
                             const struct row_syntax *syntax) {
  if (*at != syntax->separator[0]) return false;
  for (uint32_t i = 1; i < syntax->separator_size; i++) {
    if (at + i >= end || at[i] != syntax->separator[i]) return false;
  }
  return true;
}

// Moves the reader past a separator or the row's end, if one is at `at`.
PARSER bool row_end_field(struct row_reader *reader, const uint8_t *at,
                          const struct row_syntax *syntax) {
  reader->has_ended = at >= reader->content_end;
  if (!reader->has_ended && !separator_starts(at, reader->content_end, syntax)) return false;
  reader->at = reader->has_ended ? at : at + syntax->separator_size;
  return true;
}

// If the separator is one space, a run of them is one separator.
PARSER void row_skip_spaces(struct row_reader *reader, const struct row_syntax *syntax) {
  while (syntax->skips_spaces && reader->at < reader->content_end && *reader->at == ' ' &&
         !(syntax->separator_size > 1 && separator_starts(reader->at, reader->end, syntax))) {
    reader->at++;
  }
}

// Whether an escape gives `byte` the meaning that it has to MySQL, if any.
PARSER bool byte_may_be_code(uint8_t byte, const struct row_syntax *syntax) {
  return !syntax->is_loose && byte != syntax->escape && byte != syntax->quote &&
         byte != syntax->separator[0];
}

PARSER uint8_t byte_unescaped(uint8_t byte, const struct row_syntax *syntax) {
  const char *codes = "0bnrtZ", *controls = "\0\b\n\r\t\x1a";
  for (int i = 0; codes[i] && byte_may_be_code(byte, syntax); i++) {
    if (byte == (uint8_t)codes[i]) return (uint8_t)controls[i];
  }
  return byte;
}

struct field_decoder {
  const uint8_t *at, *end;
  uint8_t *to;
  bool is_faulty;
};

// Takes one byte, or an escape and its byte.
PARSER void decoder_take(struct field_decoder *decoder, const struct row_syntax *syntax) {
  uint8_t byte = *decoder->at++;
  if (byte != syntax->escape) {
    *decoder->to++ = byte;
  } else if (decoder->at < decoder->end) {
    *decoder->to++ = byte_unescaped(*decoder->at++, syntax);
  } else {
    decoder->is_faulty = true;
  }
}

// From behind the opening quote to behind the closing one.
PARSER void decoder_take_quoted(struct field_decoder *decoder, const struct row_syntax *syntax) {
  while (decoder->at < decoder->end) {
    int byte = decoder->at[0], next = decoder->at + 1 < decoder->end ? decoder->at[1] : 256;
    bool is_pair = byte == syntax->quote
                       ? next == byte
                       : byte == syntax->quote_escape && (next == byte || next == syntax->quote);
    if (is_pair) {
      *decoder->to++ = (uint8_t)next;
      decoder->at += 2;
    } else if (byte == syntax->quote) {
      decoder->at++;
      return;
    } else {
      decoder_take(decoder, syntax);
    }
  }
  decoder->is_faulty = true;
}

// What stands between a closing quote and the field's end, up to where it is plain text.
PARSER void decoder_take_after_quote(struct field_decoder *decoder, struct row_reader *reader,
                                     const struct row_syntax *syntax) {
  for (const uint8_t *first = decoder->at; !row_end_field(reader, decoder->at, syntax);
       decoder->at++) {
    if (!syntax->is_loose && *decoder->at == ' ') continue;
    decoder->is_faulty |= !syntax->is_loose;
    // Python takes the byte just after a closing quote as it is, even the escape.
    if (decoder->at == first) *decoder->to++ = *decoder->at++;
    return;
  }
}

PARSER struct field field_decode(struct row_reader *reader, const struct row_syntax *syntax) {
  const uint8_t *first = reader->at;
  uint8_t *text = reader->shadow + (first - reader->begin);
  bool quoted = *first == syntax->quote;
  struct field_decoder decoder = {
      first + quoted, syntax->is_by_line ? reader->content_end : reader->end, text, false};
  if (quoted) {
    decoder_take_quoted(&decoder, syntax);
    decoder_take_after_quote(&decoder, reader, syntax);
  }
  while (!row_end_field(reader, decoder.at, syntax)) decoder_take(&decoder, syntax);
  reader->is_faulty |= decoder.is_faulty;
  bool is_null = decoder.at == first + 2 && first[0] == syntax->escape && first[1] == 'N' &&
                 byte_may_be_code('N', syntax);
  struct field field = {{{text, is_null ? text : decoder.to}, quoted}, 0, true};
  return field;
}

// False, with the reader where it was, if the field must be decoded. So for the next too.
PARSER bool field_take_plain(struct row_reader *reader, const struct row_syntax *syntax,
                             struct field *field) {
  const uint8_t *at = reader->at;
  const int separator = syntax->separator[0], escape = syntax->escape;
  field->cell.text.at = at;
  for (;; at++) {
    while (at < reader->content_end && *at != separator && *at != escape) at++;
    field->cell.text.end = at;
    if (row_end_field(reader, at, syntax)) return true;
    if (*at == escape) return false;
  }
}

PARSER bool field_take_quoted(struct row_reader *reader, const struct row_syntax *syntax,
                              struct field *field) {
  const int quote = syntax->quote;
  int escape = syntax->escape >= 0 ? syntax->escape : syntax->quote_escape;
  // Doubled quotes are checked as UTF-8 where they stand, which is sound only for ASCII.
  if (quote >= 0x80 || (syntax->escape >= 0 && syntax->quote_escape >= 0)) return false;
  struct slice rest = {reader->at + 1, reader->content_end};
  field->cell.quoted = true;
  field->cell.text.at = rest.at;
  for (;; rest.at += 2, field->doubled++) {
    rest.at = slice_find(rest, (uint8_t)quote, (uint8_t)(escape >= 0 ? escape : quote));
    if (rest.at == rest.end || *rest.at != quote) return false;
    if (rest.at + 1 == rest.end || rest.at[1] != quote) break;
  }
  field->cell.text.end = rest.at;
  return row_end_field(reader, rest.at + 1, syntax);
}

// The next field, or past the row's end an empty one.
PARSER struct field field_take(struct row_reader *reader, const struct row_syntax *syntax) {
  struct field field = {{{reader->begin, reader->begin}, false}, 0, false};
  if (reader->has_ended) return field;
  if (reader->at != reader->begin) row_skip_spaces(reader, syntax);
  bool quoted = reader->at < reader->content_end && *reader->at == syntax->quote;
  bool is_taken =
      quoted ? field_take_quoted(reader, syntax, &field) : field_take_plain(reader, syntax, &field);
  return is_taken ? field : field_decode(reader, syntax);
}

// Writes the first `size` bytes of a text's value, where each of its quotes is one of a pair.
PARSER void text_undouble(struct slice text, uint8_t quote, uint8_t *to, uint32_t size) {
  for (uint32_t i = 0; i < size; i++) {
    to[i] = slice_peek(text);
    if (!slice_is_empty(text) && *text.at++ == quote) slice_take(&text, quote);
  }
}

// Gives a field with doubled quotes its value as its text, for a parser.
PARSER void field_undouble(struct field *field, const struct row_reader *reader, uint8_t quote) {
  uint8_t *to = reader->shadow + (field->cell.text.at - reader->begin);
  uint32_t size = slice_size(field->cell.text) - field->doubled;
  text_undouble(field->cell.text, quote, to, size);
  field->cell = raw_cell_of(to, size, true);
  field->doubled = 0;
  field->is_in_shadow = true;
}
