// Samples of the formats and the built-in machines.
#include "tests/unit/engine/sample.h"

#include <stdio.h>
#include <string.h>

#include "tests/support/test.h"

static struct text text_of(const char *string) {
  return (struct text){(const uint8_t *)string, strlen(string)};
}

static const char *shown(struct text text) {
  return text.data ? (const char *)text.data : "-";
}

static enum json_layout layout_for(const char *name) {
  if (!name || !strstr(name, "json")) return JSON_NONE;
  if (strstr(name, "jsonl")) return JSON_LINES;
  return strcmp(name, "json") == 0 ? JSON_VALUES : JSON_ARRAY;
}

static void describe(struct sample *sample, const struct recipe *recipe) {
  const char *name = recipe->format ? recipe->format : recipe->builtin;
  const struct dialect *dialect = &recipe->dialect;
  size_t used = strlen(sample->recipe);
  snprintf(sample->recipe + used, sizeof sample->recipe - used,
           "%s shape %d strip %d one-line %d empty %d delimiter-size %zu overlapping %d lines %u "
           "starts %s "
           "ends %s dialect '%.8s' '%.8s' %d/%d/%d quoting %d spaces %d spare %u",
           name ? name : "machine", recipe->shape, recipe->strip, recipe->one_line, recipe->empty,
           recipe->delimiter.size, recipe->overlapping, recipe->lines_per_record,
           shown(recipe->starts_with), shown(recipe->ends_with), dialect->separator.bytes,
           dialect->comment.bytes, dialect->quote, dialect->escape, dialect->quote_escape,
           dialect->quoting, dialect->skip_spaces, dialect->spare_field_after);
  sample->json = layout_for(name);
  sample->free_program = program_free;
}

void sample_compile(struct sample *sample, const struct recipe *recipe) {
  struct failure failure = {0};
  describe(sample, recipe);
  sample->program = program_compile(recipe, &failure);
  if (!sample->program) ck_abort_msg("%s: %s", sample->recipe, failure.message);
}

void sample_add_word(struct sample *sample, const void *bytes, size_t size) {
  if (size == 0 || sample->word_count == SAMPLE_MAX_WORDS) return;
  struct word *word = &sample->words[sample->word_count++];
  word->size = (uint32_t)size;
  memcpy(word->bytes, bytes, size);
}

static void add_text_words(struct sample *sample) {
  static const char *const words[] = {"\n",        "\n",       "\r\n",       "\r",
                                      ",",         ",",        ";",          "\t",
                                      " ",         "\"",       "\"\"",       "'",
                                      "\\",        "\\\"",     "#",          "\n#",
                                      ",\"a,b\",", "\"a\nb\"", "{\"k\":1}",  "[1, 2]",
                                      "{",         "}",        "[",          "]",
                                      "\n2026-12", "\n202",    "\n>",        "\n$$$$\n",
                                      "\n$$$",     "\nFrom ",  "\xc3\xa9",   "\xf0\x9f\x98\x80",
                                      "\xe2\x82",  ":",        "::",         "\n##",
                                      ",\n",       ",\\N,",    ",\"a\nb\" ,"};
  for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
    sample_add_word(sample, words[i], strlen(words[i]));
  }
  sample->first_filler = 'a';
  sample->last_filler = 'z';
}

// Half are the default, as most files are.
static struct dialect random_dialect(struct random *random) {
  static const struct token separators[] = {{1, ","}, {1, ","}, {1, ";"}, {2, "::"}, {2, ", "}};
  static const struct token comments[] = {{0}, {0}, {0}, {1, "#"}, {2, "##"}};
  struct dialect dialect = DIALECT_DEFAULT;
  if (random_one_in(random, 2)) return dialect;
  dialect.separator = RANDOM_PICK(random, separators);
  dialect.comment = RANDOM_PICK(random, comments);
  dialect.quoting = (enum quoting)random_below(random, 3);
  dialect.skip_spaces = random_one_in(random, 4);
  if (random_one_in(random, 8)) dialect.quote = NO_BYTE;
  if (random_one_in(random, 3)) dialect.escape = '\\';
  if (random_one_in(random, 4)) dialect.quote_escape = '\\';
  if (dialect.separator.size == 1 && random_one_in(random, 3)) dialect.spare_field_after = 2;
  return dialect;
}

static void choose_line_groups(struct recipe *recipe, struct random *random) {
  static const char *const patterns[] = {
      "\\d{4}-\\d{2}", ">", "\\$\\$\\$\\$", "From |>|#", "\\S", ".{250}", "[a-m]\\w{2}|[^a-z]{3}"};
  static const uint32_t group_sizes[] = {1, 2, 4, 7, 84, 300, 100000};
  uint64_t kind = random_below(random, 4);
  if (kind == 1) recipe->lines_per_record = RANDOM_PICK(random, group_sizes);
  if (recipe->lines_per_record > 84)
    recipe->dialect.comment = token_of_byte(NO_BYTE);  // the limit with comments
  if (kind == 2) recipe->starts_with = text_of(RANDOM_PICK(random, patterns));
  if (kind == 3) recipe->ends_with = text_of(RANDOM_PICK(random, patterns));
}

struct recipe split_recipe(const char *format, struct random *random, uint32_t turn) {
  struct recipe recipe = {.format = format, .shape = (enum shape)(SHAPE_STARTS + turn % 3)};
  recipe.strip = recipe.shape != SHAPE_STARTS && random_one_in(random, 2);
  recipe.empty = (enum empty_records)random_below(random, 3);
  recipe.dialect = random_dialect(random);
  return recipe;
}

