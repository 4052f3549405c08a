// Which dialects can be read, and what each must look ahead for.
#include "kernels/machine/csv/grammar.h"
#include "kernels/machine/formats/line_ends.h"
#include "kernels/machine/notation.h"
#include "kernels/machine/pattern.h"

bool dialect_equals(const struct dialect *a, const struct dialect *b) {
  return memcmp(&a->separator, &b->separator, sizeof a->separator) == 0 &&
         memcmp(&a->comment, &b->comment, sizeof a->comment) == 0 && a->quote == b->quote &&
         a->escape == b->escape && a->quote_escape == b->quote_escape && a->quoting == b->quoting &&
         a->skip_spaces == b->skip_spaces && a->spare_field_after == b->spare_field_after;
}

struct dialect dialect_settled(struct dialect dialect) {
  if (dialect.separator.size == 0) dialect.separator = token_of_byte(',');
  // That is how PostgreSQL and Spark ask for doubled quotes, which need no escape here.
  if (dialect.escape == dialect.quote) dialect.escape = NO_BYTE;
  if (dialect.quote_escape == dialect.quote || dialect.quote_escape == dialect.escape) {
    dialect.quote_escape = NO_BYTE;
  }
  return dialect;
}

static bool looks_for_separator(const struct dialect *dialect) {
  return dialect->separator.size > 1 || dialect->spare_field_after > 0;
}

bool dialect_looks_ahead(const struct dialect *dialect) {
  return looks_for_separator(dialect) || dialect->comment.size > 1;
}

static bool check_apart(struct token separator, const char *flag, int byte,
                        struct failure *failure) {
  return byte == NO_BYTE || !memchr(separator.bytes, byte, separator.size) ||
         fail(failure, FAILURE_USAGE, "--separator and %s cannot have the same byte", flag);
}

// The look-ahead is one bit, so a byte can have only one thing to look for.
static bool check_look_ahead(const struct dialect *dialect, struct failure *failure) {
  if (dialect->separator.size > 1 && dialect->spare_field_after > 0) {
    return fail(failure, FAILURE_USAGE,
                "the rows have an empty last field that the header lacks, which can be ignored "
                "only with a --separator of one byte; give --skip-lines in place of --header");
  }
  if (looks_for_separator(dialect) && dialect->comment.size > 1 &&
      dialect->separator.bytes[0] == dialect->comment.bytes[0]) {
    return fail(failure, FAILURE_USAGE,
                "--separator and --comment cannot begin with the same byte");
  }
  return true;
}

bool dialect_check(const struct dialect *dialect, struct failure *failure) {
  return check_apart(dialect->separator, "--quote", dialect->quote, failure) &&
         check_apart(dialect->separator, "--escape", dialect->escape, failure) &&
         check_no_line_end("--separator", dialect->separator, failure) &&
         check_no_line_end("--quote", token_of_byte(dialect->quote), failure) &&
         check_no_line_end("--escape", token_of_byte(dialect->escape), failure) &&
         check_no_line_end("--quote-escape", token_of_byte(dialect->quote_escape), failure) &&
         check_no_line_end("--comment", dialect->comment, failure) &&
         check_look_ahead(dialect, failure);
}

// With `ends_line`, the token matches only before a line end or the end of the input.
static bool look_for(struct pattern *pattern, struct token token, bool ends_line,
                     struct failure *failure) {
  struct byte_set sets[TOKEN_MAX_SIZE + 1] = {0};
  for (int i = 0; i < token.size; i++) byte_set_add(&sets[i], token.bytes[i], token.bytes[i]);
  struct pattern_run alone = {.length = token.size, .ends_input = ends_line};
  if (!pattern_add_run(pattern, alone, sets, failure)) return false;
  if (!ends_line) return true;
  byte_set_add(&sets[token.size], '\n', '\n');
  byte_set_add(&sets[token.size], '\r', '\r');
  return pattern_add_run(pattern, (struct pattern_run){.length = token.size + 1}, sets, failure);
}

bool dialect_add_look_ahead(const struct dialect *dialect, struct draft *draft,
                            struct failure *failure) {
  if (!dialect_looks_ahead(dialect)) return true;
  draft_add_plane(draft, (struct plane){.kind = PLANE_PATTERN});
  struct pattern *pattern = &draft->pattern;
  bool spare = dialect->spare_field_after > 0;
  struct token spaced = {2, {dialect->separator.bytes[0], ' '}};
  return (dialect->comment.size <= 1 || look_for(pattern, dialect->comment, false, failure)) &&
         (!looks_for_separator(dialect) || look_for(pattern, dialect->separator, spare, failure)) &&
         (!spare || !dialect->skip_spaces || look_for(pattern, spaced, true, failure));
}
