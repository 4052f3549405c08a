// Says what is wrong with a JSON record, by reading it again on the host. It goes by the schema's
// nodes, since other tasks may be changing the places.
#include <stdio.h>
#include <string.h>

#include "daemon/operators/table/json/json.h"

struct inquiry {
  const struct table_reader *table;
  const uint8_t *record;
  uint8_t *shadow;
  char *explanation;
  char path[2 * sizeof(struct quotation)];
};

static const char *const EXPECTED[] = {
    [JSON_NO_VALUE] = "a value",
    [JSON_NO_DIGIT] = "a digit",
    [JSON_NO_KEY] = "a key in double quotes",
    [JSON_NO_COLON] = "a colon",
    [JSON_NO_COMMA] = "a comma or the closing bracket",
    [JSON_NO_END] = "the record's end",
    [JSON_NO_QUOTE] = "text or a closing quote",
    [JSON_NO_ESCAPE] = "one of JSON's escapes",
    [JSON_NO_UTF8] = "UTF-8",
};

static void explain_syntax(enum json_fault fault, struct slice rest, size_t offset,
                           char *explanation) {
  while (!slice_is_empty(rest) && json_is_space(rest.end[-1])) rest.end--;
  snprintf(explanation, EXPLANATION_SIZE, "expected %s after %zu byte%s, found %s%s",
           EXPECTED[fault], offset, offset == 1 ? "" : "s",
           slice_is_empty(rest) ? "the end" : quotation_of_slice(rest).text,
           fault == JSON_NO_UTF8 ? "; if the input has another encoding, give --encoding" : "");
}

static struct quotation inquiry_path(const struct inquiry *inquiry, size_t size) {
  const uint8_t *path = (const uint8_t *)inquiry->path;
  return quotation_of_slice((struct slice){path, path + size});
}

// Returns the path's new size.
static size_t inquiry_enter(struct inquiry *inquiry, size_t size, bool is_root, struct slice key) {
  if (!is_root && size < sizeof inquiry->path) inquiry->path[size++] = '.';
  size_t taken = smaller(slice_size(key), sizeof inquiry->path - size);
  memcpy(inquiry->path + size, key.at, taken);
  return size + taken;
}

static struct slice inquiry_text(const struct inquiry *inquiry, struct json_value string) {
  return json_string_text(string, inquiry->shadow + (string.text.at - inquiry->record));
}

// Until the types are settled, a value that does not fit an inferred one is no fault.
static bool inquiry_counts(const struct inquiry *inquiry, uint8_t verdict) {
  return verdict == ROW_TYPE ||
         (verdict == ROW_SURPRISE && inquiry->table->run.pass == TABLE_WRITE);
}

static bool inquiry_fits(const struct inquiry *inquiry, uint32_t index, struct json_value value) {
  const struct schema *schema = &inquiry->table->schema;
  const struct column *column = &schema->fields[index];
  uint8_t kind = json_kind_of(value);
  if (kind == JSON_NULL) return true;
  if (kind & ~schema->tree.nodes[index].fitting) return false;
  if (type_is_text(column->type) || type_is_nested(column->type)) return true;
  struct raw_cell cell = {kind == JSON_STRING ? inquiry_text(inquiry, value) : value.text,
                          kind == JSON_STRING};
  struct cell_value parsed;
  uint32_t fits = column->fits;
  return column_read_on_host(column, cell, &schema->options, &fits, &parsed) != CELL_UNFIT;
}

static void explain_value(const struct inquiry *inquiry, uint32_t index, struct json_value value,
                          size_t path_size) {
  const struct schema *schema = &inquiry->table->schema;
  struct column_type type = schema->fields[index].type;
  char name[TYPE_TEXT_ROOM];
  type_name(type, name);
  if (type_is_nested(type)) stpcpy(name, type.kind == TYPE_LIST ? "an array" : "an object");
  snprintf(inquiry->explanation, EXPLANATION_SIZE, "expected %s in column %s, found %s%s", name,
           inquiry_path(inquiry, path_size).text, quotation_of_slice(value.text).text,
           schema->tree.nodes[index].blame == ROW_SURPRISE ? PIPE_ADVICE : "");
}

