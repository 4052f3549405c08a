// Learns from one record. Most that are brought here tell nothing new, so each is first only read,
// beside other threads. If that meets news it stops, and is done again with the tree to itself.
#include <string.h>

#include "daemon/operators/table/json/places.h"
#include "daemon/operators/table/quotation.h"

enum { MOST_LISTED_RECORDS = 100 };

struct lesson {
  struct places *places;
  const uint8_t *record;
  uint64_t position;
  uint8_t *shadow;
  struct task *task;
  struct failure *failure;
  bool writes;
};

// PROGRESS_AGAIN says that it needs to write.
static enum progress learn_value(struct lesson *lesson, struct place *place,
                                 struct json_value value);

static void place_mark_news(struct place *place) {
  for (; place; place = place->parent) place->has_news = true;
}

static enum progress learn_child(struct lesson *lesson, struct place *parent, struct slice key,
                                 struct place **child) {
  struct places *places = lesson->places;
  if (!lesson->writes) return PROGRESS_AGAIN;
  if (places->count >= MOST_PLACES || parent->key_count >= TABLE_MOST_COLUMNS) {
    places_refuse(parent->key_count >= TABLE_MOST_COLUMNS, lesson->failure);
    return PROGRESS_FAILED;
  }
  if (!places_charge(places, place_size(parent->depth + 1, key), lesson->task))
    return PROGRESS_BLOCKED;
  places->has_changed = true;
  *child = place_add(places, parent, key, PLACE_INFERRED, lesson->failure);
  place_mark_news(*child);
  return *child && (!key.at || place_look_up_type(places, *child, lesson->failure))
             ? PROGRESS_DONE
             : PROGRESS_FAILED;
}

static enum progress learn_kinds(struct lesson *lesson, struct place *place, uint8_t kinds,
                                 uint32_t fits) {
  if (!(kinds & ~place->kinds) && !(place->fits & ~fits)) return PROGRESS_DONE;
  if (!lesson->writes) return PROGRESS_AGAIN;
  uint8_t before = place_type(place).kind;
  if (!place->kinds || (kinds & ~place->kinds & ~JSON_NULL) || (place->fits & ~fits))
    place_mark_news(place);
  place->kinds |= kinds;
  place->fits &= fits;
  if (place_type(place).kind != before) lesson->places->has_changed = true;
  // Objects that are all empty are `json` too, but may yet become a struct.
  if (place->role == PLACE_INFERRED && place_type(place).kind == TYPE_JSON &&
      (place->kinds & ~JSON_NULL) != JSON_OBJECT) {
    place->kinds = JSON_ANY;
    place_clear(lesson->places, place);
  }
  return PROGRESS_DONE;
}

static void lesson_list_key(const struct lesson *lesson, const struct place *parent,
                            struct slice key) {
  char path[2 * sizeof(struct quotation)], *listing = lesson->places->listing;
  struct place place = {key, (struct place *)parent, .depth = parent->depth + 1};
  size_t size = place_write_path(&place, path, sizeof path);
  struct quotation name =
      quotation_of_slice((struct slice){(uint8_t *)path, (uint8_t *)path + size});
  size_t used = strlen(listing);
  if (strstr(listing, name.text) || (used > 0 && listing[used - 1] == '.')) return;
  bool fits = used + strlen(name.text) + sizeof ", , ..." <= LISTING_SIZE;
  stpcpy(stpcpy(listing + used, used > 0 ? ", " : ""), fits ? name.text : "...");
}

// Finds a key's place, or NULL if it has none. A map, and an object that Arrow could not name the
// fields of, become `json`.
static enum progress learn_key(struct lesson *lesson, struct place *parent, struct json_value key,
                               struct place **child) {
  size_t offset = key.text.at - lesson->record;
  struct slice text = json_string_text(key, lesson->shadow + offset);
  if (!lesson->task && lesson->places->listed_records < MOST_LISTED_RECORDS &&
      (!parent->parent || parent->role == PLACE_ROUTE)) {
    lesson_list_key(lesson, parent, text);
  }
  *child = place_find(parent, text);
  if (parent->role == PLACE_ROUTE) return PROGRESS_DONE;
  if (!*child && parent->parent &&
      (parent->key_count == MOST_KEYS || memchr(text.at, '\0', slice_size(text)))) {
    return learn_kinds(lesson, parent, JSON_ANY, FITS_NUMBER);
  }
  enum progress progress = *child ? PROGRESS_DONE : learn_child(lesson, parent, text, child);
  if (progress != PROGRESS_DONE || (*child)->first <= lesson->position + offset) return progress;
  if (!lesson->writes) return PROGRESS_AGAIN;
  (*child)->first = lesson->position + offset;
  return PROGRESS_DONE;
}

