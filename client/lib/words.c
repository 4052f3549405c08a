#include "client/lib/words.h"

#include <string.h>

static const char SPACES[] = " \t\r\n";

// Takes the quotes off the word at `text` and ends it. Returns what follows it, or NULL.
static char *word_take(char *text) {
  char *to = text, quote = '\0';
  for (; *text && (quote || !strchr(SPACES, *text)); text++) {
    if (*text == quote) {
      quote = '\0';
    } else if (!quote && (*text == '"' || *text == '\'')) {
      quote = *text;
    } else {
      *to++ = *text;
    }
  }
  if (*text) text++;
  *to = '\0';
  return quote ? NULL : text;
}

bool words_split(char *text, char **words) {
  while (text && text[strspn(text, SPACES)]) {
    text += strspn(text, SPACES);
    *words++ = text;
    text = word_take(text);
  }
  *words = NULL;
  return text != NULL;
}
