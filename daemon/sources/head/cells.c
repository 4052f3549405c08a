// A value is digits with the marks and words that numbers and dates are written with. That is wider
// than any parser, which errs on the safe side: a row that holds a value is never taken for a
// header.
#include "daemon/sources/head/cells.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static const char *const null_words[] = {"NA", "N/A", "#N/A", "NULL", "None", "\\N", "NaN", NULL};

// These may lead a value. The longer spelling comes first.
static const char *const leaders[] = {
    "January", "February", "March",    "April", "June", "July", "August", "September",
    "October", "November", "December", "Jan",   "Feb",  "Mar",  "Apr",    "May",
    "Jun",     "Jul",      "Aug",      "Sep",   "Oct",  "Nov",  "Dec",    NULL};

static const char plain_marks[] = " +-.,:/'%$()";

// Three spaces that stand between groups, and the minus, euro and pound signs.
static const char *const wide_marks[] = {"\u00a0", "\u202f", "\u2009", "\u2212",
                                         "\u20ac", "\u00a3", NULL};

// These only follow digits: "T1" is a name.
static const char *const followers[] = {"UTC", "AM", "PM", "E", "T", "Z", NULL};

// The size of the first of `words` that the text starts with, in any letter case, or 0.
static size_t prefix_size(struct text text, const char *const *words) {
  for (; *words; words++) {
    if (tolower((uint8_t)**words) != tolower(text.data[0])) continue;
    size_t size = strlen(*words);
    if (size <= text.size && strncasecmp((const char *)text.data, *words, size) == 0) return size;
  }
  return 0;
}

static bool is_value(struct text text) {
  bool has_digit = false;
  while (text.size > 0) {
    size_t size = isdigit(text.data[0]) ? 1 : 0;
    has_digit |= size > 0;
    if (memchr(plain_marks, text.data[0], sizeof plain_marks - 1)) size = 1;
    if (size == 0) size = prefix_size(text, wide_marks);
    if (size == 0) size = prefix_size(text, leaders);
    if (size == 0 && has_digit) size = prefix_size(text, followers);
    if (size == 0) return false;
    text.data += size;
    text.size -= size;
  }
  return has_digit;
}

static bool is_year(struct text text) {
  return text.size == 4 && (memcmp(text.data, "19", 2) == 0 || memcmp(text.data, "20", 2) == 0) &&
         isdigit(text.data[2]) && isdigit(text.data[3]);
}

static bool is_padding(uint8_t byte, int quote) {
  return byte == ' ' || byte == '\t' || byte == quote;
}

enum cell cell_classify(struct text text, int quote) {
  while (text.size > 0 && is_padding(text.data[text.size - 1], quote)) text.size--;
  for (; text.size > 0 && is_padding(text.data[0], quote); text.size--) text.data++;
  if (text.size == 0) return CELL_EMPTY;
  if (prefix_size(text, null_words) == text.size) return CELL_NULL;
  if (is_year(text)) return CELL_YEAR;
  return is_value(text) ? CELL_VALUE : CELL_WORDS;
}
