#include "client/cli/text_list.h"

#include <stdlib.h>
#include <string.h>

bool text_list_add(struct text_list *list, const char *text, struct cleave_error *error) {
  const char **texts = reallocarray(list->texts, list->count + 2, sizeof *texts);
  if (!texts) return error_no_memory(error);
  texts[list->count++] = text;
  texts[list->count] = NULL;
  list->texts = texts;
  return true;
}

// These two leave a field's text at its start, and set `*end` to that text's end. They return where
// the comma or the row's NUL should be, or NULL if a quote stays open.
static char *field_take_quoted(char *field, char **end) {
  *end = field;
  for (char *at = field + 1; *at; at++) {
    if (at[0] == '"' && at[1] != '"') return at + 1 + strspn(at + 1, " ");
    if (at[0] == '"') at++;
    *(*end)++ = *at;
  }
  return NULL;
}

static char *field_take_plain(char *field, char **end) {
  char *next = field + strcspn(field, ",");
  *end = next;
  while (*end > field && (*end)[-1] == ' ') --*end;
  return next;
}

bool text_list_add_row(struct text_list *list, const char *flag, char *row,
                       struct cleave_error *error) {
  for (bool more = true; more; row++) {
    char *field = row + strspn(row, " "), *end;
    row = *field == '"' ? field_take_quoted(field, &end) : field_take_plain(field, &end);
    if (!row || (*row && *row != ',')) {
      return error_set(error, CLEAVE_ERROR_USAGE,
                       "%s takes a CSV row, such as id,\"last, first\": a quote is out of place",
                       flag);
    }
    more = *row == ',';
    *end = '\0';
    if (!text_list_add(list, field, error)) return false;
  }
  return true;
}

bool text_list_add_pair(struct text_list *list, const char *flag, char *pair,
                        struct cleave_error *error) {
  char *sign = strrchr(pair, '=');
  if (!sign)
    return error_set(error, CLEAVE_ERROR_USAGE, "%s takes NAME=TYPE, not '%s'", flag, pair);
  *sign = '\0';
  return text_list_add(list, pair, error) && text_list_add(list, sign + 1, error);
}
