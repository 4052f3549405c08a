// Parses the command line, a flag at a time.
#include <stdlib.h>
#include <string.h>

#include "client/cli/command.h"
#include "client/cli/values.h"
#include "proto/quantity.h"

enum flag_kind {
  FLAG_SWITCH,
  FLAG_TEXT,
  FLAG_PATTERN,
  FLAG_BYTES,
  FLAG_QUOTE,
  FLAG_NUMBER,
  FLAG_COUNT,
  FLAG_SMALL_COUNT,
  FLAG_SIZE,
  FLAG_DURATION,
  FLAG_RANGE,
  FLAG_VIRTUAL_RANGE,
  FLAG_ENGINE,
  FLAG_EMPTY,
  FLAG_WIDTH,
  FLAG_COMPRESSION,
  FLAG_INVALID,
  FLAG_QUOTING,
  // Each use of these adds to a list.
  FLAG_LIST_TEXT,
  FLAG_LIST_ROW,
  FLAG_LIST_PAIR,
};

static const char *const EXPECTED[] = {
    [FLAG_BYTES] = "bytes, with the escapes \\n \\r \\t \\0 \\\\ \\\" \\] \\- \\xHH",
    [FLAG_QUOTE] = "a byte, or none",
    [FLAG_NUMBER] = "a number",
    [FLAG_COUNT] = "a number above 0",
    [FLAG_SMALL_COUNT] = "a number from 1 to 4294967295",
    [FLAG_SIZE] = "a size above 0, such as 4096 or 64M",
    [FLAG_DURATION] = "a time above 0, such as 500ms, 30s or 5m",
    [FLAG_RANGE] = "OFFSET:SIZE or OFFSET:",
    [FLAG_VIRTUAL_RANGE] = "BEGIN:END or BEGIN:",
    [FLAG_ENGINE] = "auto, cpu or cuda",
    [FLAG_EMPTY] = "keep or skip",
    [FLAG_WIDTH] = "32 or 64",
    [FLAG_COMPRESSION] = "auto or none",
    [FLAG_INVALID] = "fail or skip, or for a table null",
    [FLAG_QUOTING] = "strict, line or loose",
};

struct flag {
  const char *name;
  size_t member;  // its offset in struct command
  enum flag_kind kind;
  unsigned verbs;
};

enum {
  SPLITS = VERB_SPLIT | VERB_CHECK | VERB_SHARD,
  PARTS = VERB_SPLIT | VERB_SHARD,
  RESULTS = VERB_SPLIT | VERB_TRANSDUCE,
  RECORDS = SPLITS | VERB_TABLE,
  POSITIONS = SPLITS | VERB_TRANSDUCE,
  JOBS = RECORDS | VERB_TRANSDUCE,
  PROGRAMS = JOBS | VERB_MACHINE,
  ALL = PROGRAMS | VERB_STATUS,
};

#define MEMBER(name) offsetof(struct command, name)

