// The records of each kind of input. Free text is cut at random from a pool of made-up words, which
// is fast, never repeats a line, and compresses about as prose does.
#include <string.h>

#include "tests/bench/input.h"

enum { POOL_STARTS = 1 << 18, LONGEST_TEXT = 4096, WORDS = 2048, LONGEST_WORD = 10 };

static uint8_t pool[POOL_STARTS + LONGEST_TEXT + LONGEST_WORD];

// One word in eight is a number, so that a delimiter of digits has near misses.
__attribute__((constructor)) static void pool_fill(void) {
  static const char LETTERS[] = "eeeetttaaaooiinnsshhrrdlcumwfgypbvk", DIGITS[] = "0123456789";
  struct random random = {1};
  for (size_t at = 0; at < POOL_STARTS + LONGEST_TEXT;) {
    struct random word = {random_below(&random, 1 + random_below(&random, WORDS))};
    size_t length = random_between(&word, 2, LONGEST_WORD - 1);
    const char *alphabet = random_below(&word, 8) ? LETTERS : DIGITS;
    random_fill(&word, pool + at, length, alphabet, strlen(alphabet));
    pool[at + length] = ' ';
    at += length + 1;
  }
}

static inline void put(struct pen *pen, const char *text) {
  pen->at = mempcpy(pen->at, text, strlen(text));
}

static inline void put_text(struct pen *pen, size_t shortest, size_t longest) {
  size_t length = random_between(&pen->random, shortest, longest);
  pen->at = mempcpy(pen->at, pool + random_below(&pen->random, POOL_STARTS), length);
}

static inline void put_padding(struct pen *pen) {
  if (pen->padding) pen->at = mempcpy(pen->at, pool, pen->padding);
}

// A number from low to high, with zeros in front to make it `width` digits.
static inline void put_number(struct pen *pen, int width, uint64_t low, uint64_t high) {
  uint64_t value = random_between(&pen->random, low, high);
  for (int i = width - 1; i >= 0; i--, value /= 10) pen->at[i] = '0' + value % 10;
  pen->at += width;
}

static void put_date(struct pen *pen) {
  put_number(pen, 4, 2019, 2026);
  put(pen, "-");
  put_number(pen, 2, 1, 12);
  put(pen, "-");
  put_number(pen, 2, 1, 28);
}

static void delimited_write(const struct content *content, struct pen *pen) {
  put_text(pen, 0, 2 * (content->mean - strlen(content->delimiter)));
  put_padding(pen);
  put(pen, content->delimiter);
}

const struct content LINES_100 = {delimited_write, 200, "\n", 100, NULL};
const struct content LINES_16 = {delimited_write, 32, "\n", 16, NULL};
const struct content CRLF_100 = {delimited_write, 200, "\r\n", 100, NULL};
const struct content WORD_100 = {delimited_write, 200, "1234567", 100, NULL};
const struct content ONLY_LINE_ENDS = {delimited_write, 2, "\n", 1, NULL};

static void unbroken_write(const struct content *content, struct pen *pen) {
  put_text(pen, 1, content->longest);
  put_padding(pen);
}

const struct content NO_LINE_ENDS = {unbroken_write, 200, "\n", 0, NULL};

// A row of one quoted field that holds nothing but doubled quotes.
static void quotes_write(const struct content *content, struct pen *pen) {
  size_t count = 2 * random_between(&pen->random, 1, content->longest / 2 - 1);
  pen->at = (uint8_t *)memset(pen->at, '"', count) + count;
  put_padding(pen);
  put(pen, "\n");
}

const struct content ONLY_QUOTES = {.write_record = quotes_write, .longest = 180};

// About 90 bytes. 40% of rows have a quoted field, and 10% a line end inside it.
static void csv_write(const struct content *content, struct pen *pen) {
  (void)content;
  put_number(pen, 8, 0, 99999999);
  put(pen, ",");
  put_date(pen);
  put(pen, ",");
  put_text(pen, 4, 20);
  put(pen, ",");
  uint64_t kind = random_below(&pen->random, 10);
  if (kind < 4) {
    put(pen, "\"");
    put_text(pen, 2, 43);
    put(pen, kind == 0 ? "\n" : kind == 1 ? "\"\"" : ", ");
    put_text(pen, 2, 43);
    put(pen, "\"");
  } else {
    put_text(pen, 4, 92);
  }
  put(pen, ",");
  put_padding(pen);
  put_number(pen, 4, 0, 9999);
  put(pen, ".");
  put_number(pen, 2, 0, 99);
  put(pen, "\n");
}

