#include "daemon/jobs/options.h"

#include <stdlib.h>
#include <string.h>

size_t options_text_size(const struct options *options) {
  size_t size = 0;
#define ADD_SIZE(name) size += options->name.size + 1;
  OPTION_NAMES(ADD_SIZE)
  OPTION_BYTES(ADD_SIZE)
  return size;
}

static uint8_t *text_move(struct text *text, uint8_t *to) {
  if (!text->data) return to;
  text->data = memcpy(to, text->data, text->size);
  to[text->size] = '\0';
  return to + text->size + 1;
}

void *options_copy_texts(struct options *options) {
  uint8_t *block = malloc(options_text_size(options)), *at = block;
  if (!block) return NULL;
#define MOVE(name) at = text_move(&options->name, at);
  OPTION_NAMES(MOVE)
  OPTION_BYTES(MOVE)
  (void)at;
  return block;
}