static const struct flag FLAGS[] = {
    {"--format", MEMBER(options.format), FLAG_TEXT, RECORDS},
    {"--machine", MEMBER(machine), FLAG_TEXT, POSITIONS},
    {"--delimiter", MEMBER(options.delimiter), FLAG_BYTES, SPLITS},
    {"--overlapping", MEMBER(options.overlapping), FLAG_SWITCH, SPLITS},
    {"--empty", MEMBER(options.empty), FLAG_EMPTY, PROGRAMS},
    {"--lines-per-record", MEMBER(options.lines_per_record), FLAG_SMALL_COUNT, SPLITS},
    {"--starts-with", MEMBER(options.starts_with), FLAG_PATTERN, SPLITS},
    {"--ends-with", MEMBER(options.ends_with), FLAG_PATTERN, SPLITS},
    {"--path", MEMBER(options.path), FLAG_TEXT, RECORDS},
    {"--comment", MEMBER(options.comment), FLAG_BYTES, PROGRAMS},
    {"--separator", MEMBER(options.separator), FLAG_BYTES, PROGRAMS},
    {"--quote", MEMBER(options.quote), FLAG_QUOTE, PROGRAMS},
    {"--escape", MEMBER(options.escape), FLAG_BYTES, PROGRAMS},
    {"--quote-escape", MEMBER(options.quote_escape), FLAG_BYTES, PROGRAMS},
    {"--quoting", MEMBER(options.quoting), FLAG_QUOTING, PROGRAMS},
    {"--skip-spaces", MEMBER(options.skip_spaces), FLAG_SWITCH, PROGRAMS},
    {"--skip-lines", MEMBER(options.skip_lines), FLAG_NUMBER, JOBS},
    {"--header", MEMBER(options.header), FLAG_SWITCH, JOBS},
    {"--fields", MEMBER(options.fields), FLAG_SMALL_COUNT, JOBS},
    {"--max-record-size", MEMBER(options.max_record_size), FLAG_SIZE, JOBS},

    {"--spans", MEMBER(spans), FLAG_SWITCH, VERB_SPLIT},
    {"--count", MEMBER(count), FLAG_SWITCH, RESULTS},
    {"--records", MEMBER(records), FLAG_SWITCH, VERB_SPLIT},
    {"--indexes", MEMBER(indexes), FLAG_SWITCH, VERB_TRANSDUCE},
    {"--part-size", MEMBER(options.part_size), FLAG_SIZE, PARTS},
    {"--parts", MEMBER(options.parts), FLAG_COUNT, PARTS},
    {"--part-records", MEMBER(shard.part_records), FLAG_COUNT, VERB_SHARD},
    {"--overwrite", MEMBER(shard.overwrite), FLAG_SWITCH, VERB_SHARD},
    {"--strip", MEMBER(options.strip), FLAG_SWITCH, VERB_SPLIT},
    {"--one-line", MEMBER(options.one_line), FLAG_SWITCH, PARTS},
    {"--offset-width", MEMBER(options.offset_width), FLAG_WIDTH, POSITIONS},
    {"--binary", MEMBER(binary), FLAG_SWITCH, RESULTS},
    {"-z", MEMBER(nul), FLAG_SWITCH, VERB_SPLIT},

    {"--schema", MEMBER(schema), FLAG_SWITCH, VERB_TABLE},
    {"--columns", MEMBER(columns), FLAG_LIST_ROW, VERB_TABLE},
    {"--names", MEMBER(names), FLAG_LIST_ROW, VERB_TABLE},
    {"--no-header", MEMBER(no_header), FLAG_SWITCH, VERB_TABLE | VERB_SHARD},
    {"--type", MEMBER(types), FLAG_LIST_PAIR, VERB_TABLE},
    {"--null", MEMBER(nulls), FLAG_LIST_TEXT, VERB_TABLE},
    {"--decimal", MEMBER(table.decimal), FLAG_TEXT, VERB_TABLE},
    {"--thousands", MEMBER(table.thousands), FLAG_SWITCH, VERB_TABLE},
    {"--date-order", MEMBER(table.date_order), FLAG_TEXT, VERB_TABLE},
    {"--date-format", MEMBER(table.date_format), FLAG_TEXT, VERB_TABLE},
    {"--source-column", MEMBER(table.source_column), FLAG_TEXT, VERB_TABLE},
    {"--pad", MEMBER(table.pad), FLAG_SWITCH, VERB_TABLE},

    {"--invalid", MEMBER(options.invalid), FLAG_INVALID, PARTS | VERB_TABLE},
    {"--rejects", MEMBER(rejects), FLAG_TEXT, RECORDS},
    {"--explain", MEMBER(options.explain), FLAG_SWITCH, RECORDS},
    {"--no-explain", MEMBER(no_explain), FLAG_SWITCH, VERB_CHECK},

    {"--range", MEMBER(range), FLAG_RANGE, RECORDS},
    {"--virtual-range", MEMBER(virtual_range), FLAG_VIRTUAL_RANGE, JOBS},
    {"--compression", MEMBER(options.compression), FLAG_COMPRESSION, JOBS},
    {"--encoding", MEMBER(options.encoding), FLAG_TEXT, JOBS},

    {"--engine", MEMBER(options.engine), FLAG_ENGINE, JOBS},
    {"--chunk-size", MEMBER(options.chunk_size), FLAG_SIZE, JOBS},
    {"--deadline", MEMBER(options.deadline_ms), FLAG_DURATION, JOBS},
    {"--stats", MEMBER(stats), FLAG_SWITCH, JOBS},
    {"--json", MEMBER(json), FLAG_SWITCH, VERB_STATUS},
    {"--prometheus", MEMBER(prometheus), FLAG_SWITCH, VERB_STATUS},
    {"--socket", MEMBER(socket), FLAG_TEXT, ALL},
    {"--output", MEMBER(output), FLAG_TEXT, ALL},
    {"-o", MEMBER(output), FLAG_TEXT, ALL},
    {"--help", MEMBER(help), FLAG_SWITCH, ALL},
    {"-h", MEMBER(help), FLAG_SWITCH, ALL},
    {"--version", MEMBER(version), FLAG_SWITCH, ALL},
};

