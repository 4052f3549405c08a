// The CUDA engine's conversion of rows to columns, and the memory that it leaves for a pack.
//
// A thread takes a row, so a warp is always in one column: its threads mostly branch alike, and
// their stores coalesce. The 32 rows of a warp are a band. JSON has cells in place of tracks.
#pragma once

#include "kernels/columns/tree.h"
#include "kernels/cuda/launch.h"

namespace cleave {

// What a conversion has found, beside its tallies.
struct Findings {
  uint32_t found, half_count;
  unsigned long long list_cells;
  bool has_bad_utf8;  // anywhere in the text that has planes
};

struct alignas(8) DelimiterWord {
  uint32_t separators, quotes;
};

// Two planes of a bit for each byte, for CSV whose fields these alone can cut.
struct Delimiters {
  DelimiterWord *words;   // or NULL
  slice text;             // the rows that lie in the chunk
  const uint8_t *origin;  // the byte of bit 0: the start of the text's first group
};

// All on the device. Offsets count from the start of the conversion's first row.
struct Grid {
  const uint8_t *text;   // where offset 0 would be in the chunk
  const uint8_t *first;  // the bytes of row 0, if they are not there
  uint8_t *shadow;
  const uint32_t *bounds;  // row i is from bounds[i * bound_step] to the bound after that
  uint32_t bound_step;
  uint32_t row_count, band_count, size;

  uint64_t *tracks;  // a word for each row. Text has its address in one, and its sizes in the next
  uint32_t *validity;  // by column, a word for each band
  uint32_t *starts;    // likewise: the size of its texts or lists, and then the offset of the first
  uint8_t *verdicts;
  column_tally *tallies;
  Findings *findings;
  Delimiters delimiters;

  json_grid json;
  uint32_t record_cells, list_room;

  HOST_DEVICE uint64_t *track(uint32_t index) const {
    return tracks + size_t{index} * band_count * WARP;
  }
  HOST_DEVICE size_t band_index(uint32_t place, uint32_t band) const {
    return size_t{place} * band_count + band;
  }
};

// A column of blocks for each track, high enough for those of a usual length.
dim3 blocks_for_tracks(const Grid &grid, uint32_t track_count, uint32_t slots_per_block);

void launch_delimiters(const Queue &queue, const row_syntax &syntax, const Grid &grid);

// `schema` points to device memory. The first fills the grid from CSV, and the second from JSON.
void launch_convert(const Queue &queue, const schema &schema, const Grid &grid);
void launch_nested(const Queue &queue, const struct schema &on_host, const schema &schema,
                   const Grid &grid);
void launch_pack(const Queue &queue, const schema &schema, const Grid &grid,
                 const array_layout *arrays, uint8_t *body);

extern const table_backend TABLE_BACKEND;

}  // namespace cleave
