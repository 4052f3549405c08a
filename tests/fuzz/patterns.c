// Fuzzes patterns and delimiters. An input is a byte of options, some text to run on, and the rest.
#include "tests/fuzz/recipe.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct draw draw = {data, size};
  uint8_t options = draw_byte(&draw);
  struct draw input = draw_bytes(&draw);
  struct recipe recipe = {
      .format = "lines",
      .shape = options % (SHAPE_RECORDS + 1),
      .strip = options & 4,
      .empty = options & 8 ? EMPTY_SKIP : EMPTY_DEFAULT,
      .overlapping = options & 16,
      .dialect = {.comment = token_of_byte(options & 32 ? '#' : NO_BYTE)},
  };
  struct text rest = {draw.data, draw.size};
  if (options < 64) {
    recipe.format = "delimited";
    recipe.delimiter = rest;
  } else if (options < 160) {
    recipe.starts_with = rest;
  } else {
    recipe.ends_with = rest;
  }
  recipe_try(&recipe, input);
  return 0;
}