struct member {
  struct place *place;
  struct json_value value;
};

// Only the last value of a key counts, so all are found before any is learnt from.
static enum progress learn_object(struct lesson *lesson, struct place *place,
                                  struct json_value object) {
  size_t room = place->key_count + smaller(object.amount, TABLE_MOST_COLUMNS);
  struct member *members = allocate(room * sizeof *members, lesson->failure);
  if (!members) return PROGRESS_FAILED;
  enum progress progress = PROGRESS_DONE;
  struct json_items items = json_items_of(object.text, true, NULL);
  for (uint32_t i = 0; progress == PROGRESS_DONE && i < object.amount && json_next(&items); i++) {
    struct place *child;
    progress = learn_key(lesson, place, items.key, &child);
    if (place->kinds == JSON_ANY && place->role == PLACE_INFERRED) break;
    if (progress == PROGRESS_DONE && child)
      members[child->rank] = (struct member){child, items.value};
  }
  for (uint32_t rank = 0; progress == PROGRESS_DONE && rank < place->key_count; rank++) {
    if (members[rank].place)
      progress = learn_value(lesson, members[rank].place, members[rank].value);
  }
  free(members);
  return progress;
}

static enum progress learn_array(struct lesson *lesson, struct place *place,
                                 struct json_value array) {
  struct place *element = place->inner;
  enum progress progress =
      element ? PROGRESS_DONE : learn_child(lesson, place, (struct slice){0}, &element);
  struct json_items items = json_items_of(array.text, false, NULL);
  while (progress == PROGRESS_DONE && element->kinds != JSON_ANY && json_next(&items))
    progress = learn_value(lesson, element, items.value);
  return progress;
}

static enum progress learn_value(struct lesson *lesson, struct place *place,
                                 struct json_value value) {
  if (place->role == PLACE_ALIAS) place = place->inner;
  bool is_inferred = place->role == PLACE_INFERRED;
  if (is_inferred && place->kinds == JSON_ANY) return PROGRESS_DONE;
  uint8_t kind = json_kind_of(value);
  uint32_t fits =
      is_inferred && kind == JSON_NUMBER ? mark_fits(value.text, MARK_POINT) : FITS_NUMBER;
  enum progress progress = learn_kinds(lesson, place, is_inferred ? kind : JSON_NULL, fits);
  if (progress == PROGRESS_DONE && place->role == PLACE_ROUTE && place->inner)
    progress = learn_value(lesson, place->inner, value);
  if (progress != PROGRESS_DONE) return progress;
  uint8_t type = place->role == PLACE_GIVEN ? TYPE_JSON : place_type(place).kind;
  if (type == TYPE_STRUCT && (kind & JSON_MEMBERS)) return learn_object(lesson, place, value);
  return type == TYPE_LIST && kind == JSON_ARRAY ? learn_array(lesson, place, value) : progress;
}

enum progress places_learn(struct places *places, struct slice record, uint64_t position,
                           uint8_t *shadow, struct task *task, struct failure *failure) {
  struct lesson lesson = {places, record.at, places->base + position,
                          shadow, task,      .failure = failure};
  struct slice text = json_record_trim(record);
  struct json_value object;
  if (json_take_record(&text, shadow, &object) || !(json_kind_of(object) & JSON_OBJECT))
    return PROGRESS_DONE;
  enum progress progress = PROGRESS_AGAIN;
  for (lesson.writes = !task; progress == PROGRESS_AGAIN; lesson.writes = true) {
    (lesson.writes ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&places->lock);
    progress = learn_value(&lesson, &places->root, object);
    pthread_rwlock_unlock(&places->lock);
  }
  if (!task) places->listed_records++;
  return progress;
}
