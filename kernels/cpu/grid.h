// The CPU engine's conversion of rows to columns, and the scratch memory that it leaves for a pack.
//
// Rows are taken a tile at a time. They are first cut into cells (cut.c), and then each column's
// cells are read in one tight loop (convert.c), in which the branches go the same way.
#pragma once

#include "kernels/backend.h"
#include "kernels/columns/schema.h"

// So many bytes can be read from the start of a cell that is roomy.
enum { CELL_ROOM = 32 };

enum { TILE_MOST_ROWS = 256 };

struct cell {
  const uint8_t *at;
  uint32_t size;
  uint32_t flags;  // enum cell_flag, and above them how many of its quotes are doubled
};

enum cell_flag { CELL_ROOMY = 1, CELL_QUOTED = 2, CELL_DECODED = 4, CELL_FLAG_BITS = 3 };

struct grid {
  size_t stride;      // of a track, in words
  uint64_t *tracks;   // a word for each row, or with the next track two: a decimal or a cell
  uint8_t *validity;  // a bitmap for each column
  size_t tile_rows;
  struct cell *cells;  // of one tile, row by row
  uint8_t *shadow;     // by position, from the first row's start
  size_t size;
};

struct grid grid_at(void *scratch, const struct schema *schema, const struct rows *rows);

static inline uint64_t *grid_track(const struct grid *grid, const struct column *column) {
  return grid->tracks + column->track * grid->stride;
}

static inline size_t grid_bitmap_size(const struct grid *grid) {
  return (grid->stride + 7) / 8;
}

static inline uint8_t *grid_validity(const struct grid *grid, const struct column *column) {
  return grid->validity + column->place * grid_bitmap_size(grid);
}

static inline uint32_t cell_value_size(struct cell cell) {
  return cell.size - (cell.flags >> CELL_FLAG_BITS);
}

// Fills one cell for each field, and returns the verdict on the row's shape. Bytes up to `limit`
// can be read.
uint8_t row_cut(const struct schema *schema, struct slice row, const uint8_t *limit,
                uint8_t *shadow, struct cell *cells);

void cpu_convert(const struct chunk *chunk, const struct schema *schema, bool has_avx2,
                 struct conversion *conversion);
void cpu_pack(const struct schema *schema, const struct conversion *conversion,
              const struct body *body);

// nested.c has the same for JSON, and shares these parts.
size_t nested_scratch_size(const struct schema *schema, const struct rows *rows);
void nested_convert(const struct chunk *chunk, const struct schema *schema,
                    struct conversion *conversion);
void nested_pack(const struct chunk *chunk, const struct schema *schema,
                 const struct conversion *conversion, const struct body *body);

void *carve(uintptr_t *next, size_t size);
void pack_validity(const uint8_t *bits, const struct array_layout *array, uint8_t *body);
void pack_values(const uint64_t *words, size_t count, uint32_t bits, uint8_t *to);
void body_zero_padding(const struct body *body, uint32_t column_count);

extern const struct table_backend cpu_tables;
