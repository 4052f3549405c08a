// The tables in JSON Lines, spelt as Python's `json` does. A `value_` function writes a value, and
// returns its key in the digest.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tests/bench/table_text.h"
#include "tests/bench/words.h"

// About one document in a million would have more.
enum { MOST_SENTENCES = 400, MEAN_SENTENCES = 28 };

enum spelling { AS_ASCII, AS_UTF8 };

static void put_unit(struct row_writer *writer, uint32_t unit) {
  writer->at += snprintf(writer->at, 16, "\\u%04x", unit);
}

// Escapes a character of several bytes, and returns the last of them.
static const char *put_character(struct row_writer *writer, const char *at) {
  uint8_t lead = *at;
  int more = 1 + (lead >= 0xe0) + (lead >= 0xf0);
  uint32_t code = lead & (0x3f >> more);
  for (; more > 0; more--) code = code << 6 | (*++at & 0x3f);
  if (code > 0xffff) put_unit(writer, 0xd800 + ((code - 0x10000) >> 10));
  put_unit(writer, code > 0xffff ? 0xdc00 + (code & 0x3ff) : code);
  return at;
}

static uint64_t value_string(struct row_writer *writer, const char *text, const char *end,
                             enum spelling spelling) {
  put(writer, "\"");
  for (const char *at = text; at < end; at++) {
    if (*at == '"' || *at == '\n') {
      put(writer, *at == '"' ? "\\\"" : "\\n");
    } else if (*at & 0x80 && spelling == AS_ASCII) {
      at = put_character(writer, at);
    } else {
      *writer->at++ = *at;
    }
  }
  put(writer, "\"");
  return key_of_text(text, end - text);
}

static uint64_t value_words(struct row_writer *writer, uint64_t fewest, uint64_t most) {
  char text[LONGEST_ROW];
  return value_string(writer, text, words_write(text, &writer->random, fewest, most), AS_ASCII);
}

static uint64_t value_prose(struct row_writer *writer, uint64_t sentences, enum spelling spelling) {
  char text[LONGEST_ROW];
  return value_string(writer, text, prose_write(text, &writer->random, sentences), spelling);
}

static uint64_t value_url(struct row_writer *writer, uint64_t fewest, uint64_t most,
                          enum spelling spelling) {
  char text[LONGEST_ROW];
  char *path = stpcpy(words_write(stpcpy(text, "https://"), &writer->random, 1, 1), ".example/");
  char *end = words_write(path, &writer->random, fewest, most);
  for (; path < end; path++) *path = *path == ' ' ? '-' : *path;
  return value_string(writer, text, end, spelling);
}

// A string that needs no escapes is written in place, between these two.
static const char *string_open(struct row_writer *writer) {
  put(writer, "\"");
  return writer->at;
}

static uint64_t string_close(struct row_writer *writer, const char *text) {
  put(writer, "\"");
  return key_of_text(text, writer->at - 1 - text);
}

static uint64_t value_time(struct row_writer *writer, bool has_fraction) {
  const char *text = string_open(writer);
  put_time(writer, day_draw(writer), "T");
  if (has_fraction) {
    put(writer, ".");
    put_number(writer, draw(writer, 0, 999), 3);
  }
  put(writer, "Z");
  return string_close(writer, text);
}

static uint64_t value_integer(struct row_writer *writer, uint64_t low, uint64_t high) {
  uint64_t value = draw(writer, low, high);
  put_number(writer, value, 1);
  return value;
}

// With up to five decimals. The division of two exact numbers rounds as a parser must.
static uint64_t value_degrees(struct row_writer *writer, uint64_t most) {
  uint64_t value = draw(writer, 0, most * 100000);
  bool is_negative = random_percent(&writer->random, 50);
  if (is_negative) put(writer, "-");
  put_number(writer, value / 100000, 1);
  put(writer, ".");
  put_number(writer, value % 100000, 5);
  while (writer->at[-1] == '0' && writer->at[-2] != '.') writer->at--;
  return key_of_float((double)value / (is_negative ? -100000 : 100000));
}

