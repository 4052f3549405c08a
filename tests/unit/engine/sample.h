// Random programs, each with the words that its inputs should be made of.
#pragma once

#include "kernels/machine/compile.h"
#include "tests/unit/engine/draw.h"

enum { SAMPLE_MAX_WORDS = 48, SAMPLE_RARE_BYTE = 0xFF };

struct word {
  uint32_t size;
  uint8_t bytes[2 * MARGIN];
};

enum json_layout { JSON_NONE, JSON_LINES, JSON_VALUES, JSON_ARRAY };

struct sample {
  struct program *program;
  void (*free_program)(struct program *program);
  char recipe[320];       // how the program was made, for a failure's message
  enum json_layout json;  // if not JSON_NONE, most inputs are JSON and not words
  uint32_t word_count;
  struct word words[SAMPLE_MAX_WORDS];
  struct word rare_word;              // stands once in each input
  uint8_t first_filler, last_filler;  // the bytes between words
};

// Each fills in a zeroed sample. Successive rounds go through every kind and shape that there is.
typedef void sample_maker(struct sample *sample, struct random *random, uint32_t round);
sample_maker sample_format;
sample_maker sample_builtin;
sample_maker sample_check;
sample_maker sample_json;  // the formats, built-in machines and checks for JSON alone
sample_maker sample_csv;   // likewise for CSV, whose inputs are mostly good rows
sample_maker sample_line_groups;
sample_maker sample_delimiter;
sample_maker sample_machine;
sample_maker sample_table;  // not compiled, so any mix of planes, counter steps and flags
sample_maker sample_nested_table;
sample_maker
    sample_prefiltered_table;  // nested, mostly silent and with a restart byte, like a check

struct recipe split_recipe(const char *format, struct random *random, uint32_t turn);
void sample_compile(struct sample *sample, const struct recipe *recipe);
void sample_compile_check(struct sample *sample, const struct recipe *split, uint32_t index,
                          uint32_t fields);
void sample_add_word(struct sample *sample, const void *bytes, size_t size);
void sample_add_delimiter_words(struct sample *sample, struct random *random,
                                struct text delimiter);

// Writes an input, in stretches that differ in density and in the words they use. Half of them
// hold SAMPLE_RARE_BYTE once, which is where random machines fail.
void sample_fill(const struct sample *sample, struct random *random, uint8_t *input, size_t size);
void sample_fill_json(enum json_layout layout, struct random *random, uint8_t *input, size_t size);
