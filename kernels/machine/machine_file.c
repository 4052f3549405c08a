// Parses a machine file. Each line is a rule: state, input, next state, output.
#include "kernels/machine/machine_file.h"

#include <stdlib.h>

#include "kernels/machine/notation.h"

enum { MAX_NAME = 64 };
enum { REJECTS_BYTE, REJECTS_END };

struct state_notes {
  uint32_t named_on;    // the line that first names it
  uint32_t defined_on;  // the line of its first rule, or 0
  struct byte_set covered;
  bool has_end_rule;
};

struct parser {
  struct draft *draft;
  bool may_cut;
  uint32_t line;
  struct cursor cursor;  // in that line
  struct state_notes states[PROGRAM_MAX_STATES];
};

struct input {
  struct byte_set bytes;
  bool is_end;
};

// Skips blanks, and says whether there is more than a comment on the line.
static bool has_more(struct cursor *cursor) {
  while (cursor_peek(cursor) == ' ' || cursor_peek(cursor) == '\t') cursor->at++;
  return cursor_peek(cursor) != CURSOR_END && cursor_peek(cursor) != '#';
}

static bool is_word_byte(int byte) {
  return byte > ' ' && byte != 0x7f && !strchr("\"[#$", byte);
}

static struct text read_word(struct cursor *cursor) {
  has_more(cursor);
  const uint8_t *begin = cursor->at;
  while (is_word_byte(cursor_peek(cursor))) cursor->at++;
  return (struct text){begin, (size_t)(cursor->at - begin)};
}

// `word` is what was read in place of `wanted`.
static bool fail_expecting(struct cursor *cursor, const char *wanted, struct text word) {
  if (word.size == 0 && !has_more(cursor)) {
    return fail(&cursor->error, FAILURE_USAGE, "the rule ends where it needs %s", wanted);
  }
  if (word.size == 0) word.size = 1;
  return fail(&cursor->error, FAILURE_USAGE, "expected %s, but found %s", wanted,
              text_show(word).text);
}

// Numbers the states in the order in which the file names them.
static bool find_state(struct parser *parser, struct text name, uint16_t *state) {
  struct draft *draft = parser->draft;
  struct failure *error = &parser->cursor.error;
  for (*state = 0; *state < draft->state_count; ++*state) {
    if (text_equals(draft->names[*state], name)) return true;
  }
  if (name.size > MAX_NAME) {
    return fail(error, FAILURE_USAGE, "a state's name can have at most %d bytes", MAX_NAME);
  }
  if (draft->state_count == PROGRAM_MAX_STATES) {
    return fail(error, FAILURE_USAGE, "a machine can have at most %d states, and %s is one more",
                PROGRAM_MAX_STATES, text_show(name).text);
  }
  draft->names[draft->state_count++] = name;
  parser->states[*state].named_on = parser->line;
  return true;
}

static bool read_state(struct parser *parser, uint16_t *state) {
  struct text name = read_word(&parser->cursor);
  if (name.size == 0 || text_equals(name, text_of("fail"))) {
    return fail_expecting(&parser->cursor, "a state's name", name);
  }
  return find_state(parser, name, state);
}

static bool fail_for_long_output(struct cursor *cursor) {
  return fail(&cursor->error, FAILURE_USAGE, "a rule can write at most %d bytes", RULE_MAX_OUTPUT);
}

// Reads the rest of a string whose first quote has been taken. It keeps the bytes that fit in a
// rule's output behind the `*size` that are there, and counts them all.
static bool read_string(struct cursor *cursor, uint8_t *bytes, size_t *size) {
  for (; !cursor_take(cursor, '"'); ++*size) {
    if (cursor_peek(cursor) == CURSOR_END) {
      return fail(&cursor->error, FAILURE_USAGE, "a string lacks its closing quote");
    }
    uint8_t byte = 0;
    if (!cursor_read_byte(cursor, &byte)) return false;
    if (*size < RULE_MAX_OUTPUT) bytes[*size] = byte;
  }
  return true;
}

static bool read_input(struct cursor *cursor, struct input *input) {
  has_more(cursor);
  if (cursor_take(cursor, '[')) return cursor_read_class(cursor, &input->bytes);
  if (cursor_take(cursor, '"')) {
    uint8_t bytes[RULE_MAX_OUTPUT] = {0};
    size_t size = 0;
    if (!read_string(cursor, bytes, &size)) return false;
    if (size != 1) {
      return fail(&cursor->error, FAILURE_USAGE, "a quoted input is one byte, but this one has %zu",
                  size);
    }
    byte_set_add(&input->bytes, bytes[0], bytes[0]);
    return true;
  }
  struct text word = read_word(cursor);
  if (text_equals(word, text_of("any"))) {
    memset(&input->bytes, 0xff, sizeof input->bytes);
    return true;
  }
  input->is_end = text_equals(word, text_of("end"));
  return input->is_end || fail_expecting(cursor, "an input (\"x\", [class], any or end)", word);
}

static bool read_next(struct parser *parser, const struct input *input, struct step *step) {
  struct text name = read_word(&parser->cursor);
  if (name.size == 0) return fail_expecting(&parser->cursor, "the next state or fail", name);
  if (!text_equals(name, text_of("fail"))) return find_state(parser, name, &step->next);
  step->events = EVENT_FAIL;
  step->reason = input->is_end ? REJECTS_END : REJECTS_BYTE;
  return true;
}

