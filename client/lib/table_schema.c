#include "client/lib/table_schema.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 40 };  // releases recurse, here and in consumers

enum children { NO_CHILD, ONE_CHILD, ANY_CHILDREN };

// By the start of a format. The last row takes any type of a later daemon that has plain values.
static const struct layout {
  const char *prefix;
  uint32_t buffer_count, bits;
  bool has_offsets;
  enum children children;
} LAYOUTS[] = {
    {"l", 2, 64, false, NO_CHILD},   {"g", 2, 64, false, NO_CHILD},
    {"u", 3, 32, true, NO_CHILD},    {"z", 3, 32, true, NO_CHILD},
    {"U", 3, 64, true, NO_CHILD},    {"Z", 3, 64, true, NO_CHILD},
    {"b", 2, 1, false, NO_CHILD},    {"c", 2, 8, false, NO_CHILD},
    {"s", 2, 16, false, NO_CHILD},   {"i", 2, 32, false, NO_CHILD},
    {"L", 2, 64, false, NO_CHILD},   {"f", 2, 32, false, NO_CHILD},
    {"d:", 2, 128, false, NO_CHILD}, {"tdD", 2, 32, false, NO_CHILD},
    {"ts", 2, 64, false, NO_CHILD},  {"+s", 1, 0, false, ANY_CHILDREN},
    {"+l", 2, 32, true, ONE_CHILD},  {"+L", 2, 64, true, ONE_CHILD},
    {"", 2, 0, false, NO_CHILD},
};

bool table_refuse(struct cleave_error *error, const char *what) {
  return error_set(error, CLEAVE_ERROR_PROTOCOL, "the daemon sent %s", what);
}

// The next text in front of `end`, or NULL.
static const char *text_take(const char **at, const char *end) {
  const char *text = *at, *nul = memchr(text, '\0', (size_t)(end - text));
  if (!nul) return NULL;
  *at = nul + 1;
  return text;
}

static bool field_set_layout(struct table_field *field) {
  const struct layout *layout = LAYOUTS;
  while (strncmp(field->format, layout->prefix, strlen(layout->prefix)) != 0) layout++;
  field->buffer_count = layout->buffer_count;
  field->bits = layout->bits;
  field->has_offsets = layout->has_offsets;
  return layout->children == ANY_CHILDREN || field->child_count == (layout->children == ONE_CHILD);
}

static bool schema_read_fields(struct table_schema *schema, size_t message_size) {
  const uint32_t *child_counts = (uint32_t *)(schema->message + sizeof(struct table_header));
  const char *at = (const char *)(child_counts + schema->node_count - 1);
  const char *end = (const char *)schema->message + message_size;
  schema->nodes[0] = (struct table_field){.name = "", .format = "+s", .buffer_count = 1};
  for (size_t i = 1; i < schema->node_count; i++) {
    struct table_field *field = &schema->nodes[i];
    field->child_count = child_counts[i - 1];
    field->name = text_take(&at, end);
    field->type = text_take(&at, end);
    field->format = text_take(&at, end);
    if (!field->format || !field_set_layout(field)) return false;
  }
  schema->warning = text_take(&at, end);
  return schema->warning != NULL;
}

static bool schema_find_parents(struct table_schema *schema) {
  struct open_node {
    size_t node, missing_children;
  } open[MAX_DEPTH + 1] = {0};
  size_t depth = 0;
  for (size_t i = 1; i < schema->node_count; i++) {
    struct table_field *field = &schema->nodes[i];
    field->parent = open[depth].node;
    if (depth == 0) {
      schema->nodes[0].child_count++;
    } else {
      open[depth].missing_children--;
    }
    if (field->child_count > 0) {
      if (depth == MAX_DEPTH) return false;
      open[++depth] = (struct open_node){i, field->child_count};
    }
    while (depth > 0 && open[depth].missing_children == 0) depth--;
  }
  return depth == 0;
}

