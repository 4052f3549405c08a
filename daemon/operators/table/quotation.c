#include "daemon/operators/table/quotation.h"

#include <stdio.h>

static bool character_is_control(struct slice character) {
  const uint8_t *at = character.at;
  return at[0] < ' ' || at[0] == 0x7f || (at[0] == 0xc2 && at[1] < 0xa0);
}

struct quotation quotation_of_slice(struct slice text) {
  struct quotation quotation = {"'"};
  char *to = quotation.text + 1;
  const char *last = quotation.text + sizeof quotation.text - sizeof "\\xff...'";
  while (!slice_is_empty(text) && to <= last) {
    struct slice character = text;
    bool is_whole = slice_take_character(&text);
    character.end = text.at;
    if (is_whole && !character_is_control(character)) {
      to = mempcpy(to, character.at, slice_size(character));
    } else {
      to += sprintf(to, "\\x%02x", *character.at);
      text.at = character.at + 1;
    }
  }
  stpcpy(stpcpy(to, slice_is_empty(text) ? "" : "..."), "'");
  return quotation;
}
