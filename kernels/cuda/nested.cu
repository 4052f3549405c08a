// Reads JSON records into the grid, a depth at a time: see tree.h. Scopes are laid out on the
// device, so the host queues all steps at once, and does not know the length of a track. A column
// of blocks therefore takes each node, and strides over its slots.
#include <algorithm>

#include "kernels/cuda/bands.cuh"
#include "kernels/cuda/errors.h"

namespace cleave {
namespace {

// Records are few for a chunk, so small blocks spread them over more processors.
constexpr int RECORD_THREADS = 64;

// Long ones are fewer still, and a warp's threads mostly take turns. So only some get a record.
constexpr uint32_t LONG_RECORD = 1024;
constexpr int LONG_SPACING = 2;

__global__ __launch_bounds__(RECORD_THREADS,
                             1) void split_records(const __grid_constant__ schema schema,
                                                   const __grid_constant__ Grid grid,
                                                   uint32_t spacing) {
  uint32_t row = (blockIdx.x * RECORD_THREADS + threadIdx.x) / spacing;
  if (row >= grid.row_count || threadIdx.x % spacing) return;
  const uint32_t *bounds = grid.bounds + row * grid.bound_step;
  uint8_t verdict = tree_split_record(&schema.tree, &grid.json, row, bounds[0], bounds[1]);
  grid.verdicts[row] = verdict;
  note_found(grid, verdict);
}

__device__ void blame_record(const Grid &grid, uint32_t row, uint8_t verdict) {
  if (!verdict) return;
  atomicOr(reinterpret_cast<uint32_t *>(grid.verdicts) + row / 4, uint32_t{verdict} << row % 4 * 8);
  note_found(grid, verdict);
}

__device__ void store_band(const Grid &grid, const column &column, uint32_t band,
                           const json_reading &reading, uint32_t amount) {
  unsigned valid = __ballot_sync(ALL_THREADS, reading.result == CELL_VALUE);
  unsigned unfit = __ballot_sync(ALL_THREADS, reading.result == CELL_UNFIT);
  uint32_t size = __reduce_add_sync(ALL_THREADS, amount);
  if (reading.halves) atomicAdd(&grid.findings->half_count, reading.halves);
  if (thread_in_warp() > 0 || column.place == NOT_CHOSEN) return;
  grid.validity[band] = valid;
  grid.starts[band] = size;
  if (unfit) atomicAdd(&grid.tallies[column.place].unfit_count, __popc(unfit));
}

// The slots that round a track up have no values.
__global__ __launch_bounds__(CONVERT_THREADS,
                             1) void read_nodes(const __grid_constant__ schema schema,
                                                const __grid_constant__ Grid grid,
                                                uint32_t first_node) {
  const json_node &node = schema.tree.nodes[first_node + blockIdx.x];
  const column column = schema.fields[first_node + blockIdx.x];
  const uint32_t first = node_first_cell(&node, &grid.json);
  const bool is_parsed = !type_is_text(column.type) && !type_is_nested(column.type);
  for (uint32_t slot = blockIdx.y * CONVERT_THREADS + threadIdx.x;
       slot < grid.json.scopes[node.scope].stride; slot += gridDim.y * CONVERT_THREADS) {
    json_cell cell = grid.json.cells[first + slot];
    json_reading reading = node_read(&schema.tree, &node, &column, &grid.json, slot, &cell);
    uint32_t fits = column.fits;
    __syncwarp();
    if (is_parsed) {
      cell_value value = {};
      if (reading.result == CELL_UNDECIDED)
        reading.result = column_read(&column, reading.raw, &schema.options, &fits, &value);
      reading.result = break_ties(reading.result, column, reading.raw, schema.options, value);
      reinterpret_cast<ulonglong2 *>(grid.json.cells)[first + slot] = {value.low, value.high};
    } else {
      grid.json.cells[first + slot] = cell;
    }
    blame_record(grid, cell.row, node_judge(&node, &column, reading, fits));
    store_band(grid, column, (first + slot) / WARP, reading, cell.amount);
  }
}

// A block for each node. A list then takes room for its scope, if that much is left.
__global__ __launch_bounds__(TALLY_THREADS) void tally_nodes(const __grid_constant__ schema schema,
                                                             const __grid_constant__ Grid grid,
                                                             uint32_t first_node) {
  const json_node &node = schema.tree.nodes[first_node + blockIdx.x];
  const column &column = schema.fields[first_node + blockIdx.x];
  if (column.place == NOT_CHOSEN) return;
  uint32_t length = tally_bands(grid, column, node_first_cell(&node, &grid.json) / WARP,
                                grid.json.scopes[node.scope].length);
  if (threadIdx.x > 0 || column.type.kind != TYPE_LIST) return;
  uint64_t size = uint64_t{scope_of(0, length).stride} * node.inner_width;
  uint64_t taken = atomicAdd(&grid.findings->list_cells, size);
  if (taken + size <= grid.list_room)
    grid.json.scopes[node.inner_scope] = scope_of(grid.record_cells + taken, length);
}

__global__ __launch_bounds__(CONVERT_THREADS,
                             1) void split_lists(const __grid_constant__ schema schema,
                                                 const __grid_constant__ Grid grid,
                                                 uint32_t first_node) {
  const json_node &node = schema.tree.nodes[first_node + blockIdx.x];
  if (schema.fields[first_node + blockIdx.x].type.kind != TYPE_LIST) return;
  const uint32_t first = node_first_cell(&node, &grid.json);
  for (uint32_t slot = blockIdx.y * CONVERT_THREADS + threadIdx.x;
       slot < grid.json.scopes[node.scope].stride; slot += gridDim.y * CONVERT_THREADS) {
    json_cell cell = grid.json.cells[first + slot];
    uint32_t end = grid.starts[(first + slot) / WARP] + warp_inclusive_sum(cell.amount);
    node_split_array(&node, &grid.json, cell, end - cell.amount);
  }
}

}  // namespace

dim3 blocks_for_tracks(const Grid &grid, uint32_t track_count, uint32_t slots_per_block) {
  constexpr uint32_t MOST_ROWS_OF_BLOCKS = 16384;
  uint32_t slots = std::max(grid.row_count, grid.list_room / track_count);
  return {track_count, std::min((slots - 1) / slots_per_block + 1, MOST_ROWS_OF_BLOCKS)};
}

void launch_nested(const Queue &queue, const struct schema &on_host, const schema &schema,
                   const Grid &grid) {
  size_t cell_count = size_t{grid.record_cells} + grid.list_room;
  check(cudaMemsetAsync(grid.json.cells, 0, cell_count * sizeof(json_cell), queue.stream));
  int spacing = grid.size / grid.row_count >= LONG_RECORD ? LONG_SPACING : 1;
  int record_blocks = divide_up(static_cast<int>(grid.row_count), RECORD_THREADS / spacing);
  split_records<<<record_blocks, RECORD_THREADS, 0, queue.stream>>>(schema, grid, spacing);
  uint32_t tallied = 1;
  for (uint32_t depth = 1; depth < schema.tree.depth_count; depth++) {
    uint32_t first = schema.tree.depth_ends[depth - 1], end = schema.tree.depth_ends[depth];
    bool has_lists = std::any_of(on_host.fields + first, on_host.fields + end,
                                 [](const column &field) { return field.type.kind == TYPE_LIST; });
    dim3 blocks = blocks_for_tracks(grid, end - first, CONVERT_THREADS);
    read_nodes<<<blocks, CONVERT_THREADS, 0, queue.stream>>>(schema, grid, first);
    if (!has_lists && end < schema.field_count) continue;
    tally_nodes<<<end - tallied, TALLY_THREADS, 0, queue.stream>>>(schema, grid, tallied);
    tallied = end;
    if (has_lists) split_lists<<<blocks, CONVERT_THREADS, 0, queue.stream>>>(schema, grid, first);
  }
  check(cudaGetLastError());
}

}  // namespace cleave