// Each node's run of `children` is filled from its end.
static void schema_list_children(struct table_schema *schema) {
  size_t end = 0;
  for (size_t i = 0; i < schema->node_count; i++) {
    end += schema->nodes[i].child_count;
    schema->nodes[i].first_child = end;
  }
  for (size_t i = schema->node_count - 1; i > 0; i--) {
    schema->children[--schema->nodes[schema->nodes[i].parent].first_child] = i;
  }
}

static struct table_schema *schema_create(uint8_t *message, struct cleave_error *error) {
  const struct table_header *header = (struct table_header *)message;
  if (header->field_count > (header->size - sizeof *header) / sizeof(uint32_t)) {
    table_refuse(error, "a schema that is cut short");
    return NULL;
  }
  size_t count = header->field_count + 1;
  struct table_schema *schema =
      calloc(1, sizeof *schema + count * (sizeof *schema->nodes + sizeof *schema->children));
  if (!schema) {
    error_no_memory(error);
    return NULL;
  }
  *schema = (struct table_schema){.references = 1,
                                  .message = message,
                                  .children = (size_t *)(schema->nodes + count),
                                  .node_count = count};
  return schema;
}

struct table_schema *table_schema_parse(uint8_t *message, struct cleave_error *error) {
  struct table_schema *schema = schema_create(message, error);
  if (!schema) {
    free(message);
    return NULL;
  }
  if (!schema_read_fields(schema, ((struct table_header *)message)->size) ||
      !schema_find_parents(schema)) {
    table_schema_drop(schema);
    table_refuse(error, "a schema that cannot be read");
    return NULL;
  }
  schema_list_children(schema);
  return schema;
}

struct table_schema *table_schema_retain(struct table_schema *schema) {
  if (schema) atomic_fetch_add(&schema->references, 1);
  return schema;
}

void table_schema_drop(struct table_schema *schema) {
  if (!schema || atomic_fetch_sub(&schema->references, 1) > 1) return;
  free(schema->message);
  free(schema);
}

const struct table_field *table_schema_column(const struct table_schema *schema, size_t column) {
  return column < schema->nodes[0].child_count ? &schema->nodes[schema->children[column]] : NULL;
}

// All nodes of one export. A consumer may move any out, so each holds a reference.
struct exported_schema {
  atomic_size_t references;
  struct table_schema *schema;
  struct ArrowSchema nodes[];  // and behind them the pointers to children
};

static void schema_release(struct ArrowSchema *node) {
  struct exported_schema *exported = node->private_data;
  for (int64_t i = 0; i < node->n_children; i++) {
    if (node->children[i]->release) node->children[i]->release(node->children[i]);
  }
  node->release = NULL;
  if (atomic_fetch_sub(&exported->references, 1) > 1) return;
  table_schema_drop(exported->schema);
  free(exported);
}

bool table_schema_export(struct table_schema *schema, struct ArrowSchema *out,
                         struct cleave_error *error) {
  size_t count = schema->node_count;
  struct exported_schema *exported =
      malloc(sizeof *exported + count * (sizeof *exported->nodes + sizeof(void *)));
  if (!exported) return error_no_memory(error);
  *exported = (struct exported_schema){count, table_schema_retain(schema)};
  struct ArrowSchema **children = (struct ArrowSchema **)(exported->nodes + count);
  for (size_t i = 0; i < count; i++) {
    const struct table_field *field = &schema->nodes[i];
    children[i] = &exported->nodes[schema->children[i]];
    exported->nodes[i] = (struct ArrowSchema){.format = field->format,
                                              .name = field->name,
                                              .flags = i > 0 ? ARROW_FLAG_NULLABLE : 0,
                                              .n_children = (int64_t)field->child_count,
                                              .children = children + field->first_child,
                                              .release = schema_release,
                                              .private_data = exported};
  }
  *out = exported->nodes[0];
  return true;
}
