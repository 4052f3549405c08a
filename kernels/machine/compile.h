// Turns a recipe (a format or a machine, its options, and the result wanted) into a program.
#pragma once

#include "kernels/failure.h"
#include "kernels/program.h"

#ifdef __cplusplus
extern "C" {
#endif

enum shape {
  SHAPE_STARTS,   // marks: each record's start. Also counts records, and finds a range's edges.
  SHAPE_SPANS,    // marks: each record's start, then its end
  SHAPE_RECORDS,  // bytes: the records; marks: where each ends among those bytes
  SHAPE_BYTES,    // bytes: a transducer's output. Also counts it.
  SHAPE_INDEXES,  // marks: the input position of each output byte
  SHAPE_BYTES_AND_INDEXES,
};

enum empty_records { EMPTY_DEFAULT, EMPTY_KEEP, EMPTY_SKIP };

enum { NO_BYTE = -1 };

// Bytes that the caller owns. `data` is NULL where an option is not given.
struct text {
  const uint8_t *data;
  size_t size;
};

enum { TOKEN_MAX_SIZE = 8 };

// A separator or a comment's start. Its size is 0 if there is none, and unused bytes are 0.
struct token {
  uint8_t size;
  uint8_t bytes[TOKEN_MAX_SIZE];
};

// What text after a closing quote, and a line end inside quotes, mean. See docs/csv.md.
enum quoting { QUOTING_STRICT, QUOTING_LINE, QUOTING_LOOSE };

struct dialect {
  struct token separator, comment;
  int quote, escape, quote_escape;  // a byte each, or NO_BYTE
  enum quoting quoting;
  bool skip_spaces;  // those after a separator are no part of the field
  // Unless it is 0, a row of this many fields may have one more, which is empty and is ignored.
  uint32_t spare_field_after;
};

// RFC 4180, but for the separator, which is left open.
#define DIALECT_DEFAULT {.quote = '"', .escape = NO_BYTE, .quote_escape = NO_BYTE}

static inline struct token token_of_byte(int byte) {
  struct token token = {0, {0}};
  if (byte != NO_BYTE) token.bytes[token.size++] = (uint8_t)byte;
  return token;
}

// Its first byte, or NO_BYTE.
static inline int token_first(struct token token) {
  return token.size > 0 ? token.bytes[0] : (int)NO_BYTE;
}

bool dialect_equals(const struct dialect *a, const struct dialect *b);

// Fills in the default separator, and drops the options that change nothing.
struct dialect dialect_settled(struct dialect dialect);

// Has exactly one of `format`, `builtin` and `machine`. Options that it has no use for are ignored.
struct recipe {
  const char *format;
  const char *builtin;
  struct text machine;  // a machine file's content

  enum shape shape;
  bool strip;
  enum empty_records empty;
  struct text delimiter;
  bool overlapping;
  uint32_t lines_per_record;  // 0 if not given
  struct text starts_with, ends_with;
  bool one_line;           // white space outside strings is no content
  struct dialect dialect;  // `lines` takes its comment from here too
};

// The options that a format or a built-in machine takes, and how its input begins.
enum trait {
  TRAIT_TEXT = 1 << 0,         // byte-order marks matter
  TRAIT_EMPTY = 1 << 1,        // takes `empty`
  TRAIT_DELIMITER = 1 << 2,    // takes `delimiter` and `overlapping`
  TRAIT_LINE_GROUPS = 1 << 3,  // takes `lines_per_record`, `starts_with` and `ends_with`
  TRAIT_COMMENT = 1 << 4,      // takes a comment
  TRAIT_SKIP_LINES = 1 << 5,   // its first lines can be skipped
  TRAIT_CSV = 1 << 6,          // takes a dialect, a header and a field count
  TRAIT_LONE_CR = 1 << 7,      // a CR on its own ends a line
  TRAIT_NULLS = 1 << 8,        // in CSV of one column, it takes a blank line for a null
  TRAIT_JSON = 1 << 9,         // its records are JSON values, and it takes `one_line`
  TRAIT_PATH = 1 << 10,        // its input can lie inside a JSON document
};

struct entry {
  const char *name;
  const char *purpose;  // one line
  uint32_t traits;
};

// By name, or by index for a listing. NULL if there is no such one.
const struct entry *format_find(const char *name);
const struct entry *format_at(size_t index);
const struct entry *builtin_find(const char *name);
const struct entry *builtin_at(size_t index);

// A bad pattern, machine file or dialect is FAILURE_USAGE, and the message names its line or flag.
struct program *program_compile(const struct recipe *recipe, struct failure *failure);
void program_free(struct program *program);

// Why a record is bad. Clients see these numbers, so they never change.
enum fault {
  FAULT_UTF8 = 1,
  FAULT_SYNTAX = 2,     // a byte that JSON does not allow there
  FAULT_TRUNCATED = 3,  // the record ends before its JSON value does, or has none
  FAULT_DEPTH = 4,      // nested past STACK_DEPTH
  FAULT_FIELDS = 5,     // not the expected number of fields
  FAULT_QUOTE = 6,      // text follows a closing quote, or the row ends inside quotes
  FAULT_TYPE = 7,       // a value does not fit its column
};

// Added to a fault that lies in the byte before its mark.
enum { FAULT_BEFORE = 0x80 };

// One short, fixed word, or NULL if there is no such fault.
const char *fault_name(uint32_t fault);

// A split's records are checked by one or two more programs over the same bytes. Each fault is one
// mark, its position, and one byte, its enum fault. A record's reason is its first fault, where the
// earlier program wins a tie. A fault can lie in a record's terminator, and one that lies in
// framing means nothing. Start with a zero carry at any record's start. Call scalar_finish at the
// end of the input, or at any record's end or start. These programs never fail.
enum { MAX_CHECKS = 2 };
uint32_t checks_needed(const struct recipe *split);
// `fields` is the field count that `csv` expects, 1 or more. The shape and `strip` are ignored.
struct program *check_compile(const struct recipe *split, uint32_t index, uint32_t fields,
                              struct failure *failure);

// Says what was expected and what was found in a bad record, as one line of printable ASCII.
// `offset` is that of the fault's byte in the record, which may be cut short after that byte.
enum { EXPLANATION_SIZE = 240 };
void check_explain(const struct recipe *split, uint32_t fields, struct text record, size_t offset,
                   enum fault fault, char explanation[EXPLANATION_SIZE]);

// Equal for programs whose carries and summaries mean the same, whatever their shape and `strip`.
// Summaries store it, so it stays the same from one release to the next.
uint64_t program_fingerprint(const struct program *program);

// A built-in machine or a machine file as text, for the caller to free.
enum rendering { RENDER_RULES, RENDER_DOT };
char *machine_render(const struct recipe *recipe, enum rendering rendering,
                     struct failure *failure);

#ifdef __cplusplus
}
#endif