const struct content CSV = {.write_record = csv_write, .longest = 160};

// A dated line. One in ten has a stack trace below it.
static void log_write(const struct content *content, struct pen *pen) {
  (void)content;
  bool traced = random_percent(&pen->random, 10);
  put_date(pen);
  for (int part = 0; part < 3; part++) {
    put(pen, part ? ":" : " ");
    put_number(pen, 2, 0, part ? 59 : 23);
  }
  put(pen, traced ? " ERROR " : " INFO ");
  put_text(pen, 10, 140);
  put_padding(pen);
  put(pen, "\n");
  for (uint64_t lines = traced ? random_between(&pen->random, 2, 12) : 0; lines > 0; lines--) {
    put(pen, "\tat ");
    put_text(pen, 20, 60);
    put(pen, ".java:");
    put_number(pen, 3, 100, 999);
    put(pen, "\n");
  }
}

const struct content LOGS = {.write_record = log_write, .longest = 1200};

// Copies `form`, with `quote` for each `, a digit for each # and a few words for each ~.
static void put_form(struct pen *pen, const char *form, char quote) {
  for (; *form; form++) {
    if (*form == '~') {
      put_text(pen, 3, 13);
    } else if (*form == '#') {
      *pen->at++ = '1' + random_below(&pen->random, 9);
    } else {
      *pen->at++ = *form == '`' ? quote : *form;
    }
  }
}

// About 325 bytes, 13 of them brackets. Some strings hold escapes, quotes and brackets.
static void put_event(struct pen *pen, char quote, const char *truth) {
  static const char *const ASIDES[] = {" ", " ", " ", " ", "\\n", "\\\\", "[~]", "\\`~\\`"};
  put_form(pen, "{`id`: ########, `day`: `", quote);
  put_date(pen);
  put_form(pen, "`, `user`: {`name`: `~`, `geo`: {`lat`: ##.###, `lon`: -##.###}}, ", quote);
  put_form(pen, "`tags`: [`~`, `~`], `items`: [{`sku`: `~`, `n`: #}", quote);
  if (random_percent(&pen->random, 50)) put_form(pen, ", {`sku`: `~`, `n`: ##}", quote);
  put_form(pen, "], `seen`: ", quote);
  put(pen, truth);
  put_form(pen, ", `text`: `", quote);
  put_text(pen, 4, 93);
  put_form(pen, ASIDES[random_below(&pen->random, 8)], quote);
  if (random_percent(&pen->random, 20)) put(pen, quote == '"' ? "'s " : "\" ");
  put_text(pen, 4, 93);
  put_padding(pen);
  put_form(pen, "`}\n", quote);
}

static void event_write(const struct content *content, struct pen *pen) {
  (void)content;
  put_event(pen, '"', "true");
}

// A quarter of the lines have single quotes, or jsonl-quotes would be a plain copy.
static void mixed_quote_event_write(const struct content *content, struct pen *pen) {
  (void)content;
  put_event(pen, random_percent(&pen->random, 25) ? '\'' : '"', "true");
}

// One line in ten thousand is not JSON, so that a check has something to find.
static void flawed_event_write(const struct content *content, struct pen *pen) {
  (void)content;
  put_event(pen, '"', random_below(&pen->random, 10000) ? "true" : "True");
}

static void bad_event_write(const struct content *content, struct pen *pen) {
  (void)content;
  put_event(pen, '"', "True");
}

static void element_write(const struct content *content, struct pen *pen) {
  put(pen, ",");
  event_write(content, pen);
}

const struct content FLAWED_EVENTS = {.write_record = flawed_event_write, .longest = 560};
const struct content BAD_EVENTS = {.write_record = bad_event_write, .longest = 560};
const struct content EVENT_ARRAY = {.write_record = element_write, .longest = 560, .ends = "[]"};
const struct content EVENTS = {.write_record = event_write, .longest = 560};
const struct content MIXED_QUOTE_EVENTS = {.write_record = mixed_quote_event_write, .longest = 560};

static void noise_write(const struct content *content, struct pen *pen) {
  for (size_t i = 0; i < content->longest / sizeof(uint64_t); i++) {
    uint64_t bits = random_next(&pen->random);
    pen->at = mempcpy(pen->at, &bits, sizeof bits);
  }
  put_padding(pen);
}

const struct content NOISE = {.write_record = noise_write, .longest = 64};
