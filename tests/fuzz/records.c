// Fuzzes the CPU engine's conversion of JSON records, one to a line, by a fixed tree. Each cell is
// held against a plain reader. Then the bytes change between a conversion and its pack, which must
// stay in bounds: all memory has exactly its size.
#include <math.h>
#include <string.h>

#include "kernels/columns/tree.h"
#include "kernels/engine.h"
#include "tests/fuzz/draw.h"
#include "tests/fuzz/json_reference.h"

enum { MOST_SIZE = 4096, ALIGNMENT = 16, SCRATCH_ALIGNMENT = 64 };

// In order of depth, and siblings in order of their keys. A list's element has none.
static const struct planned_field {
  uint32_t parent;
  char key;
  uint8_t kind, fitting;
} FIELDS[] = {
    {0, 0, TYPE_STRUCT, JSON_OBJECT | JSON_MEMBERS},
    {0, 'b', TYPE_BOOL, JSON_BOOL},
    {0, 'l', TYPE_LIST, JSON_ARRAY},
    {0, 'o', TYPE_STRUCT, JSON_OBJECT | JSON_MEMBERS},
    {0, 's', TYPE_STRING, JSON_ANY},
    {2, 0, TYPE_STRUCT, JSON_OBJECT | JSON_MEMBERS},
    {3, 'j', TYPE_JSON, JSON_ANY},
    {3, 's', TYPE_STRING, JSON_STRING},
    {5, 'f', TYPE_FLOAT64, JSON_NUMBER},
    {5, 'l', TYPE_LIST, JSON_ARRAY},
    {9, 0, TYPE_STRING, JSON_ANY},
};

enum { FIELD_COUNT = sizeof FIELDS / sizeof *FIELDS };

// Field i is column i - 1, and a value that does not fit is a null.
static struct json_node nodes[FIELD_COUNT];
static struct json_key keys[FIELD_COUNT];
static uint8_t key_text[FIELD_COUNT];
static struct column columns[FIELD_COUNT];
static uint32_t chosen[FIELD_COUNT];
static struct schema schema = {.field_count = FIELD_COUNT,
                               .column_count = FIELD_COUNT - 1,
                               .chosen = chosen,
                               .tree = {nodes, keys, key_text, .scope_count = 1, .overlap = 1}};

static struct prepared_schema *prepared;
static struct lane *lane;
static struct failure failure;

static void tree_add(struct json_tree *tree, uint32_t index) {
  static uint32_t owners[FIELD_COUNT];  // of each scope
  const struct planned_field *field = &FIELDS[index];
  struct json_node *node = &nodes[index], *parent = &nodes[field->parent];
  *node = (struct json_node){.scope = parent->scope, .known = JSON_ANY, .fitting = field->fitting};
  if (!field->key) {
    node->scope = parent->inner_scope = tree->scope_count++;
    owners[node->scope] = field->parent;
    parent->element = index;
  }
  node->track = nodes[owners[node->scope]].inner_width++;
  *(node->scope ? &tree->inner_width : &tree->record_width) += 1;
  chosen[index - 1] = index;
  if (!field->key) return;
  if (parent->key_count++ == 0) parent->first_key = tree->key_count;
  key_text[index] = (uint8_t)field->key;
  keys[tree->key_count++] = (struct json_key){index, 1, index, node->track};
}

static void set_up(void) {
  value_options_init(&schema.options, ',');
  for (uint32_t i = 0; i < FIELD_COUNT; i++) {
    column_set_type(&columns[i], (struct column_type){.kind = FIELDS[i].kind}, &schema.options);
    if (i > 0) tree_add(&schema.tree, i);
  }
  schema.tree.inner_bits = 64 + 1;
  schema_measure(&schema, columns);
  struct engine *engine = engine_open_cpu(CPU_BEST, &failure);
  REQUIRE(engine && (prepared = engine_prepare_schema(engine, &schema, &failure)));
  REQUIRE((lane = lane_open(engine, MOST_SIZE, &failure)));
}

struct trial {
  uint8_t *input, *body;
  uint64_t spans[2 * MOST_SIZE];
  uint8_t verdicts[MOST_SIZE];
  struct conversion conversion;
  struct column_tally tallies[FIELD_COUNT];
  struct array_layout arrays[FIELD_COUNT];
  char line[MOST_SIZE + 1], text[MOST_SIZE];
};

static size_t list_lines(const uint8_t *data, size_t size, uint64_t *spans) {
  size_t count = 0;
  for (size_t at = 0; at < size; count++) {
    const uint8_t *end = memchr(data + at, '\n', size - at);
    spans[2 * count] = at;
    spans[2 * count + 1] = at = end ? (size_t)(end - data) + 1 : size;
  }
  return count;
}

// Lists get no room at first, and then what the engine asks for.
static void trial_convert(struct trial *trial, uint8_t skips) {
  struct conversion *conversion = &trial->conversion;
  conversion->skips = skips;
  for (;;) {
    free(conversion->scratch);
    size_t size = prepared_schema_scratch(prepared, &conversion->rows);
    conversion->scratch = aligned_alloc(SCRATCH_ALIGNMENT, size);
    REQUIRE(lane_convert(lane, prepared, conversion, &failure));
    if (conversion->list_cells <= conversion->rows.list_cells) return;
    conversion->rows.list_cells = conversion->list_cells;
  }
}

static void trial_pack(struct trial *trial) {
  size_t size = schema_lay_out(&schema, &trial->conversion, ALIGNMENT, trial->arrays);
  REQUIRE(size <= schema_body_bound(&schema, trial->conversion.rows, ALIGNMENT));
  free(trial->body);
  trial->body = aligned_alloc(ALIGNMENT, size);
  struct body body = {trial->arrays, trial->body, size, false};
  REQUIRE(lane_pack(lane, prepared, &trial->conversion, &body, &failure));
}

