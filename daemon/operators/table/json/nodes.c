// Makes the schema that an engine runs from the places as they are now.
#include <string.h>

#include "daemon/operators/table/json/json.h"

void nodes_free(struct json_reader *reader) {
  free((void *)reader->order);
  free(reader->nodes);
  free(reader->fields);
  free(reader->chosen);
  free(reader->keys);
  free(reader->key_text);
}

static size_t place_key_bytes(const struct place *place) {
  size_t size = slice_size(place->key);
  for (const struct place *child = place->children; child; child = child->next)
    size += place_key_bytes(child);
  return size;
}

static bool nodes_allocate(struct json_reader *reader, struct failure *failure) {
  size_t count = reader->places.count + 1;
  nodes_free(reader);
  reader->order = (struct place **)allocate(count * sizeof *reader->order, failure);
  reader->nodes = allocate(count * sizeof *reader->nodes, failure);
  reader->fields = allocate(count * sizeof *reader->fields, failure);
  reader->chosen = allocate(count * sizeof *reader->chosen, failure);
  reader->keys = allocate(count * sizeof *reader->keys, failure);
  reader->key_text = allocate(place_key_bytes(&reader->places.root) + 1, failure);
  return reader->order && reader->nodes && reader->fields && reader->chosen && reader->keys &&
         reader->key_text;
}

static int compare_firsts(const void *a, const void *b) {
  uint64_t one = (*(struct place *const *)a)->first, other = (*(struct place *const *)b)->first;
  return (one > other) - (one < other);
}

// Breadth first, with each place's children in the order in which their keys first appear.
static void nodes_order(struct json_reader *reader, struct schema *schema) {
  struct json_tree *tree = &schema->tree;
  uint32_t count = 1;
  reader->order[0] = &reader->places.root;
  tree->depth_ends[tree->depth_count++] = count;
  for (uint32_t node = 0; node < count; node++) {
    if (node == tree->depth_ends[tree->depth_count - 1])
      tree->depth_ends[tree->depth_count++] = count;
    struct place *place = reader->order[node];
    place->node = node;
    place->first_child = count;
    for (struct place *child = place->children; child; child = child->next) {
      if (child->role != PLACE_ALIAS) reader->order[count++] = child;
    }
    qsort((void *)(reader->order + place->first_child), count - place->first_child,
          sizeof *reader->order, compare_firsts);
  }
  schema->field_count = count;
}

// While tracks are handed out, a scope's width is kept with the list that owns it. The root owns
// the records' scope.
static void nodes_give_tracks(struct json_reader *reader, struct schema *schema) {
  uint32_t *owners = reader->chosen;
  struct json_tree *tree = &schema->tree;
  owners[tree->scope_count++] = 0;
  for (uint32_t index = 1; index < schema->field_count; index++) {
    struct json_node *node = &reader->nodes[index];
    const struct place *place = reader->order[index];
    struct json_node *parent = &reader->nodes[place->parent->node];
    node->scope = parent->scope;
    if (place->parent->inner == place && place->parent->role == PLACE_ROUTE) {
      parent->twin = index;
      tree->overlap = (uint32_t)smaller(tree->overlap + 1, TABLE_MOST_DEPTH);
    } else if (place->parent->inner == place) {
      parent->element = index;
      node->scope = parent->inner_scope = tree->scope_count;
      owners[tree->scope_count++] = place->parent->node;
    }
    node->track = reader->nodes[owners[node->scope]].inner_width++;
    *(node->scope ? &tree->inner_width : &tree->record_width) += 1;
    if (node->scope) tree->inner_bits = larger(tree->inner_bits, type_bits(place_type(place)) + 1);
  }
}

static int compare_keys(const void *a, const void *b, void *key_text) {
  const struct json_key *one = a, *other = b;
  const uint8_t *text = key_text;
  return key_compare((struct slice){text + one->offset, text + one->offset + one->size},
                     text + other->offset, other->size);
}

