// Copies a conversion's columns from the grid into a body of zeros. A warp takes a band of a
// column.
#include "kernels/cuda/errors.h"
#include "kernels/cuda/grid.h"

namespace cleave {
namespace {

constexpr unsigned ALL_THREADS = ~0U;

// A longer text gets the whole warp to itself.
constexpr uint32_t MOST_SHORT_TEXT = 96;

struct Text {
  const uint8_t *from;
  uint32_t written, size;  // with its quotes doubled, and without
  uint32_t start;          // in the column's text
};

__device__ uint32_t thread_in_warp() {
  return threadIdx.x % WARP;
}

__device__ uint32_t warp_inclusive_sum(uint32_t value) {
  for (uint32_t distance = 1; distance < WARP; distance *= 2) {
    uint32_t earlier = __shfl_up_sync(ALL_THREADS, value, distance);
    if (thread_in_warp() >= distance) value += earlier;
  }
  return value;
}

__device__ const uint8_t *address_of(const uint8_t *own, int thread) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a shuffle takes no pointer
  return reinterpret_cast<const uint8_t *>(
      __shfl_sync(ALL_THREADS, reinterpret_cast<unsigned long long>(own), thread));
}

// A thread takes a byte of all the short texts laid end to end, and searches for whose it is.
__device__ void copy_short_texts(Text text, bool is_short, uint8_t *to) {
  uint32_t size = is_short ? text.size : 0, end = warp_inclusive_sum(size);
  uint32_t total = __shfl_sync(ALL_THREADS, end, WARP - 1);
  const uint8_t *from = text.from - (end - size);
  uint32_t shift = text.start - (end - size);
  for (uint32_t first = 0; first < total; first += WARP) {
    uint32_t at = first + thread_in_warp();
    int owner = 0;
    for (int step = WARP / 2; step > 0; step /= 2) {
      if (__shfl_sync(ALL_THREADS, end, owner + step - 1) <= at) owner += step;
    }
    const uint8_t *source = address_of(from, owner);
    uint32_t place = __shfl_sync(ALL_THREADS, shift, owner) + at;
    if (at < total) to[place] = source[at];
  }
}

// Leaves out every second quote. `quote` is -1 if there is none to leave out.
__device__ void copy_long_text(Text text, int quote, uint8_t *to) {
  constexpr int LOADS = 4, PAST_END = -2;
  uint32_t quotes = 0;
  for (uint32_t first = 0; first < text.written; first += LOADS * WARP) {
    int bytes[LOADS];
#pragma unroll
    for (uint32_t i = 0, at = first + thread_in_warp(); i < LOADS; i++, at += WARP) {
      bytes[i] = at < text.written ? text.from[at] : PAST_END;
    }
#pragma unroll
    for (uint32_t i = 0, at = first + thread_in_warp(); i < LOADS; i++, at += WARP) {
      unsigned mask = __ballot_sync(ALL_THREADS, bytes[i] == quote);
      uint32_t before = quotes + __popc(mask & ((1U << thread_in_warp()) - 1));
      bool is_kept = bytes[i] != PAST_END && !(bytes[i] == quote && before % 2);
      if (is_kept && at - before / 2 < text.size) to[text.start + at - before / 2] = bytes[i];
      quotes += __popc(mask);
    }
  }
}

__device__ void pack_texts(const Grid &grid, const column &column, uint32_t row, int quote,
                           uint32_t *offsets, uint8_t *to) {
  uint64_t sizes = grid.track(column.track + 1)[row];
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a track holds words
  Text text = {reinterpret_cast<const uint8_t *>(grid.track(column.track)[row]),
               static_cast<uint32_t>(sizes >> 32), static_cast<uint32_t>(sizes), 0};
  uint32_t end =
      grid.text_starts[grid.band_index(column.place, row / WARP)] + warp_inclusive_sum(text.size);
  if (row < grid.row_count) offsets[row + 1] = end;
  text.start = end - text.size;

  bool is_short = text.size == text.written && text.size <= MOST_SHORT_TEXT;
  copy_short_texts(text, is_short, to);
  for (unsigned rest = __ballot_sync(ALL_THREADS, !is_short); rest; rest &= rest - 1) {
    int owner = __ffs(static_cast<int>(rest)) - 1;
    Text other = {address_of(text.from, owner), __shfl_sync(ALL_THREADS, text.written, owner),
                  __shfl_sync(ALL_THREADS, text.size, owner),
                  __shfl_sync(ALL_THREADS, text.start, owner)};
    copy_long_text(other, other.size == other.written ? -1 : quote, to);
  }
}

// A bitmap is written in whole words, which its padding has room for.
__device__ void pack_values(const Grid &grid, const column &column, uint32_t row, void *to) {
  uint64_t word = grid.track(column.track)[row];
  if (column.bits == 1) {
    unsigned bits = __ballot_sync(ALL_THREADS, word != 0);
    if (thread_in_warp() == 0) static_cast<uint32_t *>(to)[row / WARP] = bits;
  }
  if (row >= grid.row_count) return;
  if (column.bits == 8) static_cast<uint8_t *>(to)[row] = static_cast<uint8_t>(word);
  if (column.bits == 16) static_cast<uint16_t *>(to)[row] = static_cast<uint16_t>(word);
  if (column.bits == 32) static_cast<uint32_t *>(to)[row] = static_cast<uint32_t>(word);
  if (column.bits == 64) static_cast<uint64_t *>(to)[row] = word;
  if (column.bits == 128) {
    static_cast<ulonglong2 *>(to)[row] = {word, grid.track(column.track + 1)[row]};
  }
}

// Neighbouring warps take the same rows, whose text is then in the cache.
__global__ __launch_bounds__(THREADS) void pack_columns(const __grid_constant__ schema schema,
                                                        const __grid_constant__ Grid grid,
                                                        const array_layout *arrays, uint8_t *body) {
  uint32_t warp = blockIdx.x * WARPS + threadIdx.x / WARP;
  uint32_t place = warp % schema.column_count, band = warp / schema.column_count;
  if (band >= grid.band_count) return;
  const column column = schema.fields[schema.chosen[place]];
  const array_layout &array = arrays[place];
  uint32_t row = band * WARP + thread_in_warp();
  uint8_t *values = body + array.buffers[1].offset;
  if (thread_in_warp() == 0 && array.null_count > 0) {
    reinterpret_cast<uint32_t *>(body + array.buffers[0].offset)[band] =
        grid.validity[grid.band_index(place, band)];
  }
  if (type_is_text(column.type)) {
    pack_texts(grid, column, row, schema.syntax.quote, reinterpret_cast<uint32_t *>(values),
               body + array.buffers[2].offset);
  } else {
    pack_values(grid, column, row, values);
  }
}

}  // namespace

void launch_pack(const Queue &queue, const schema &schema, const Grid &grid,
                 const array_layout *arrays, uint8_t *body) {
  int blocks = divide_up(static_cast<int>(grid.band_count * schema.column_count), WARPS);
  pack_columns<<<blocks, THREADS, 0, queue.stream>>>(schema, grid, arrays, body);
  check(cudaGetLastError());
}

}  // namespace cleave
