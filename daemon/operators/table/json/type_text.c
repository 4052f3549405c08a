#include "daemon/operators/table/json/type_text.h"

#include <string.h>

#include "daemon/operators/table/quotation.h"

struct type_reader {
  struct places *places;
  const char *whole, *rest;
  uint8_t *name;  // has room for any
  struct failure *failure;
};

static bool reader_take(struct type_reader *reader, char byte) {
  reader->rest += strspn(reader->rest, " ");
  if (*reader->rest != byte) return false;
  reader->rest += byte != '\0';
  return true;
}

static bool reader_refuse(const struct type_reader *reader, const char *expected) {
  return fail(reader->failure, FAILURE_USAGE, "--type %s: expected %s at %s",
              quotation_of(reader->whole).text, expected,
              *reader->rest ? quotation_of(reader->rest).text : "its end");
}

static struct slice reader_take_name(struct type_reader *reader) {
  if (!reader_take(reader, '"')) {
    const uint8_t *at = (const uint8_t *)reader->rest;
    reader->rest += strcspn(reader->rest, "<>:,");
    return slice_trim((struct slice){at, (const uint8_t *)reader->rest});
  }
  uint8_t *to = reader->name;
  while (*reader->rest) {
    char byte = *reader->rest++;
    if (byte == '"' && *reader->rest != '"') break;
    reader->rest += byte == '"';
    *to++ = (uint8_t)byte;
  }
  return (struct slice){reader->name, to};
}

static bool reader_take_type(struct type_reader *reader, struct place *place);

static bool reader_take_child(struct type_reader *reader, struct place *parent, struct slice key) {
  if (parent->depth > TABLE_MOST_DEPTH || reader->places->count >= MOST_PLACES) {
    return fail(reader->failure, FAILURE_LIMIT, "a table's types can have %d fields, %d deep",
                TABLE_MOST_FIELDS, TABLE_MOST_DEPTH);
  }
  struct place *child = place_add(reader->places, parent, key, PLACE_GIVEN, reader->failure);
  if (child) child->first = child->rank;
  return child && reader_take_type(reader, child);
}

static bool reader_take_fields(struct type_reader *reader, struct place *place) {
  do {
    struct slice name = reader_take_name(reader);
    if (!slice_is_utf8(name) || place_find(place, name) || !reader_take(reader, ':'))
      return reader_refuse(reader, "a colon behind a new name");
    if (!reader_take_child(reader, place, name)) return false;
  } while (reader_take(reader, ','));
  return true;
}

static bool reader_take_type(struct type_reader *reader, struct place *place) {
  place->role = PLACE_GIVEN;
  reader->rest += strspn(reader->rest, " ");
  if (!type_take(&reader->rest, &place->given)) return reader_refuse(reader, "a type");
  if (!type_is_nested(place->given)) return true;
  if (place->given.kind == TYPE_LIST ? !reader_take_child(reader, place, (struct slice){0})
                                     : !reader_take_fields(reader, place)) {
    return false;
  }
  return reader_take(reader, '>') || reader_refuse(reader, "'>'");
}

bool place_give_type(struct places *places, struct place *place, const char *type,
                     struct failure *failure) {
  struct type_reader reader = {places, type, type, allocate(strlen(type) + 1, failure), failure};
  bool is_given = reader.name && reader_take_type(&reader, place) &&
                  (reader_take(&reader, '\0') || reader_refuse(&reader, "its end"));
  free(reader.name);
  return is_given;
}

static char *name_write(struct slice name, char *to) {
  bool is_bare = !slice_is_empty(name) && slice_size(slice_trim(name)) == slice_size(name);
  for (const uint8_t *at = name.at; at < name.end; at++) is_bare &= !strchr("\"<>:,", *at);
  if (is_bare) return mempcpy(to, name.at, slice_size(name));
  *to++ = '"';
  for (; !slice_is_empty(name); *to++ = (char)*name.at++) {
    if (*name.at == '"') *to++ = '"';
  }
  *to++ = '"';
  return to;
}

char *place_write_type(struct place *const *order, const struct place *place, char *to) {
  type_name(place_type(place), to);
  to += strlen(to);
  uint32_t count = place_field_count(place);
  for (uint32_t i = 0; i < count; i++) {
    const struct place *field = order[place->first_child + i];
    if (field->key.at) to = stpcpy(name_write(field->key, to), ":");
    to = stpcpy(place_write_type(order, field, to), i + 1 < count ? "," : ">");
  }
  return to;
}
