// What is known of the places in JSON records: a tree of keys and elements, each with the kinds of
// value that it has held. It only ever learns more, and in any order to the same end.
#pragma once

#include <pthread.h>

#include "daemon/operators/table/name_set.h"
#include "daemon/operators/table/reader.h"
#include "kernels/columns/tree.h"

enum {
  MOST_KEYS = 1024,  // of a struct
  MOST_PLACES = 2 * TABLE_MOST_FIELDS,
  LISTING_SIZE = 320,
};

enum place_role {
  PLACE_INFERRED,
  PLACE_GIVEN,  // by --type, with all below it
  PLACE_ROUTE,  // on the way to a column, and itself in none
  PLACE_ALIAS,  // a key with dots in it, which stands for the route that it spells
};

struct place {
  struct slice key;
  struct place *parent, *children, *next;
  struct name_set by_key;  // those of the children that have keys
  // A list's element, a route's own column, or what an alias stands for. It has no key.
  struct place *inner;
  uint32_t key_count, rank;  // among its parent's keys
  uint32_t depth;            // of containers around it
  uint64_t first;            // where its key first stands in the input

  uint8_t role;
  uint8_t kinds;   // JSON_ANY once it can only be `json`
  uint32_t fits;   // of its numbers
  bool is_sought;  // a flag names it, so the input must have it
  bool has_news;   // it or a place below it holds more than the set's other files have shown
  struct column_type given;
  struct given_type *giver;
  uint32_t node, first_child;  // in the last schema, where its children lie side by side
};

struct given_type {
  struct name name;
  const char *type;
  struct place *route;  // under --columns
  bool is_used;
};

struct chosen_column {
  const char *name;
  struct place *place;
};

struct places {
  pthread_rwlock_t lock;  // over the tree, while a pass learns
  struct place root;
  size_t count, size;  // `size` has room for them in a schema and its message too
  struct charge charge;
  atomic_bool has_changed;  // in what a schema would show

  uint64_t base;  // added to a position, so that the keys of earlier files come first

  struct chosen_column *columns;  // NULL without --columns
  size_t column_count;
  struct given_type *types;
  size_t type_count;
  struct name_set types_by_name;
  const char *type_of_others;
  char *path;  // has room for the longest name of a type
  size_t path_room;

  uint32_t listed_records;
  char listing[LISTING_SIZE];  // some names that the input has, for a message
};

// places.c
struct column_type place_type(const struct place *place);
// Of a place that is in a column: its children, which are the fields of its type.
static inline uint32_t place_field_count(const struct place *place) {
  return place->inner ? 1 : place->key_count;
}

struct place *place_find(const struct place *parent, struct slice key);

// With no `key.at` it becomes the parent's `inner`. The caller charges the growth of `size`.
// An alias borrows its key from the options, since one long name makes hundreds of them.
struct place *place_add(struct places *places, struct place *parent, struct slice key,
                        enum place_role role, struct failure *failure);
size_t place_size(uint32_t depth, struct slice key);

// Charges `size` and so much more. `task` is NULL outside a pass. False if it has to wait.
bool places_charge(struct places *places, size_t more, struct task *task);

void place_clear(struct places *places, struct place *place);

// Fails for too many columns, or else for too many fields.
bool places_refuse(bool are_columns, struct failure *failure);

// Writes the keys down to a place, with dots between them. Returns the size, which may be cut.
size_t place_write_path(const struct place *place, char *path, size_t room);

// choice.c: what --columns and --type say.
bool places_choose(struct places *places, const struct table_options *options,
                   struct failure *failure);
void places_forget_choice(struct places *places);
bool place_look_up_type(struct places *places, struct place *place, struct failure *failure);

// Whether the options name all columns, and give each its type.
bool places_are_all_given(const struct places *places);

// Whether more input could change a column.
bool places_are_settled(struct places *places);

// Fails if a flag has a name that the input has not shown.
bool places_have_names(struct places *places, struct failure *failure);

// learn.c. `shadow` has as many bytes as the record. `task` is NULL for the sample, whose records
// have not been checked. It may be blocked for memory.
enum progress places_learn(struct places *places, struct slice record, uint64_t position,
                           uint8_t *shadow, struct task *task, struct failure *failure);