static bool read_output_piece(struct parser *parser, const struct input *input, struct step *step) {
  struct cursor *cursor = &parser->cursor;
  if (cursor_take(cursor, '"')) {
    size_t size = step->size;
    if (!read_string(cursor, step->text, &size)) return false;
    if (size > RULE_MAX_OUTPUT) return fail_for_long_output(cursor);
    step->size = (uint8_t)size;
    return true;
  }
  if (cursor_take(cursor, '$')) {
    if (input->is_end) return fail(&cursor->error, FAILURE_USAGE, "an end rule has no byte for $");
    if (step->size == RULE_MAX_OUTPUT) return fail_for_long_output(cursor);
    step_copy(step);
    return true;
  }
  struct text word = read_word(cursor);
  if (!text_equals(word, text_of("cut"))) {
    return fail_expecting(cursor, "an output (\"text\", $ or cut)", word);
  }
  if (!parser->may_cut) return fail(&cursor->error, FAILURE_USAGE, "cut is for splits alone");
  step->events |= EVENT_CUT;
  return true;
}

// The first rule that fits wins, so a rule gets only the inputs that are still free.
static void add_rule(struct parser *parser, uint16_t state, const struct input *input,
                     struct step step) {
  struct state_notes *notes = &parser->states[state];
  if (notes->defined_on == 0) notes->defined_on = parser->line;
  if (input->is_end && !notes->has_end_rule) {
    notes->has_end_rule = true;
    step.next = 0;
    *draft_step(parser->draft, state, 0, END_OF_INPUT) = step;
  }
  for (int word = 0; word < 8; word++) {
    uint32_t fresh = input->bytes.words[word] & ~notes->covered.words[word];
    notes->covered.words[word] |= fresh;
    for (; fresh; fresh &= fresh - 1) {
      *draft_step(parser->draft, state, 0, word * 32 + __builtin_ctz(fresh)) = step;
    }
  }
}

static bool read_rule(struct parser *parser) {
  uint16_t state = 0;
  struct input input = {0};
  struct step step = {0};
  if (!read_state(parser, &state) || !read_input(&parser->cursor, &input) ||
      !read_next(parser, &input, &step)) {
    return false;
  }
  while (has_more(&parser->cursor)) {
    if (!read_output_piece(parser, &input, &step)) return false;
  }
  add_rule(parser, state, &input, step);
  return true;
}

static bool read_lines(struct parser *parser, struct cursor *file) {
  while (file->at < file->end) {
    parser->line++;
    parser->cursor.at = file->at;
    while (file->at < file->end && *file->at != '\n' && *file->at != '\r') file->at++;
    parser->cursor.end = file->at;
    cursor_take(file, '\r');
    cursor_take(file, '\n');
    if (has_more(&parser->cursor) && !read_rule(parser)) return false;
  }
  return true;
}

static bool check_states(struct parser *parser) {
  const struct draft *draft = parser->draft;
  for (uint32_t state = 0; state < draft->state_count; state++) {
    if (parser->states[state].defined_on != 0) continue;
    parser->line = parser->states[state].named_on;
    return fail(&parser->cursor.error, FAILURE_USAGE, "unknown state %s",
                text_show(draft->names[state]).text);
  }
  for (uint32_t state = 0; state < draft->state_count; state++) {
    for (int byte = 0; byte < 256; byte++) {
      if (byte_set_has(&parser->states[state].covered, (uint8_t)byte)) continue;
      parser->line = parser->states[state].defined_on;
      return fail(&parser->cursor.error, FAILURE_USAGE,
                  "state %s has no rule for the byte \"%s\"; end its rules with one for any",
                  text_show(draft->names[state]).text, byte_show((uint8_t)byte, "\"").text);
    }
  }
  return true;
}

static bool text_begins(struct text text, const char *prefix) {
  return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

bool machine_file_parse(struct draft *draft, struct text file, bool may_cut,
                        struct failure *failure) {
  if (text_begins(file, "\xff\xfe") || text_begins(file, "\xfe\xff")) {
    return fail(failure, FAILURE_USAGE, "the machine file is in UTF-16; save it as UTF-8");
  }
  struct cursor lines = {.at = file.data, .end = file.data + file.size};
  if (text_begins(file, "\xef\xbb\xbf")) lines.at += 3;

  draft->steps = calloc(PROGRAM_MAX_STATES * draft_width(draft), sizeof *draft->steps);
  if (!draft->steps) return fail_for_memory(failure);
  draft->reasons[REJECTS_BYTE] = (struct reason){.text = "the machine rejects the input"};
  draft->reasons[REJECTS_END] = (struct reason){.text = "the machine rejects the end of the input"};

  struct parser parser = {.draft = draft, .may_cut = may_cut};
  if (!read_lines(&parser, &lines) || !check_states(&parser)) {
    return fail(failure, FAILURE_USAGE, "machine file, line %u: %s", parser.line,
                parser.cursor.error.message);
  }
  return draft->state_count > 0 || fail(failure, FAILURE_USAGE, "the machine file has no rules");
}
