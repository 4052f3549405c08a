// Nested types as text: list<T> and struct<a:T,b:U>. A name stands in double quotes, with its own
// doubled, if it is empty, has a space at an end, or has one of "<>:,
#pragma once

#include "daemon/operators/table/json/places.h"

// Makes a place one of that type, with new places below it.
bool place_give_type(struct places *places, struct place *place, const char *type,
                     struct failure *failure);

// Writes a place's type, and returns its end. `order` has the places by their nodes.
char *place_write_type(struct place *const *order, const struct place *place, char *to);
