// Fuzzes machine files. An input is a byte for the result's shape, some text to run on, and the
// file.
#include <string.h>

#include "tests/fuzz/recipe.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct draw draw = {data, size};
  struct recipe recipe = {.shape = draw_byte(&draw) % (SHAPE_BYTES_AND_INDEXES + 1)};
  struct draw input = draw_bytes(&draw);
  recipe.machine = (struct text){draw.data, draw.size};
  if (!recipe_try(&recipe, input)) return 0;

  // What can be run can be shown, and what is shown is a machine file again.
  struct failure failure;
  char *drawing = machine_render(&recipe, RENDER_DOT, &failure);
  char *rules = machine_render(&recipe, RENDER_RULES, &failure);
  REQUIRE(drawing && rules);
  recipe.machine = (struct text){(const uint8_t *)rules, strlen(rules)};
  REQUIRE(recipe_try(&recipe, input));
  free(drawing);
  free(rules);
  return 0;
}
