// The texts of a flag that takes several, as the library wants them: an array that ends with NULL.
// They stay where they are in the command line, and are cut apart there.
#pragma once

#include "client/lib/error.h"

struct text_list {
  const char **texts;  // NULL while there are none; for the owner to free
  size_t count;
};

bool text_list_add(struct text_list *list, const char *text, struct cleave_error *error);

// Adds the fields of a CSV row. Spaces outside quotes at a field's ends are no part of it.
bool text_list_add_row(struct text_list *list, const char *flag, char *row,
                       struct cleave_error *error);

// Adds the two sides of NAME=TYPE. Only a name can hold a `=`.
bool text_list_add_pair(struct text_list *list, const char *flag, char *pair,
                        struct cleave_error *error);