static uint32_t entry_count(const struct entry *(*entry_at)(size_t)) {
  uint32_t count = 1;
  while (entry_at(count)) count++;
  return count;
}

static struct recipe format_recipe(struct random *random, uint32_t round) {
  uint32_t count = entry_count(format_at);
  const struct entry *format = format_at(round % count);
  struct recipe recipe = split_recipe(format->name, random, round / count);
  if (format->traits & TRAIT_DELIMITER) {
    recipe.delimiter = text_of(random_one_in(random, 2) ? "\n" : "\r\n");
  }
  if (format->traits & TRAIT_LINE_GROUPS) choose_line_groups(&recipe, random);
  return recipe;
}

void sample_format(struct sample *sample, struct random *random, uint32_t round) {
  struct recipe recipe = format_recipe(random, round);
  add_text_words(sample);
  sample_compile(sample, &recipe);
}

void sample_builtin(struct sample *sample, struct random *random, uint32_t round) {
  uint32_t count = entry_count(builtin_at);
  struct recipe recipe = {.builtin = builtin_at(round % count)->name,
                          .shape = (enum shape)(SHAPE_BYTES + round / count % 3),
                          .dialect = random_dialect(random)};
  add_text_words(sample);
  sample_compile(sample, &recipe);
}

void sample_compile_check(struct sample *sample, const struct recipe *split, uint32_t index,
                          uint32_t fields) {
  struct failure failure = {0};
  snprintf(sample->recipe, sizeof sample->recipe, "check %u, %u fields, of ", index, fields);
  describe(sample, split);
  sample->program = check_compile(split, index, fields, &failure);
  if (!sample->program) ck_abort_msg("%s: %s", sample->recipe, failure.message);
}

static void compile_check(struct sample *sample, struct random *random,
                          const struct recipe *split) {
  uint32_t index = (uint32_t)random_below(random, checks_needed(split));
  sample_compile_check(sample, split, index, (uint32_t)random_between(random, 1, 4));
}

void sample_check(struct sample *sample, struct random *random, uint32_t round) {
  struct recipe split = format_recipe(random, round);
  add_text_words(sample);
  compile_check(sample, random, &split);
}

void sample_json(struct sample *sample, struct random *random, uint32_t round) {
  static const char *const formats[] = {"json", "json-array", "jsonl"};
  static const char *const builtins[] = {"json-tokens", "jsonl-tokens"};
  uint32_t kind = round % 7;
  uint32_t turn = round / 7;
  add_text_words(sample);
  if (kind < 2) {
    struct recipe recipe = split_recipe(formats[kind], random, turn);
    recipe.one_line = recipe.shape == SHAPE_RECORDS && random_one_in(random, 2);
    if (recipe.one_line && random_one_in(random, 3)) recipe.format = "jsonl";
    sample_compile(sample, &recipe);
  } else if (kind < 4) {
    sample_compile(sample, &(struct recipe){.builtin = builtins[kind - 2],
                                            .shape = (enum shape)(SHAPE_BYTES + turn % 3)});
  } else {
    struct recipe split = split_recipe(formats[kind - 4], random, turn);
    compile_check(sample, random, &split);
  }
}

void sample_line_groups(struct sample *sample, struct random *random, uint32_t round) {
  struct recipe recipe = split_recipe("lines", random, round);
  recipe.lines_per_record =
      (uint32_t)(2 + random_size(random, recipe.dialect.comment.size ? 20 : 200));
  add_text_words(sample);
  sample_compile(sample, &recipe);
}

// The delimiter, and near misses of it.
void sample_add_delimiter_words(struct sample *sample, struct random *random,
                                struct text delimiter) {
  for (int i = 0; i < 3; i++) {
    size_t cut = random_below(random, delimiter.size);
    sample_add_word(sample, delimiter.data, delimiter.size);
    sample_add_word(sample, delimiter.data, cut);
    sample_add_word(sample, delimiter.data + cut, delimiter.size - cut);
    sample_add_word(sample, delimiter.data, delimiter.size);
    sample->words[sample->word_count - 1].bytes[cut] ^= 1U << random_below(random, 8);
  }
}

void sample_delimiter(struct sample *sample, struct random *random, uint32_t round) {
  static const uint8_t sizes[] = {1, 1, 1, 2, 2, 3, 4, 5, 7, 8, 16, 17, 33, 63, 64, 65, 128, 255};
  // Delimiters of one or two letters overlap themselves.
  static const uint32_t alphabets[] = {1, 2, 2, 256, 256, 256};
  uint8_t delimiter[PROGRAM_MAX_DELIMITER];
  size_t size =
      random_one_in(random, 6) ? random_between(random, 1, 255) : RANDOM_PICK(random, sizes);
  uint32_t alphabet = RANDOM_PICK(random, alphabets);
  uint8_t letter = random_one_in(random, 3) ? 0 : 'a';
  for (size_t i = 0; i < size; i++)
    delimiter[i] = (uint8_t)(letter + random_below(random, alphabet));
  if (random_one_in(random, 4)) delimiter[size - 1] = 'z';

  struct recipe recipe = split_recipe("delimited", random, round);
  recipe.delimiter = (struct text){delimiter, size};
  recipe.overlapping = random_one_in(random, 4);
  sample->first_filler = letter;
  sample->last_filler = (uint8_t)(letter + (random_one_in(random, 2) ? 2 : 150));
  sample_add_delimiter_words(sample, random, recipe.delimiter);
  sample_compile(sample, &recipe);
}
