#include "daemon/operators/table/json/places.h"

#include <search.h>
#include <string.h>

struct column_type place_type(const struct place *place) {
  if (place->role == PLACE_GIVEN) return place->given;
  if (place->role == PLACE_ROUTE || !place->parent) return (struct column_type){TYPE_STRUCT};
  switch (place->kinds & ~JSON_NULL) {
    case 0:
    case JSON_STRING:
      return (struct column_type){TYPE_STRING};
    case JSON_BOOL:
      return (struct column_type){TYPE_BOOL};
    case JSON_NUMBER:
      return (struct column_type){place->fits & FITS_INT64 ? TYPE_INT64
                                  : place->fits           ? TYPE_FLOAT64
                                                          : TYPE_JSON};
    case JSON_ARRAY:
      return (struct column_type){TYPE_LIST};
    case JSON_OBJECT | JSON_MEMBERS:
      return (struct column_type){TYPE_STRUCT};
    default:
      return (struct column_type){TYPE_JSON};
  }
}

// A place begins with its key.
static int place_compare(const void *a, const void *b) {
  const struct slice *one = a, *other = b;
  return key_compare(*one, other->at, slice_size(*other));
}

struct place *place_find(const struct place *parent, struct slice key) {
  struct place **node = tfind(&key, &parent->by_key, place_compare);
  return node ? *node : NULL;
}

// A key is spelt in the name of each type around it, in the worst case with every byte doubled.
size_t place_size(uint32_t depth, struct slice key) {
  enum { TREE_NODE_SIZE = 32, IN_SCHEMA = sizeof(struct json_node) + sizeof(struct column) + 64 };
  return sizeof(struct place) + TREE_NODE_SIZE + IN_SCHEMA +
         (2 * (size_t)slice_size(key) + TYPE_TEXT_ROOM) * (depth + 3);
}

struct place *place_add(struct places *places, struct place *parent, struct slice key,
                        enum place_role role, struct failure *failure) {
  struct place *place = allocate(sizeof *place + slice_size(key), failure);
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
    place->key = (struct slice){(uint8_t *)(place + 1), mempcpy(place + 1, key.at, slice_size(key))};
    if (!tsearch(place, &parent->by_key, place_compare)) {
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

static void place_keep(void *place) {
  (void)place;
}

void place_clear(struct places *places, struct place *place) {
  tdestroy(place->by_key, place_keep);
  for (struct place *child = place->children, *next; child; child = next) {
    next = child->next;
    place_clear(places, child);
    places->count--;
    places->size -= place_size(child->depth, child->key);
    free(child);
  }
  place->by_key = place->children = place->inner = NULL;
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
  return fail(failure, FAILURE_LIMIT,
              "the records have more keys than a table can have %s, %d; choose some with --columns%s",
              are_columns ? "columns" : "fields", are_columns ? TABLE_MOST_COLUMNS : TABLE_MOST_FIELDS,
              are_columns ? "" : ", or give --type NAME=json");
}
