// Each read_ function returns false with the parser at the first byte that no document could have.
#include "tests/unit/machine/json_reference.h"

#include <ctype.h>

enum { NONE = -1 };

struct parser {
  const uint8_t *bytes;
  size_t at, end;
  bool checks_utf8;
  uint32_t fault;  // unless the input has ended
  struct answer *tokens;
};

static int peek(const struct parser *parser) {
  return parser->at < parser->end ? parser->bytes[parser->at] : NONE;
}

static bool take(struct parser *parser, const char *bytes) {
  if (!is_one_of(peek(parser), bytes)) return false;
  parser->at++;
  return true;
}

static bool take_run(struct parser *parser, const char *bytes) {
  size_t start = parser->at;
  while (take(parser, bytes)) continue;
  return parser->at > start;
}

static bool take_token(struct parser *parser, const char *byte, const char *token) {
  take_run(parser, " \t\r\n");
  if (!take(parser, byte)) return false;
  answer_add_text(parser->tokens, token, parser->at - 1);
  return true;
}

// Whether the code points from `low` to `high` hold one that takes `size` bytes.
static bool has_code_point(uint32_t low, uint32_t high, int size) {
  static const uint32_t first[] = {[2] = 0x80, 0x800, 0x10000, 0x110000};
  return high >= first[size] && low < first[size + 1] && !(low >= 0xd800 && high <= 0xdfff);
}

static bool read_character(struct parser *parser) {
  int size = __builtin_clz(~((uint32_t)peek(parser) << 24));
  if (size == 1 || size > 4) return false;
  if (size == 0) parser->at++;
  uint32_t code = 0;
  for (int i = 0; i < size; i++, parser->at++) {
    if (i > 0 && (peek(parser) < 0x80 || peek(parser) > 0xbf)) return false;
    code = code << 6 | (peek(parser) & (i == 0 ? 0x7f >> size : 0x3f));
    int unknown_bits = 6 * (size - 1 - i);
    if (!has_code_point(code << unknown_bits, ((code + 1) << unknown_bits) - 1, size)) return false;
  }
  return true;
}

bool utf8_is_valid(const struct input *input, size_t begin, size_t end) {
  struct parser parser = {.bytes = input->bytes, .at = begin, .end = end};
  while (parser.at < end) {
    if (!read_character(&parser)) return false;
  }
  return true;
}

static bool read_escape(struct parser *parser) {
  if (!take(parser, "u")) return take(parser, "\"\\/bfnrt");
  for (int i = 0; i < 4; i++) {
    if (!take(parser, "0123456789abcdefABCDEF")) return false;
  }
  return true;
}

// From just past the opening quote.
static bool read_string(struct parser *parser, const char *last_token) {
  while (peek(parser) != '"') {
    if (peek(parser) < ' ') return false;
    if (take(parser, "\\")) {
      if (!read_escape(parser)) return false;
    } else if (!parser->checks_utf8) {
      parser->at++;
    } else if (!read_character(parser)) {
      parser->fault = FAULT_UTF8;
      return false;
    }
  }
  return take_token(parser, "\"", last_token);
}

static bool read_number(struct parser *parser) {
  static const char digits[] = "0123456789";
  take(parser, "-");
  if (!take(parser, "0") && !take_run(parser, digits)) return false;
  if (take(parser, ".") && !take_run(parser, digits)) return false;
  if (!take(parser, "eE")) return true;
  take(parser, "+-");
  return take_run(parser, digits);
}

static bool read_word(struct parser *parser, const char *word) {
  for (; *word && peek(parser) == *word; word++) parser->at++;
  return !*word;
}

static bool read_bare(struct parser *parser) {
  int first = peek(parser);
  if (!is_one_of(first, "-tfn") && !isdigit(first)) return false;
  answer_add_text(parser->tokens, "V", parser->at);
  bool whole = first == 't'   ? read_word(parser, "true")
               : first == 'f' ? read_word(parser, "false")
               : first == 'n' ? read_word(parser, "null")
                              : read_number(parser);
  if (whole) answer_add_text(parser->tokens, "v", parser->at);
  return whole;
}

static bool read_key(struct parser *parser) {
  return take_token(parser, "\"", "K") && read_string(parser, "k") && take_token(parser, ":", "");
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool read_value(struct parser *parser, int depth) {
  if (take_token(parser, "\"", "S")) return read_string(parser, "s");
  if (!is_one_of(peek(parser), "[{")) return read_bare(parser);
  if (depth == 1024) {
    parser->fault = FAULT_DEPTH;
    return false;
  }
  bool is_object = peek(parser) == '{';
  const char *closer = is_object ? "}" : "]";
  take_token(parser, "[{", is_object ? "{" : "[");
  if (take_token(parser, closer, closer)) return true;
  do {
    if ((is_object && !read_key(parser)) || !read_value(parser, depth + 1)) return false;
  } while (take_token(parser, ",", ""));
  return take_token(parser, closer, closer);
}

struct verdict json_read(const struct input *input, size_t begin, size_t end, bool checks_utf8,
                         struct answer *tokens) {
  struct parser parser = {input->bytes, begin, end, checks_utf8, FAULT_SYNTAX, tokens};
  if (read_value(&parser, 0)) {
    take_run(&parser, " \t\r\n");
    if (parser.at == end) return (struct verdict){0};
  }
  answer_add_text(tokens, "!", parser.at);
  return (struct verdict){parser.at == end ? FAULT_TRUNCATED : parser.fault, parser.at};
}