enum { FLAG_TOTAL = sizeof FLAGS / sizeof *FLAGS };

// In the order of their bits.
static const char *const VERBS[] = {"split", "transduce", "machine", "status",
                                    "check", "table",     "shard",   NULL};

// The index of `word`, or -1.
static int word_find(const char *word, const char *const *words) {
  for (int i = 0; words[i]; i++) {
    if (strcmp(word, words[i]) == 0) return i;
  }
  return -1;
}

static bool flag_set_choice(enum flag_kind kind, void *member, const char *value) {
  int choice;
  if (kind == FLAG_ENGINE) {
    choice = word_find(value, (const char *[]){"auto", "cpu", "cuda", NULL});
    *(enum cleave_engine *)member = (enum cleave_engine)choice;
  } else if (kind == FLAG_EMPTY) {
    choice = word_find(value, (const char *[]){"keep", "skip", NULL});
    *(enum cleave_empty *)member = choice == 0 ? CLEAVE_EMPTY_KEEP : CLEAVE_EMPTY_SKIP;
  } else if (kind == FLAG_INVALID) {
    choice = word_find(value, (const char *[]){"fail", "skip", "null", NULL});
    *(enum cleave_invalid *)member = (enum cleave_invalid)(CLEAVE_INVALID_FAIL + choice);
  } else if (kind == FLAG_QUOTING) {
    choice = word_find(value, (const char *[]){"strict", "line", "loose", NULL});
    *(enum cleave_quoting *)member = (enum cleave_quoting)(CLEAVE_QUOTING_STRICT + choice);
  } else if (kind == FLAG_WIDTH) {
    choice = word_find(value, (const char *[]){"32", "64", NULL});
    *(uint32_t *)member = choice == 0 ? 32 : 64;
  } else {
    choice = word_find(value, (const char *[]){"auto", "none", NULL});
    *(enum cleave_compression *)member = (enum cleave_compression)choice;
  }
  return choice >= 0;
}

// A count or a size of 0 is refused here, because to the library it means "not given".
static bool flag_set(struct command *command, const struct flag *flag, char *value) {
  void *member = (char *)command + flag->member;
  uint64_t number;
  switch (flag->kind) {
    case FLAG_TEXT:
      *(const char **)member = value;
      return true;
    case FLAG_PATTERN:
      *(struct cleave_bytes *)member = (struct cleave_bytes){value, strlen(value)};
      return true;
    case FLAG_BYTES:
      return bytes_parse(value, member);
    case FLAG_QUOTE:
      if (strcmp(value, "none") != 0) return *value && bytes_parse(value, member);
      *(struct cleave_bytes *)member = CLEAVE_LITERAL("");
      return true;
    case FLAG_NUMBER:
      return number_parse(value, member);
    case FLAG_COUNT:
      return number_parse(value, member) && *(uint64_t *)member > 0;
    case FLAG_SMALL_COUNT:
      if (!number_parse(value, &number)) return false;
      *(uint32_t *)member = (uint32_t)number;
      return number > 0 && number <= UINT32_MAX;
    case FLAG_SIZE:
      return size_parse(value, member) && *(uint64_t *)member > 0;
    case FLAG_DURATION:
      return duration_parse(value, member) && *(uint64_t *)member > 0;
    case FLAG_RANGE:
      command->options.range = member;
      return pair_parse(value, &command->range.offset, &command->range.size);
    case FLAG_VIRTUAL_RANGE:
      command->options.virtual_range = member;
      return pair_parse(value, &command->virtual_range.begin, &command->virtual_range.end);
    default:
      return flag_set_choice(flag->kind, member, value);
  }
}

