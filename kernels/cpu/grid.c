// The CPU engine's side of table_backend.
#include "kernels/cpu/grid.h"

#include <stdlib.h>

#include "kernels/cpu/lane.h"

// A tile's cells stay in the first cache. In a wide table they cannot, but a few rows at a time
// still save a miss for each cell that is written.
enum { TILE_CELLS = 1536, TILE_LEAST_ROWS = 8 };

void *carve(uintptr_t *next, size_t size) {
  uintptr_t part = *next;
  *next += (size + 63) / 64 * 64;
  return (void *)part;  // NOLINT(performance-no-int-to-ptr): the scratch may be NULL, to measure it
}

struct grid grid_at(void *scratch, const struct schema *schema, const struct rows *rows) {
  struct grid grid = {.stride = rows->count, .tile_rows = TILE_CELLS / schema->field_count};
  if (grid.tile_rows < TILE_LEAST_ROWS) grid.tile_rows = TILE_LEAST_ROWS;
  if (grid.tile_rows > TILE_MOST_ROWS) grid.tile_rows = TILE_MOST_ROWS;
  if (grid.tile_rows > rows->count) grid.tile_rows = rows->count;
  uintptr_t next = (uintptr_t)scratch;
  grid.cells = carve(&next, grid.tile_rows * schema->field_count * sizeof *grid.cells);
  grid.tracks = carve(&next, schema->track_count * grid.stride * sizeof *grid.tracks);
  grid.validity = carve(&next, schema->column_count * grid_bitmap_size(&grid));
  grid.shadow = carve(&next, rows_size(*rows));
  grid.size = next - (uintptr_t)scratch;
  return grid;
}

static struct prepared_schema *prepare(struct engine *engine, const struct schema *schema,
                                       struct failure *failure) {
  (void)engine;
  (void)schema;
  struct prepared_schema *prepared = malloc(sizeof *prepared);
  if (!prepared) fail(failure, FAILURE_LIMIT, "out of memory");
  return prepared;
}

static void release(struct prepared_schema *prepared) {
  free(prepared);
}

static size_t scratch_size(const struct schema *schema, const struct rows *rows) {
  return schema->tree.nodes ? nested_scratch_size(schema, rows) : grid_at(NULL, schema, rows).size;
}

static bool convert(struct lane *lane, const struct prepared_schema *prepared,
                    struct conversion *conversion, struct failure *failure) {
  (void)failure;
  const struct schema *schema = prepared->schema;
  if (schema->tree.nodes) {
    nested_convert(&lane->chunk, schema, conversion);
  } else {
    bool has_avx2 = ((const struct cpu_engine *)lane->engine)->vector->has_avx2;
    cpu_convert(&lane->chunk, schema, has_avx2, conversion);
  }
  return true;
}

static bool pack(struct lane *lane, const struct prepared_schema *prepared,
                 const struct conversion *conversion, const struct body *body,
                 struct failure *failure) {
  (void)failure;
  if (prepared->schema->tree.nodes) {
    nested_pack(&lane->chunk, prepared->schema, conversion, body);
  } else {
    cpu_pack(prepared->schema, conversion, body);
  }
  return true;
}

const struct table_backend cpu_tables = {prepare, release, scratch_size, convert, pack};
