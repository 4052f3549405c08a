// Copies a conversion's columns from the grid into a body of zeros. A warp takes a band of a
// column. Long rows make few bands, so several warps then share each band's long texts.
#include <algorithm>

#include "kernels/cuda/errors.h"
#include "kernels/cuda/texts.cuh"

namespace cleave {
namespace {

// A longer text gets the whole warp to itself.
constexpr uint32_t MOST_SHORT_TEXT = 96;

// One thread's part in the pack of a band.
struct Slot {
  uint32_t index;
  size_t band;  // in the grid's validity and starts
  cell_value value;
  Text text;  // a list has only a size
};

__device__ bool shares_first() {
  return blockIdx.z == 0;
}

// Where escapes are dense, a thread is as fast as a warp.
template <bool IS_JSON>
__device__ void pack_texts(Text text, int quote, uint8_t *to) {
  bool is_plain = text.size == text.written, is_short = text.size <= MOST_SHORT_TEXT;
  bool is_alone = IS_JSON && !is_plain && (is_short || text.written - text.size > text.size / 8);
  if (shares_first()) {
    if (is_alone) json_unescape({text.from, text.from + text.written}, to + text.start, text.size);
    if (is_plain && is_short) copy_short_text(text.from, text.size, to + text.start);
  }
  bool is_long = !is_alone && !(is_plain && is_short) && thread_in_warp() % gridDim.z == blockIdx.z;
  for (unsigned rest = __ballot_sync(ALL_THREADS, is_long); rest; rest &= rest - 1) {
    Text other = text_of_thread(text, __ffs(static_cast<int>(rest)) - 1);
    if (IS_JSON && other.size != other.written) {
      copy_escaped_text(other, to);
    } else {
      copy_long_text(other, other.size == other.written ? -1 : quote, to);
    }
  }
}

// A bitmap is written in whole words, which its padding has room for.
__device__ void pack_values(const Slot &slot, uint32_t bits, bool is_inside, void *to) {
  uint64_t word = slot.value.low;
  if (bits == 1) {
    unsigned truths = __ballot_sync(ALL_THREADS, word != 0);
    if (thread_in_warp() == 0) static_cast<uint32_t *>(to)[slot.index / WARP] = truths;
  }
  if (!is_inside) return;
  if (bits == 8) static_cast<uint8_t *>(to)[slot.index] = static_cast<uint8_t>(word);
  if (bits == 16) static_cast<uint16_t *>(to)[slot.index] = static_cast<uint16_t>(word);
  if (bits == 32) static_cast<uint32_t *>(to)[slot.index] = static_cast<uint32_t>(word);
  if (bits == 64) static_cast<uint64_t *>(to)[slot.index] = word;
  if (bits == 128) static_cast<ulonglong2 *>(to)[slot.index] = {word, slot.value.high};
}

template <bool IS_JSON>
__device__ void pack_band(const schema &schema, const Grid &grid, const column &column,
                          const array_layout &array, Slot slot, uint8_t *body) {
  uint8_t *values = body + array.buffers[1].offset;
  bool is_inside = slot.index < array.length;
  if (shares_first() && thread_in_warp() == 0 && array.null_count > 0) {
    reinterpret_cast<uint32_t *>(body + array.buffers[0].offset)[slot.index / WARP] =
        grid.validity[slot.band];
  }
  if (!type_has_offsets(column.type)) {
    pack_values(slot, column.bits, is_inside, values);
    return;
  }
  uint32_t end = grid.starts[slot.band] + warp_inclusive_sum(slot.text.size);
  if (shares_first() && is_inside) reinterpret_cast<uint32_t *>(values)[slot.index + 1] = end;
  slot.text.start = end - slot.text.size;
  if (type_is_text(column.type))
    pack_texts<IS_JSON>(slot.text, schema.syntax.quote, body + array.buffers[2].offset);
}

__device__ Slot slot_of_row(const Grid &grid, const column &column, uint32_t row) {
  Slot slot = {row, grid.band_index(column.place, row / WARP), {grid.track(column.track)[row]}};
  if (type_is_text(column.type) || column.bits > 64)
    slot.value.high = grid.track(column.track + 1)[row];
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a track holds words
  slot.text = {reinterpret_cast<const uint8_t *>(slot.value.low),
               static_cast<uint32_t>(slot.value.high >> 32),
               static_cast<uint32_t>(slot.value.high)};
  return slot;
}

__device__ Slot slot_of_cell(const Grid &grid, uint32_t first_cell, uint32_t index) {
  Slot slot = {index, (first_cell + index) / WARP};
  json_cell cell = grid.json.cells[first_cell + index];
  memcpy(&slot.value, &cell, sizeof cell);
  slot.text = {cell_value_of(&grid.json, cell).text.at, cell.size, cell.amount};
  return slot;
}

// Neighbouring blocks take the same rows, whose text is then in the cache.
template <bool IS_JSON>
__global__ __launch_bounds__(THREADS, 4) void pack_columns(const __grid_constant__ schema schema,
                                                           const __grid_constant__ Grid grid,
                                                           const array_layout *arrays,
                                                           uint8_t *body) {
  const uint32_t field = schema.chosen[blockIdx.x];
  const column column = schema.fields[field];
  const array_layout &array = arrays[blockIdx.x];
  if (!shares_first() && !type_is_text(column.type)) return;
  const uint32_t first_cell = IS_JSON ? node_first_cell(&schema.tree.nodes[field], &grid.json) : 0;
  for (uint32_t index = blockIdx.y * THREADS + threadIdx.x; index - thread_in_warp() < array.length;
       index += gridDim.y * THREADS) {
    Slot slot = IS_JSON ? slot_of_cell(grid, first_cell, index) : slot_of_row(grid, column, index);
    pack_band<IS_JSON>(schema, grid, column, array, slot, body);
  }
}

}  // namespace

void launch_pack(const Queue &queue, const schema &schema, const Grid &grid,
                 const array_layout *arrays, uint8_t *body) {
  constexpr uint32_t BYTES_PER_SHARE = 192;  // of a row
  constexpr uint32_t SHORT_BANDS = 4;        // for a warp, since one costs less than its set-up
  if (schema.column_count == 0) return;
  uint32_t per_row = grid.size / grid.row_count;
  bool is_long = per_row / schema.column_count > MOST_SHORT_TEXT / 2;
  dim3 blocks = blocks_for_tracks(grid, schema.column_count, THREADS * (is_long ? 1 : SHORT_BANDS));
  if (is_long) blocks.z = std::clamp<uint32_t>(per_row / BYTES_PER_SHARE, 1, WARP);
  auto *kernel = schema.tree.nodes ? pack_columns<true> : pack_columns<false>;
  kernel<<<blocks, THREADS, 0, queue.stream>>>(schema, grid, arrays, body);
  check(cudaGetLastError());
}

}  // namespace cleave
