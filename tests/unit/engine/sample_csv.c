// Samples for CSV. Random words soon make a strict program fail, and hide the rules that an engine
// takes for rare. So these words are good fields, and each input has just one odd field.
#include <stdio.h>

#include "tests/unit/engine/sample.h"

static void add_field_words(struct sample *sample, const char *separator) {
  static const char *const fields[] = {"",     "a b c",     " ",        "5\" nail",
                                       "\"\"", "\" a, b\"", "\"a\nb\"", "\" \"\" \r\n\""};
  for (size_t i = 0; i < 2 * sizeof fields / sizeof *fields; i++) {
    char word[64];
    int size =
        snprintf(word, sizeof word, "%s%s%s", separator, fields[i / 2], i % 2 ? "\n" : separator);
    sample_add_word(sample, word, (size_t)size);
  }
  sample->first_filler = 'a';
  sample->last_filler = 'z';
}

// A row whose last field is odd.
static void set_odd_row(struct sample *sample, struct random *random, const char *separator,
                        uint32_t fields) {
  static const char *const endings[] = {"x", "    ", " x y", "   x \"y"};
  struct word *word = &sample->rare_word;
  char *row = (char *)word->bytes;
  int size = snprintf(row, sizeof word->bytes, "\n");
  while (--fields > 0) size += snprintf(row + size, sizeof word->bytes - size, "%s", separator);
  size += snprintf(row + size, sizeof word->bytes - size, "\"a%sb\"%s\n",
                   random_one_in(random, 3) ? "" : "\n", RANDOM_PICK(random, endings));
  word->size = (uint32_t)size;
}

void sample_csv(struct sample *sample, struct random *random, uint32_t round) {
  struct recipe recipe = split_recipe("csv", random, round / 4);
  if (recipe.dialect.separator.size == 0) recipe.dialect.separator = token_of_byte(',');
  const char *separator = (const char *)recipe.dialect.separator.bytes;
  uint32_t fields = (uint32_t)random_between(random, 1, 3);
  add_field_words(sample, separator);
  set_odd_row(sample, random, separator, fields);
  if (round % 4 == 3) {
    sample_compile_check(sample, &recipe, 1, fields);
    return;
  }
  if (round % 4 == 2) {
    recipe.format = NULL;
    recipe.builtin = random_one_in(random, 2) ? "csv-fields" : "csv-to-tsv";
    recipe.shape += SHAPE_BYTES;
  }
  sample_compile(sample, &recipe);
}
