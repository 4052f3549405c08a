// Reads CSV rows into the grid, and tallies its columns.
#include <algorithm>

#include "kernels/cuda/bands.cuh"
#include "kernels/cuda/delimiters.cuh"
#include "kernels/cuda/errors.h"

namespace cleave {
namespace {

constexpr int ROWS = CONVERT_THREADS;  // of a block

// Of a processor, at once. With one more the full parsers would spill.
constexpr int RESIDENT_BLOCKS = 5;

// A block whose rows fit copies them to shared memory, where threads that each read their own row
// do not wait for one another's cache lines.
constexpr size_t MOST_STAGE = 40 << 10;

constexpr uint32_t NO_PLANES = UINT32_MAX;

// A row, and where its thread reads it.
struct Row {
  uint32_t index;
  uint32_t first_bit = NO_PLANES;
  const uint8_t *in_global;
  row_reader reader;
  uint8_t verdict;
};

// Returns where offset 0 would be in the stage, or in the chunk if the rows do not fit.
__device__ const uint8_t *stage_rows(const Grid &grid, uint32_t stage_size) {
  extern __shared__ uint4 stage[];
  uint32_t first = blockIdx.x * ROWS, last = min(first + ROWS, grid.row_count) - 1;
  if (first == 0 && grid.first) first++;
  if (first > last) return grid.text;
  uint32_t begin = grid.bounds[first * grid.bound_step];
  uint32_t skew = reinterpret_cast<uintptr_t>(grid.text + begin) % GROUP;
  uint32_t size = skew + grid.bounds[last * grid.bound_step + 1] - begin;
  if (size > stage_size) return grid.text;
  const auto *from = reinterpret_cast<const uint4 *>(grid.text + begin - skew);
#pragma unroll 4
  for (uint32_t i = threadIdx.x; i * GROUP < size; i += ROWS) stage[i] = __ldg(from + i);
  __syncthreads();
  return reinterpret_cast<const uint8_t *>(stage) + skew - begin;
}

// A thread past the last row gets one that has ended.
__device__ Row row_open(const Grid &grid, const uint8_t *staged) {
  Row row = {};
  row.index = blockIdx.x * ROWS + threadIdx.x;
  row.reader.has_ended = true;
  if (row.index >= grid.row_count) return row;
  const uint32_t *bounds = grid.bounds + row.index * grid.bound_step;
  bool is_apart = row.index == 0 && grid.first;
  row.in_global = is_apart ? grid.first : grid.text + bounds[0];
  const uint8_t *at = is_apart ? grid.first : staged + bounds[0];
  row.reader = row_reader_of({at, at + (bounds[1] - bounds[0])}, grid.shadow + bounds[0]);
  if (grid.delimiters.words && !is_apart) row.first_bit = row.in_global - grid.delimiters.origin;
  return row;
}

__device__ void store_text(const Grid &grid, const column &column, const Row &row,
                           const field &field, bool is_valid) {
  uint32_t written = is_valid ? slice_size(field.cell.text) : 0;
  uint32_t size = is_valid ? written - field.doubled : 0;
  const uint8_t *at = field.cell.text.at;
  if (!field.is_in_shadow) at = row.in_global + (at - row.reader.begin);
  grid.track(column.track)[row.index] = reinterpret_cast<uint64_t>(at);
  grid.track(column.track + 1)[row.index] = uint64_t{written} << 32 | size;
  uint32_t sum = __reduce_add_sync(ALL_THREADS, size);
  if (threadIdx.x % WARP == 0) grid.starts[grid.band_index(column.place, row.index / WARP)] = sum;
}

// Nulls, the short path, and text that is known to be UTF-8. Any other cell is undecided.
__device__ cell_result read_plainly(const schema &schema, const column &column, raw_cell cell,
                                    bool is_utf8, cell_value &value) {
  if (cell_is_null(cell, &schema.options)) return CELL_NULL;
  bool is_read = column.has_short_path
                     ? column_read_plain(&column, cell.text, &schema.options, &value.low)
                     : is_utf8 && column_is_just_text(&column);
  return is_read ? CELL_VALUE : CELL_UNDECIDED;
}

__device__ void note_misfits(column_tally &tally, const column &column, cell_result result,
                             uint32_t fits) {
  unsigned unfit = __ballot_sync(ALL_THREADS, result == CELL_UNFIT);
  fits = __reduce_and_sync(ALL_THREADS, fits);
  if (thread_in_warp() > 0) return;
  if (unfit) atomicAdd(&tally.unfit_count, __popc(unfit));
  if (fits != column.fits && (tally.fits & ~fits)) atomicAnd(&tally.fits, fits);
}

__device__ __forceinline__ cell_result read_in_full(const schema &schema, const Grid &grid,
                                                    const column column, Row &row, field &field,
                                                    cell_value &value) {
  if (field.doubled > 0 && !(column_is_just_text(&column) && schema.options.nulls_size == 0)) {
    field_undouble(&field, &row.reader, static_cast<uint8_t>(schema.syntax.quote));
  }
  uint32_t fits = column.fits;
  cell_result result = column_read(&column, field.cell, &schema.options, &fits, &value);
  result = break_ties(result, column, field.cell, schema.options, value);
  if (result == CELL_UNFIT) row.verdict |= column_blame(&column, &schema);
  note_misfits(grid.tallies[column.place], column, result, fits);
  return result;
}

__device__ __forceinline__ void read_field(const schema &schema, const Grid &grid,
                                           const column &column, Row &row, field field,
                                           bool is_utf8) {
  cell_value value = {};
  cell_result result = read_plainly(schema, column, field.cell, is_utf8, value);
  if (__any_sync(ALL_THREADS, result == CELL_UNDECIDED))
    result = read_in_full(schema, grid, column, row, field, value);
  if (type_is_text(column.type)) {
    store_text(grid, column, row, field, result == CELL_VALUE);
  } else {
    uint64_t *word = grid.track(column.track) + row.index;
    *word = value.low;
    if (column.bits > 64) word[grid.band_count * WARP] = value.high;
  }
  unsigned valid = __ballot_sync(ALL_THREADS, result == CELL_VALUE);
  if (thread_in_warp() == 0) grid.validity[grid.band_index(column.place, row.index / WARP)] = valid;
}

// By the planes if it can, which it then says.
__device__ __forceinline__ bool take_field(const schema &schema, const Grid &grid, Row &row,
                                           field &field) {
  uint32_t bit = row.first_bit + static_cast<uint32_t>(row.reader.at - row.reader.begin);
  bool is_marked = row.first_bit != NO_PLANES && !row.reader.has_ended &&
                   field_take_marked(grid.delimiters.words, bit, row.reader, field);
  if (!is_marked) field = field_take(&row.reader, &schema.syntax);
  return is_marked;
}

__global__ __launch_bounds__(ROWS, RESIDENT_BLOCKS) void convert_rows(
    const __grid_constant__ schema schema, const __grid_constant__ Grid grid, uint32_t stage_size) {
  Row row = row_open(grid, stage_rows(grid, stage_size));
  if (row.index / WARP >= grid.band_count) return;
  const bool is_utf8 = !grid.findings->has_bad_utf8;
  bool is_short = false;
  for (uint32_t i = 0; i < schema.field_count; i++) {
    is_short = row.reader.has_ended;
    field field;
    bool is_marked = take_field(schema, grid, row, field);
    __syncwarp();
    if (schema.fields[i].place != NOT_CHOSEN)
      read_field(schema, grid, schema.fields[i], row, field, is_marked && is_utf8);
  }
  if (row.index >= grid.row_count) return;
  uint8_t shape = row_judge(&row.reader, is_short, &schema);
  uint8_t verdict = shape ? shape : row.verdict;
  grid.verdicts[row.index] = verdict;
  note_found(grid, verdict);
}

// A block for each column.
__global__ __launch_bounds__(TALLY_THREADS) void tally_columns(const column *fields,
                                                               const uint32_t *chosen,
                                                               const __grid_constant__ Grid grid) {
  tally_bands(grid, fields[chosen[blockIdx.x]], grid.band_index(blockIdx.x, 0), grid.row_count);
}

}  // namespace

void launch_convert(const Queue &queue, const schema &schema, const Grid &grid) {
  size_t usual = size_t{grid.size} * ROWS / grid.row_count;
  size_t stage =
      usual > MOST_STAGE ? 0 : std::min(usual + usual / 8 + 512, MOST_STAGE) / GROUP * GROUP;
  int blocks = divide_up(static_cast<int>(grid.row_count), ROWS);
  if (grid.delimiters.words) launch_delimiters(queue, schema.syntax, grid);
  convert_rows<<<blocks, ROWS, stage, queue.stream>>>(schema, grid, static_cast<uint32_t>(stage));
  check(cudaGetLastError());
  tally_columns<<<schema.column_count, TALLY_THREADS, 0, queue.stream>>>(schema.fields,
                                                                         schema.chosen, grid);
  check(cudaGetLastError());
}

}  // namespace cleave