// Each returns whether it has found and explained a fault.
static bool inquire(struct inquiry *inquiry, uint32_t index, struct json_value value,
                    size_t path_size);

// `lasts` says where the last value of each of the node's keys is, as only that one counts.
static bool inquire_members(struct inquiry *inquiry, uint32_t index, struct json_value object,
                            const uint8_t *const *lasts, size_t path_size) {
  const struct json_tree *tree = &inquiry->table->schema.tree;
  const struct json_node *node = &tree->nodes[index];
  for (struct json_items items = json_items_of(object.text, true, NULL); json_next(&items);) {
    struct slice text = inquiry_text(inquiry, items.key);
    const struct json_key *key = node_find_key(tree, node, text);
    size_t size = inquiry_enter(inquiry, path_size, index == 0, text);
    if (key && lasts[key - tree->keys - node->first_key] == items.value.text.at &&
        inquire(inquiry, key->node, items.value, size)) {
      return true;
    }
    if (key || !node->is_strict || !inquiry_counts(inquiry, ROW_SURPRISE)) continue;
    snprintf(inquiry->explanation, EXPLANATION_SIZE,
             "found the new key %s; a pipe's keys come from its first 64 MiB, so give --columns or "
             "--type, or read a file",
             inquiry_path(inquiry, size).text);
    return true;
  }
  return false;
}

static bool inquire_object(struct inquiry *inquiry, uint32_t index, struct json_value object,
                           size_t path_size) {
  const struct json_tree *tree = &inquiry->table->schema.tree;
  const struct json_node *node = &tree->nodes[index];
  const uint8_t **lasts = (const uint8_t **)calloc(node->key_count + 1, sizeof *lasts);
  if (!lasts) return snprintf(inquiry->explanation, EXPLANATION_SIZE, "no memory to say more") > 0;
  for (struct json_items items = json_items_of(object.text, true, NULL); json_next(&items);) {
    const struct json_key *key = node_find_key(tree, node, inquiry_text(inquiry, items.key));
    if (key) lasts[key - tree->keys - node->first_key] = items.value.text.at;
  }
  bool has_found = inquire_members(inquiry, index, object, lasts, path_size);
  free((void *)lasts);
  return has_found;
}

static bool inquire(struct inquiry *inquiry, uint32_t index, struct json_value value,
                    size_t path_size) {
  const struct schema *schema = &inquiry->table->schema;
  const struct json_node *node = &schema->tree.nodes[index];
  if (node->twin && inquire(inquiry, node->twin, value, path_size)) return true;
  if (!inquiry_fits(inquiry, index, value)) {
    if (!inquiry_counts(inquiry, node->blame)) return false;
    explain_value(inquiry, index, value, path_size);
    return true;
  }
  uint8_t kind = json_kind_of(value), type = schema->fields[index].type.kind;
  if (type == TYPE_STRUCT && kind != JSON_NULL)
    return inquire_object(inquiry, index, value, path_size);
  if (type != TYPE_LIST || kind == JSON_NULL) return false;
  for (struct json_items items = json_items_of(value.text, false, NULL); json_next(&items);) {
    if (inquire(inquiry, node->element, items.value, path_size)) return true;
  }
  return false;
}

void json_explain(const struct table_reader *table, struct slice record, uint8_t *shadow,
                  enum fault reason, char explanation[EXPLANATION_SIZE]) {
  (void)reason;
  struct slice rest = json_record_trim(record);
  struct json_value value;
  enum json_fault fault = json_take_record(&rest, shadow, &value);
  if (fault) {
    explain_syntax(fault, rest, rest.at - record.at, explanation);
  } else if (json_kind_of(value) & JSON_OBJECT) {
    inquire_object(&(struct inquiry){table, record.at, shadow, explanation, ""}, 0, value, 0);
  } else {
    snprintf(explanation, EXPLANATION_SIZE, "expected an object, found %s",
             quotation_of_slice(value.text).text);
  }
}
