// Users' text as a message shows it: in quotes, short, and with nothing in it that a terminal
// obeys.
#pragma once

#include <string.h>

#include "kernels/columns/slice.h"

struct quotation {
  char text[56];
};

struct quotation quotation_of_slice(struct slice text);

static inline struct quotation quotation_of(const char *text) {
  const uint8_t *at = (const uint8_t *)text;
  return quotation_of_slice((struct slice){at, at + strnlen(text, sizeof(struct quotation))});
}