static bool value_fits(const char *value, const struct planned_field *field) {
  if (!value || *value == 'n') return false;
  if (field->fitting == JSON_ANY) return true;
  if (field->kind == TYPE_FLOAT64) return !strchr("tf\"[{", *value);
  if (field->kind == TYPE_BOOL) return *value == 't' || *value == 'f';
  return *value == (field->kind == TYPE_STRING ? '"' : field->kind == TYPE_LIST ? '[' : '{');
}

static void check_cell(struct trial *trial, uint32_t index, size_t slot, const char *value);

static void check_fields(struct trial *trial, uint32_t index, size_t slot, const char *object) {
  for (uint32_t i = 1; i < FIELD_COUNT; i++) {
    if (FIELDS[i].parent != index) continue;
    check_cell(trial, i, slot, object ? reference_find(object, FIELDS[i].key, trial->text) : NULL);
  }
}

static void check_list(struct trial *trial, uint32_t index, const uint32_t *ends,
                       const char *array) {
  uint32_t slot = ends[0];
  for (const char *at = array ? array + 1 : NULL; (at = reference_next_item(at));) {
    check_cell(trial, nodes[index].element, slot++, at);
    at = reference_skip_value(at);
  }
  REQUIRE(slot == ends[1]);
}

static void check_text(struct trial *trial, uint32_t index, const uint32_t *ends,
                       const char *value) {
  const uint8_t *text = trial->body + trial->arrays[index - 1].buffers[2].offset + ends[0];
  bool is_string = value && *value == '"' && FIELDS[index].kind == TYPE_STRING;
  size_t size = is_string ? reference_unescape(value, trial->text)
                : value   ? (size_t)(reference_skip_value(value) - value)
                          : 0;
  REQUIRE(size == ends[1] - ends[0]);
  REQUIRE(size == 0 || memcmp(text, is_string ? trial->text : value, size) == 0);
}

static bool bit_at(const uint8_t *bits, size_t i) {
  return bits[i / 8] >> i % 8 & 1;
}

// `value` is NULL where the record has none.
static void check_cell(struct trial *trial, uint32_t index, size_t slot, const char *value) {
  const struct array_layout *array = &trial->arrays[index - 1];
  const void *values = trial->body + array->buffers[1].offset;
  uint8_t kind = FIELDS[index].kind;
  if (!value_fits(value, &FIELDS[index])) value = NULL;
  double number = value && kind == TYPE_FLOAT64 ? strtod(value, NULL) : 0;
  if (value && isinf(number) && value[*value == '-'] != 'I') value = NULL;
  REQUIRE(slot < array->length);
  REQUIRE(!!value == (!array->null_count || bit_at(trial->body + array->buffers[0].offset, slot)));
  if (kind == TYPE_STRUCT) {
    check_fields(trial, index, slot, value);
  } else if (kind == TYPE_LIST) {
    check_list(trial, index, (const uint32_t *)values + slot, value);
  } else if (kind == TYPE_STRING || kind == TYPE_JSON) {
    check_text(trial, index, (const uint32_t *)values + slot, value);
  } else if (value && kind == TYPE_BOOL) {
    REQUIRE(bit_at(values, slot) == (*value == 't'));
  } else if (value) {
    double given = ((const double *)values)[slot];
    REQUIRE(given == number || (isnan(given) && isnan(number)));
  }
}

// NULL if the line is no object.
static const char *trial_read_line(struct trial *trial, size_t row) {
  size_t size = trial->spans[2 * row + 1] - trial->spans[2 * row];
  char *at = memcpy(trial->line, trial->input + trial->spans[2 * row], size), *end = at + size;
  *end = '\0';
  while (at < end && (strchr(" \t\r\n\x1e", *at) || strncmp(at, "\xef\xbb\xbf", 3) == 0))
    at += *at == '\xef' ? 3 : 1;
  return *at == '{' && reference_skip_space(reference_skip_value(at)) == end ? at : NULL;
}

static void trial_check(struct trial *trial) {
  size_t slot = 0;
  for (size_t row = 0; row < trial->conversion.rows.count; row++) {
    const char *object = trial_read_line(trial, row);
    REQUIRE(!object == !!trial->verdicts[row]);
    if (object) check_fields(trial, 0, slot++, object);
  }
  REQUIRE(slot == trial->conversion.row_count);
}

// The input turns by some bytes, so that cells hold other text, and lose their escapes' ends.
static void trial_meddle(struct trial *trial, const uint8_t *data, size_t size) {
  for (size_t i = 0; i < size; i++) trial->input[i] = data[(i + 1 + data[size - 1]) % size];
  trial_pack(trial);
  memset(trial->input, '\\', size);
  trial_pack(trial);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static struct trial trial;
  if (size == 0 || size > MOST_SIZE) return 0;
  if (!lane) set_up();
  trial.input = memcpy(malloc(size), data, size);
  trial.body = NULL;
  struct rows rows = {trial.spans, .count = list_lines(data, size, trial.spans)};
  trial.conversion = (struct conversion){rows, NULL, trial.verdicts, .tallies = trial.tallies};
  REQUIRE(lane_load(lane, &(struct chunk){trial.input, size, .ends = true}, &failure));
  trial_convert(&trial, 0);
  if (trial.conversion.found) trial_convert(&trial, ROW_ANY);
  trial_pack(&trial);
  trial_check(&trial);
  trial_meddle(&trial, data, size);
  lane_unload(lane);
  free(trial.conversion.scratch);
  free(trial.body);
  free(trial.input);
  return 0;
}
