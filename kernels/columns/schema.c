// The layout of a batch's body.
#include "kernels/columns/schema.h"

#include "kernels/columns/tree.h"

enum { VALIDITY, VALUES, TEXT, BUFFERS };

// Text has a place and a size, and a decimal has two words.
static uint32_t column_track_count(const struct column *column) {
  return type_is_text(column->type) || column->bits > 64 ? 2 : 1;
}

void schema_measure(struct schema *schema, struct column *fields) {
  schema->fields = fields;
  schema->track_count = schema->row_bits = schema->has_text = 0;
  for (uint32_t i = 0; i < schema->field_count; i++) fields[i].place = NOT_CHOSEN;
  for (uint32_t place = 0; place < schema->column_count; place++) {
    struct column *column = &fields[schema->chosen[place]];
    column->place = (int32_t)place;
    column->track = schema->track_count;
    schema->track_count += column_track_count(column);
    if (!schema->tree.nodes || schema->tree.nodes[schema->chosen[place]].scope == 0)
      schema->row_bits += column->bits + 1;
    schema->has_text |= type_is_text(column->type);
  }
}

uint64_t schema_cell_count(const struct schema *schema, struct rows rows) {
  if (!schema->tree.nodes) return rows.count * schema->column_count;
  return rows.count * schema->tree.record_width + rows.list_cells;
}

uint64_t schema_body_bound(const struct schema *schema, struct rows rows, size_t alignment) {
  uint64_t slack = schema->column_count * (BUFFERS * alignment + sizeof(uint32_t));
  const struct json_tree *tree = &schema->tree;
  uint64_t bits = rows.count * schema->row_bits + tree_list_room(tree, rows) * tree->inner_bits;
  uint64_t texts = !schema->has_text ? 0 : tree->nodes ? tree->overlap : 1;
  return slack + bits / 8 + texts * rows_size(rows);
}

uint64_t schema_lay_out(const struct schema *schema, const struct conversion *conversion,
                        size_t alignment, struct array_layout *arrays) {
  uint64_t size = 0;
  for (uint32_t place = 0; place < schema->column_count; place++) {
    const struct column *column = &schema->fields[schema->chosen[place]];
    const struct column_tally *tally = &conversion->tallies[place];
    const uint64_t rows = tally->length;
    const uint64_t sizes[BUFFERS] = {
        [VALIDITY] = tally->null_count > 0 ? (rows + 7) / 8 : 0,
        [VALUES] = ((rows + type_has_offsets(column->type)) * column->bits + 7) / 8,
        [TEXT] = type_is_text(column->type) ? tally->text_size : 0,
    };
    arrays[place] = (struct array_layout){.length = rows, .null_count = tally->null_count};
    for (int i = 0; i < BUFFERS; i++) {
      arrays[place].buffers[i] = (struct buffer_layout){size, sizes[i]};
      size += (sizes[i] + alignment - 1) / alignment * alignment;
    }
  }
  return size;
}
