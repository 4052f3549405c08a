// The places that --columns and --type name. In a name, a dot parts two keys or lies inside one.
#include <string.h>

#include "daemon/operators/table/json/places.h"
#include "daemon/operators/table/json/type_text.h"
#include "daemon/operators/table/quotation.h"

// Each route on the way gets an alias for each run of two or more keys below it.
static bool route_add_aliases(struct places *places, struct place *route, const uint8_t *key_end,
                              struct failure *failure) {
  struct slice key = {key_end - slice_size(route->key), key_end};
  for (struct place *above = route->parent; above->parent; above = above->parent) {
    key.at -= slice_size(above->key) + 1;
    if (place_find(above->parent, key)) continue;
    struct place *alias = place_add(places, above->parent, key, PLACE_ALIAS, failure);
    if (!alias) return false;
    alias->inner = route;
  }
  return true;
}

static struct place *route_make(struct places *places, const char *name, struct failure *failure) {
  struct place *route = &places->root;
  for (const char *end; route; name = end + 1) {
    end = strchrnul(name, route->depth + 1 < TABLE_MOST_DEPTH ? '.' : '\0');
    struct slice key = {(const uint8_t *)name, (const uint8_t *)end};
    struct place *parent = route;
    if (places->count > TABLE_MOST_FIELDS) {
      fail(failure, FAILURE_LIMIT, "the names of --columns and --type have too many keys");
      return NULL;
    }
    if (!(route = place_find(parent, key))) {
      route = place_add(places, parent, key, PLACE_ROUTE, failure);
      if (route && !route_add_aliases(places, route, key.end, failure)) return NULL;
    }
    if (!*end) break;
  }
  return route;
}

static bool place_is_column(const struct places *places, const struct place *place) {
  return places->columns ? place->parent->role == PLACE_ROUTE : place->parent == &places->root;
}

bool place_look_up_type(struct places *places, struct place *place, struct failure *failure) {
  size_t size = place_write_path(place, places->path, places->path_room - 1);
  places->path[size] = '\0';
  if (strlen(places->path) == size)
    place->giver = (struct given_type *)name_set_find(&places->types_by_name, places->path);
  const char *type = place->giver                     ? place->giver->type
                     : place_is_column(places, place) ? places->type_of_others
                                                      : NULL;
  return !type || place_give_type(places, place, type, failure);
}

// So that a type is refused whether or not the input has its column.
static bool type_is_sound(struct places *places, const char *type, struct failure *failure) {
  struct place trial = {.parent = &places->root, .depth = 1};
  bool is_sound = place_give_type(places, &trial, type, failure);
  place_clear(places, &trial);
  return is_sound;
}

// The last type for a name counts.
static bool places_take_types(struct places *places, struct text list, struct failure *failure) {
  places->path_room = list.size + 2;
  places->path = allocate(places->path_room, failure);
  places->types = allocate((list_count(list) / 2 + 1) * sizeof *places->types, failure);
  if (!places->path || !places->types) return false;
  places->type_count = 0;
  while (list.size > 0) {
    const char *name = list_take(&list), *type = list_take(&list);
    if (!type_is_sound(places, type, failure)) return false;
    struct given_type *given = (struct given_type *)name_set_find(&places->types_by_name, name);
    if (strcmp(name, "*") == 0) {
      places->type_of_others = type;
    } else if (given) {
      given->type = type;
    } else {
      given = &places->types[places->type_count++];
      *given = (struct given_type){.name.text = name, .type = type};
      if (!name_set_add(&places->types_by_name, &given->name)) return fail_memory(failure);
    }
  }
  return true;
}

// A route with nothing below it becomes the column itself.
static bool column_make(struct places *places, struct chosen_column *column,
                        struct failure *failure) {
  struct place *place = column->place;
  if (place->role != PLACE_ROUTE || place->inner)
    return fail(failure, FAILURE_USAGE, "--columns has %s twice", quotation_of(column->name).text);
  if (place->children) place = place_add(places, place, (struct slice){0}, PLACE_ROUTE, failure);
  if (!place) return false;
  place->role = PLACE_INFERRED;
  place->is_sought = true;
  column->place = place;
  return place_look_up_type(places, place, failure);
}

// A type's name gets a route too, which shows whether the input has it.
static bool places_take_columns(struct places *places, struct text list, struct failure *failure) {
  size_t count = list_count(list);
  if (count > TABLE_MOST_COLUMNS)
    return fail(failure, FAILURE_LIMIT, "a table can have %d columns", TABLE_MOST_COLUMNS);
  if (!(places->columns = allocate(count * sizeof *places->columns, failure))) return false;
  places->column_count = 0;
  places->root.role = PLACE_ROUTE;
  for (const char *name; (name = list_take(&list));) {
    if (!slice_is_utf8((struct slice){(const uint8_t *)name, list.data}))
      return fail(failure, FAILURE_USAGE, "--columns must be UTF-8");
    struct chosen_column *column = &places->columns[places->column_count++];
    *column = (struct chosen_column){name, route_make(places, name, failure)};
    if (!column->place) return false;
  }
  for (struct given_type *type = places->types; type < places->types + places->type_count; type++) {
    if (!(type->route = route_make(places, type->name.text, failure))) return false;
    type->route->is_sought = true;
  }
  for (size_t i = 0; i < places->column_count; i++) {
    if (!column_make(places, &places->columns[i], failure)) return false;
  }
  return true;
}

bool places_choose(struct places *places, const struct table_options *options,
                   struct failure *failure) {
  return places_take_types(places, options->types, failure) &&
         (!options->columns.data || places_take_columns(places, options->columns, failure));
}

void places_forget_choice(struct places *places) {
  name_set_clear(&places->types_by_name);
  free(places->types);
  free(places->columns);
  free(places->path);
}

static void place_mark_givers(const struct place *place) {
  if (place->giver) place->giver->is_used = true;
  for (const struct place *child = place->children; child; child = child->next)
    place_mark_givers(child);
}

// The first name that the input has not shown, or NULL.
static const char *places_find_missing(struct places *places, const char **flag) {
  *flag = "--columns";
  for (size_t i = 0; i < places->column_count; i++) {
    if (!places->columns[i].place->kinds) return places->columns[i].name;
  }
  *flag = "--type";
  struct given_type *end = places->types + places->type_count;
  for (struct given_type *type = places->types; type < end; type++)
    type->is_used = type->route && type->route->kinds;
  place_mark_givers(&places->root);
  for (struct given_type *type = places->types; type < end; type++) {
    if (!type->is_used) return type->name.text;
  }
  return NULL;
}

bool places_are_all_given(const struct places *places) {
  for (size_t i = 0; i < places->column_count; i++) {
    if (places->columns[i].place->role == PLACE_INFERRED) return false;
  }
  return places->columns != NULL;
}

bool places_are_settled(struct places *places) {
  const char *flag;
  for (size_t i = 0; i < places->column_count; i++) {
    const struct place *place = places->columns[i].place;
    if (place->role == PLACE_INFERRED && place->kinds != JSON_ANY) return false;
  }
  return places->columns && !places_find_missing(places, &flag);
}

bool places_have_names(struct places *places, struct failure *failure) {
  const char *flag, *name = places_find_missing(places, &flag);
  return !name || !places->root.kinds ||
         fail(failure, FAILURE_INPUT, "%s: no column is named %s; the first records have %s", flag,
              quotation_of(name).text, *places->listing ? places->listing : "no keys");
}