static uint64_t value_user(struct row_writer *writer) {
  put(writer, "{\"name\":");
  uint64_t user = hash_append(KEY_OF_EMPTY, value_words(writer, 2, 3));
  put(writer, ",\"geo\":{\"lat\":");
  uint64_t geo = hash_append(KEY_OF_EMPTY, value_degrees(writer, 90));
  put(writer, ",\"lon\":");
  geo = hash_append(geo, value_degrees(writer, 180));
  put(writer, "}}");
  return hash_append(user, geo);
}

static uint64_t value_tag(struct row_writer *writer) {
  return value_words(writer, 1, 1);
}

static uint64_t value_item(struct row_writer *writer) {
  put(writer, "{\"sku\":");
  const char *sku = string_open(writer);
  put(writer, "s");
  put_number(writer, draw(writer, 0, 999999), 1);
  uint64_t key = hash_append(KEY_OF_EMPTY, string_close(writer, sku));
  put(writer, ",\"n\":");
  key = hash_append(key, value_integer(writer, 1, 20));
  put(writer, "}");
  return key;
}

static uint64_t value_list(struct row_writer *writer, uint64_t most,
                           uint64_t (*value_element)(struct row_writer *)) {
  uint64_t key = KEY_OF_EMPTY;
  put(writer, "[");
  for (uint64_t left = draw(writer, 0, most); left > 0; left--) {
    key = hash_append(key, value_element(writer));
    if (left > 1) put(writer, ",");
  }
  put(writer, "]");
  return key;
}

static uint64_t value_kind(struct row_writer *writer) {
  const char *text = string_open(writer);
  put(writer, ONE_OF(writer, "view", "view", "click", "buy"));
  return string_close(writer, text);
}

static uint64_t value_bool_or_null(struct row_writer *writer) {
  uint64_t value = draw(writer, 0, 2);
  put(writer, (const char *[]){"false", "true", "null"}[value]);
  return value < 2 ? value : KEY_OF_NULL;
}

// Nested, with lists, nulls and a key that comes and goes.
static void event_write(struct row_writer *writer) {
  put(writer, "{\"id\":");
  column_note(writer, value_integer(writer, 0, (1ULL << 40) - 1));
  put(writer, ",\"time\":");
  column_note(writer, value_time(writer, true));
  put(writer, ",\"kind\":");
  column_note(writer, value_kind(writer));
  put(writer, ",\"user\":");
  column_note(writer, value_user(writer));
  put(writer, ",\"tags\":");
  column_note(writer, value_list(writer, 4, value_tag));
  put(writer, ",\"items\":");
  column_note(writer, value_list(writer, 3, value_item));
  put(writer, ",\"seen\":");
  column_note(writer, value_bool_or_null(writer));
  put(writer, ",\"text\":");
  column_note(writer, value_prose(writer, 1, AS_ASCII));
  bool has_referrer = random_percent(&writer->random, 30);
  if (has_referrer) put(writer, ",\"referrer\":");
  column_note(writer, has_referrer ? value_url(writer, 1, 1, AS_ASCII) : KEY_OF_NULL);
  put(writer, "}\n");
}

// As a web corpus: one long string with escapes, and two short ones.
static void doc_write(struct row_writer *writer) {
  double sentences = 1 - MEAN_SENTENCES * log(1 - random_share(&writer->random));
  put(writer, "{\"text\": ");
  column_note(writer, value_prose(writer, (uint64_t)fmin(sentences, MOST_SENTENCES), AS_UTF8));
  put(writer, ", \"timestamp\": ");
  column_note(writer, value_time(writer, false));
  put(writer, ", \"url\": ");
  column_note(writer, value_url(writer, 2, 6, AS_UTF8));
  put(writer, "}\n");
}

// clang-format off
const struct table_content EVENTS_TABLE = {"events.jsonl", "jsonl", event_write, {
    {"id", "int64"}, {"time", "string"}, {"kind", "string"},
    {"user", "struct<name:string,geo:struct<lat:float64,lon:float64>>"}, {"tags", "list<string>"},
    {"items", "list<struct<sku:string,n:int64>>"}, {"seen", "bool"}, {"text", "string"},
    {"referrer", "string"}}};

const struct table_content DOCS_TABLE = {"docs.jsonl", "jsonl", doc_write, {
    {"text", "string"}, {"timestamp", "string"}, {"url", "string"}}};
// clang-format on
