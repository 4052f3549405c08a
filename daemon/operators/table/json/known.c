// The places of a set of JSON files. A fact is a made-up record that teaches what a file's own
// records did, so it is learnt as any other.
#include <string.h>

#include "daemon/operators/table/json/json.h"

static void place_forget_news(struct place *place) {
  place->has_news = false;
  for (struct place *child = place->children; child; child = child->next) place_forget_news(child);
}

static enum progress fact_learn(struct json_reader *reader, const char *fact,
                                struct failure *failure) {
  struct slice record = {(const uint8_t *)fact, (const uint8_t *)fact + strlen(fact)};
  uint8_t *shadow = allocate(slice_size(record) + 1, failure);
  if (!shadow) return PROGRESS_FAILED;
  enum progress progress =
      places_learn(&reader->places, record, reader->recalled, shadow, NULL, failure);
  free(shadow);
  return progress;
}

bool json_surveys_alone(const struct table_reader *table) {
  return table->options->step == SET_SURVEY && places_are_all_given(&json_of(table)->places);
}

// With the places known, a pass finds news sooner than a sample does. But only a sample lists the
// input's names for an error.
enum progress json_recall(struct table_reader *table, struct failure *failure) {
  if (json_surveys_alone(table)) return PROGRESS_DONE;
  struct json_reader *reader = json_of(table);
  struct places *places = &reader->places;
  struct text known = table->options->known, facts = {0};
  if (known.data)
    facts = (struct text){known.data + reader->recalled, known.size - reader->recalled};
  if (!places_charge(places, 0, NULL)) return PROGRESS_BLOCKED;
  for (const char *fact; (fact = fact_take(table, &facts));) {
    enum progress progress = fact_learn(reader, fact, failure);
    if (progress != PROGRESS_DONE) return progress;
    reader->recalled = known.size - facts.size;
  }
  place_forget_news(&places->root);
  places->base = known.size;
  places->has_changed = false;
  places->listed_records = 0;
  *places->listing = '\0';
  struct failure missing = {0};
  table->needs_sample = table->options->step == SET_SAMPLE || !places->root.kinds ||
                        !places_have_names(places, &missing);
  return PROGRESS_DONE;
}

static void key_write(struct slice key, FILE *to) {
  fputc('"', to);
  for (; !slice_is_empty(key); key.at++) {
    bool is_plain = *key.at >= ' ' && *key.at != '"' && *key.at != '\\';
    fprintf(to, is_plain ? "%c" : "\\u%04x", *key.at);
  }
  fputs("\":", to);
}

// A number that fits no type makes any place `json`.
static const char *place_example(const struct place *place) {
  uint8_t kinds = place->kinds & ~JSON_NULL;
  if (kinds == 0) return "null";
  switch (place_type(place).kind) {
    case TYPE_STRING:
      return "\"\"";
    case TYPE_BOOL:
      return "true";
    case TYPE_INT64:
      return place->fits & FITS_FLOAT64 ? "0" : "9007199254740993";
    case TYPE_FLOAT64:
      return "0.5";
    default:
      return kinds == JSON_OBJECT ? "{}" : "1e999";
  }
}

static void place_write_news(const struct json_reader *reader, const struct place *place,
                             FILE *to) {
  struct column_type type = place_type(place);
  if (place->role == PLACE_GIVEN || !type_is_nested(type)) {
    fputs(place->role == PLACE_GIVEN ? "null" : place_example(place), to);
    return;
  }
  fputc(type.kind == TYPE_LIST ? '[' : '{', to);
  bool is_first = true;
  for (uint32_t i = 0; i < place_field_count(place); i++) {
    const struct place *field = reader->order[place->first_child + i];
    if (!field->has_news || !field->kinds) continue;
    if (!is_first) fputc(',', to);
    is_first = false;
    if (field->key.at) key_write(field->key, to);
    place_write_news(reader, field, to);
  }
  fputc(type.kind == TYPE_LIST ? ']' : '}', to);
}

// Under --columns a whole name is a key, so the routes above it learn nothing that is untrue.
static void name_write_news(const struct json_reader *reader, const char *name,
                            const struct place *place, bool is_column, FILE *to) {
  if (!place->has_news || !place->kinds) return;
  fprintf(to, "%c{", reader->table.format->tag);
  key_write((struct slice){(const uint8_t *)name, (const uint8_t *)name + strlen(name)}, to);
  if (is_column) place_write_news(reader, place, to);
  fprintf(to, "%s}%c", is_column ? "" : "null", '\0');
}

static void routes_write_news(const struct json_reader *reader, FILE *to) {
  const struct places *places = &reader->places;
  fprintf(to, "%c{}%c", reader->table.format->tag, '\0');
  for (size_t i = 0; i < places->column_count; i++)
    name_write_news(reader, places->columns[i].name, places->columns[i].place, true, to);
  for (size_t i = 0; i < places->type_count; i++)
    name_write_news(reader, places->types[i].name.text, places->types[i].route, false, to);
}

// Records that teach nothing still show that the file is JSON, where the others are not.
bool json_write_news(struct table_reader *table, FILE *news, struct failure *failure) {
  struct json_reader *reader = json_of(table);
  const struct place *root = &reader->places.root;
  if (!root->has_news && !(table_is_foreign(table) && table->sampled_up_to > 0)) return true;
  // No file has one of the names, so the write will fail. The sample was only for its message.
  struct failure missing = {0};
  if (table->options->step == SET_WRITE && !places_have_names(&reader->places, &missing))
    return true;
  if (!nodes_make(reader, failure)) return false;  // for the order of the keys
  if (reader->places.columns) {
    routes_write_news(reader, news);
  } else {
    fputc(table->format->tag, news);
    place_write_news(reader, root, news);
    fputc('\0', news);
  }
  return true;
}
