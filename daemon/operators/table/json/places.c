#include "daemon/operators/table/json/places.h"

#include <string.h>

struct column_type place_type(const struct place *place) {
  if (place->role == PLACE_GIVEN) return place->given;
  if (place->role == PLACE_ROUTE || !place->parent)
    return (struct column_type){.kind = TYPE_STRUCT};
  switch (place->kinds & ~JSON_NULL) {
    case 0:
    case JSON_STRING:
      return (struct column_type){.kind = TYPE_STRING};
    case JSON_BOOL:
      return (struct column_type){.kind = TYPE_BOOL};
    case JSON_NUMBER:
      return (struct column_type){.kind = place->fits & FITS_INT64 ? TYPE_INT64
                                          : place->fits            ? TYPE_FLOAT64
                                                                   : TYPE_JSON};
    case JSON_ARRAY:
      return (struct column_type){.kind = TYPE_LIST};
    case JSON_OBJECT | JSON_MEMBERS:
      return (struct column_type){.kind = TYPE_STRUCT};
    default:
      return (struct column_type){.kind = TYPE_JSON};
  }
}

struct place *place_find(const struct place *parent, struct slice key) {
  return key_set_find(&parent->by_key, key.at, key.end);
}

// A key is spelt in the name of each type around it, in the worst case with every byte doubled.
size_t place_size(uint32_t depth, struct slice key) {
  enum { TREE_NODE_SIZE = 32, IN_SCHEMA = sizeof(struct json_node) + sizeof(struct column) + 64 };
  return sizeof(struct place) + TREE_NODE_SIZE + IN_SCHEMA +
         (2 * (size_t)slice_size(key) + TYPE_TEXT_ROOM) * (depth + 4);
}

struct place *place_add(struct places *places, struct place *parent, struct slice key,
                        enum place_role role, struct failure *failure) {
  size_t copied = role == PLACE_ALIAS ? 0 : slice_size(key);
  struct place *place = allocate(sizeof *place + copied, failure);
  if (!place) return NULL;
  bool is_twin = !key.at && parent->role == PLACE_ROUTE;
  *place = (struct place){.parent = parent,
                          .next = parent->children,
                          .rank = parent->key_count,
                          .depth = parent->depth + !is_twin,
                          .first = NO_POSITION,
                          .role = role,
                          .fits = FITS_NUMBER};
  if (place->depth > TABLE_MOST_DEPTH) place->kinds = JSON_ANY;
  if (key.at) {
    struct slice copy = {(uint8_t *)(place + 1), mempcpy(place + 1, key.at, copied)};
    place->key = role == PLACE_ALIAS ? key : copy;
    if (!key_set_add(&parent->by_key, place)) {
      free(place);
      fail_memory(failure);
      return NULL;
    }
    parent->key_count++;
  } else {
    parent->inner = place;
  }
  parent->children = place;
  places->count++;
  places->size += place_size(place->depth, key);
  return place;
}

// What a given type adds below a new place is charged with the next.
bool places_charge(struct places *places, size_t more, struct task *task) {
  size_t size = places->size + more;
  if (size <= places->charge.amount) return true;
  return task ? task_charge(task, &places->charge, size + size / 4)
              : charge_try(&places->charge, size + size / 4, PRIORITY_SLOT);
}

void place_clear(struct places *places, struct place *place) {
  name_set_clear(&place->by_key);
  for (struct place *child = place->children, *next; child; child = next) {
    next = child->next;
    place_clear(places, child);
    places->count--;
    places->size -= place_size(child->depth, child->key);
    free(child);
  }
  place->children = place->inner = NULL;
  place->key_count = 0;
}

size_t place_write_path(const struct place *place, char *path, size_t room) {
  if (!place->parent) return 0;
  size_t size = place_write_path(place->parent, path, room);
  if (!place->key.at) return size;
  if (place->depth > 1 && size < room) path[size++] = '.';
  size_t taken = smaller(slice_size(place->key), room - size);
  memcpy(path + size, place->key.at, taken);
  return size + taken;
}

bool places_refuse(bool are_columns, struct failure *failure) {
  return fail(
      failure, FAILURE_LIMIT,
      "the records have more keys than a table can have %s, %d; choose some with --columns%s",
      are_columns ? "columns" : "fields", are_columns ? TABLE_MOST_COLUMNS : TABLE_MOST_FIELDS,
      are_columns ? "" : ", or give --type NAME=json");
}