static void node_list_keys(struct json_reader *reader, struct json_tree *tree, uint32_t index) {
  struct json_node *node = &reader->nodes[index];
  node->first_key = tree->key_count;
  node->key_count = reader->order[index]->key_count;
  for (const struct place *child = reader->order[index]->children; child; child = child->next) {
    if (!child->key.at) continue;
    uint32_t size = slice_size(child->key);
    uint32_t target = child->role == PLACE_ALIAS ? child->inner->node : child->node;
    reader->keys[tree->key_count++] =
        (struct json_key){tree->key_text_size, size, target, reader->nodes[target].track};
    memcpy(reader->key_text + tree->key_text_size, child->key.at, size);
    tree->key_text_size += size;
  }
  qsort_r(reader->keys + node->first_key, node->key_count, sizeof *reader->keys, compare_keys,
          reader->key_text);
}

// A type that is given takes any scalar to its parser, and any value as text.
static uint8_t place_fitting_kinds(const struct place *place, struct column_type type) {
  if (type.kind == TYPE_STRUCT) return JSON_OBJECT | JSON_MEMBERS;
  if (type.kind == TYPE_LIST) return JSON_ARRAY;
  if (type.kind == TYPE_JSON || place->role == PLACE_GIVEN) return JSON_ANY;
  return type.kind == TYPE_STRING ? JSON_STRING : type.kind == TYPE_BOOL ? JSON_BOOL : JSON_NUMBER;
}

static void node_set_type(struct json_reader *reader, const struct schema *schema, uint32_t index) {
  const struct place *place = reader->order[index];
  struct json_node *node = &reader->nodes[index];
  struct column_type type = place_type(place);
  bool is_inferred = place->role == PLACE_INFERRED;
  node->fitting = place_fitting_kinds(place, type);
  node->known = place->is_sought && !place->kinds ? 0
                : is_inferred                     ? place->kinds | JSON_NULL
                                                  : JSON_ANY;
  node->is_strict = is_inferred;
  if (place->role != PLACE_ROUTE && !schema->nulls_unfit)
    node->blame = is_inferred ? ROW_SURPRISE : ROW_TYPE;
  if (is_inferred && node->fitting == JSON_NUMBER) {
    column_set_fits(&reader->fields[index], place->fits | FITS_NO_GROUPS | FITS_NO_GROUPED_FRACTION,
                    &schema->options);
  } else {
    column_set_type(&reader->fields[index], type, &schema->options);
  }
}

static void nodes_choose(struct json_reader *reader, struct schema *schema,
                         const struct place *place) {
  if (place->parent) reader->chosen[schema->column_count++] = place->node;
  for (uint32_t i = 0; i < place_field_count(place); i++)
    nodes_choose(reader, schema, reader->order[place->first_child + i]);
}

// An input with no object is a table of nothing, whatever columns were asked for.
static void nodes_choose_columns(struct json_reader *reader, struct schema *schema) {
  const struct places *places = &reader->places;
  if (!places->columns) nodes_choose(reader, schema, &places->root);
  if (!places->root.kinds && reader->table.run.pass == TABLE_WRITE) return;
  for (size_t i = 0; places->columns && i < places->column_count; i++)
    nodes_choose(reader, schema, places->columns[i].place);
}

bool nodes_make(struct json_reader *reader, struct failure *failure) {
  if (!nodes_allocate(reader, failure)) return false;
  struct schema *schema = &reader->table.schema;
  *schema = (struct schema){
      .options = reader->table.options->values,
      .nulls_unfit = reader->table.setup->check.invalid == INVALID_NULL,
      .chosen = reader->chosen,
      .tree = {reader->nodes, reader->keys, reader->key_text, .overlap = 1},
  };
  schema->options.spelling.mark = MARK_POINT;
  nodes_order(reader, schema);
  nodes_give_tracks(reader, schema);
  for (uint32_t index = 0; index < schema->field_count; index++) {
    node_list_keys(reader, &schema->tree, index);
    node_set_type(reader, schema, index);
  }
  nodes_choose_columns(reader, schema);
  schema_measure(schema, reader->fields);
  return schema->column_count <= TABLE_MOST_FIELDS || places_refuse(false, failure);
}