static bool flag_add_to_list(struct command *command, const struct flag *flag, char *value,
                             struct cleave_error *error) {
  struct text_list *list = (void *)((char *)command + flag->member);
  if (flag->kind == FLAG_LIST_ROW) return text_list_add_row(list, flag->name, value, error);
  if (flag->kind == FLAG_LIST_PAIR) return text_list_add_pair(list, flag->name, value, error);
  return text_list_add(list, value, error);
}

struct parser {
  struct command *command;
  char **next, **end;
  bool given[FLAG_TOTAL];
};

// The command's name may still be to come.
static bool parser_refuse_flag(const struct parser *parser, const char *flag,
                               struct cleave_error *error) {
  int verb = __builtin_ffs((int)parser->command->verb) - 1;
  for (char **at = parser->next; verb < 0 && at < parser->end; at++) verb = word_find(*at, VERBS);
  return error_set(error, CLEAVE_ERROR_USAGE, "unknown flag %s: see cleave %s%s--help", flag,
                   verb < 0 ? "" : VERBS[verb], verb < 0 ? "" : " ");
}

// Takes `--name`, `--name=value` or `--name value`.
static bool parser_take_flag(struct parser *parser, char *argument, struct cleave_error *error) {
  char *value = strchr(argument, '=');
  if (value) *value++ = '\0';
  const struct flag *flag = FLAGS;
  while (flag < FLAGS + FLAG_TOTAL && strcmp(flag->name, argument) != 0) flag++;
  if (flag == FLAGS + FLAG_TOTAL) return parser_refuse_flag(parser, argument, error);
  parser->given[flag - FLAGS] = true;

  if (flag->kind == FLAG_SWITCH) {
    *((bool *)parser->command + flag->member) = true;
    return !value || error_set(error, CLEAVE_ERROR_USAGE, "%s takes no value", argument);
  }
  if (!value && parser->next < parser->end) value = *parser->next++;
  if (!value) return error_set(error, CLEAVE_ERROR_USAGE, "%s needs a value", argument);
  if (flag->kind >= FLAG_LIST_TEXT) return flag_add_to_list(parser->command, flag, value, error);
  if (flag_set(parser->command, flag, value)) return true;
  return error_set(error, CLEAVE_ERROR_USAGE, "%s takes %s, not '%s'", argument,
                   EXPECTED[flag->kind], value);
}

static bool command_take_operand(struct command *command, const char *operand,
                                 struct cleave_error *error) {
  if (command->verb != VERB_NONE) return text_list_add(&command->operands, operand, error);
  if (strcmp(operand, "help") == 0) {
    command->help = true;
  } else {
    int index = word_find(operand, VERBS);
    if (index < 0) {
      return error_set(error, CLEAVE_ERROR_USAGE, "unknown command '%s': see cleave --help",
                       operand);
    }
    command->verb = (enum verb)(1 << index);
  }
  return true;
}

static bool parser_check(const struct parser *parser, struct cleave_error *error) {
  struct command *command = parser->command;
  if (command->help || command->version) return true;
  if (command->verb == VERB_NONE) {
    return error_set(error, CLEAVE_ERROR_USAGE, "name a command: see cleave --help");
  }
  const char *verb = VERBS[__builtin_ctz(command->verb)];
  for (size_t i = 0; i < FLAG_TOTAL; i++) {
    if (!parser->given[i] || (FLAGS[i].verbs & command->verb)) continue;
    return error_set(error, CLEAVE_ERROR_USAGE, "%s is not a flag of %s: see cleave %s --help",
                     FLAGS[i].name, verb, verb);
  }
  return command_settle(command, error);
}

bool command_parse(struct command *command, int count, char **arguments,
                   struct cleave_error *error) {
  *command = (struct command){.options.struct_size = sizeof command->options};
  struct parser parser = {.command = command, .next = arguments, .end = arguments + count};
  bool flags_ended = false;
  while (parser.next < parser.end) {
    char *argument = *parser.next++;
    if (flags_ended || argument[0] != '-' || argument[1] == '\0') {
      if (!command_take_operand(command, argument, error)) return false;
    } else if (strcmp(argument, "--") == 0) {
      flags_ended = true;
    } else if (!parser_take_flag(&parser, argument, error)) {
      return false;
    }
  }
  return parser_check(&parser, error);
}

void command_destroy(struct command *command) {
  free(command->operands.texts);
  free(command->columns.texts);
  free(command->names.texts);
  free(command->types.texts);
  free(command->nulls.texts);
}
