// Marks the separators and quotes in a conversion's text, and checks all of it as UTF-8. A row's
// thread then finds a field's end 32 bytes at a time, and need not read a text at all.
#include "kernels/cuda/errors.h"
#include "kernels/cuda/grid.h"
#include "kernels/cuda/search.cuh"

namespace cleave {
namespace {

constexpr uint32_t WORD_BYTES = 2 * GROUP;  // that a word of a plane stands for

__device__ uint32_t group_find(uint4 group, uint32_t byte) {
  uint32_t each = byte * 0x01010101U;
  return zero_bytes({group.x ^ each, group.y ^ each, group.z ^ each, group.w ^ each});
}

__device__ uint32_t group_find_high(uint4 group) {
  constexpr uint32_t HIGH = 0x80808080U;
  return zero_bytes({~group.x & HIGH, ~group.y & HIGH, ~group.z & HIGH, ~group.w & HIGH});
}

// Checks the characters that have a byte among `bytes`, where `high` marks those outside ASCII.
__device__ bool word_is_utf8(const uint8_t *bytes, uint32_t high, slice text) {
  slice rest = {bytes + __ffs(static_cast<int>(high)) - 1, text.end};
  for (int back = 0; back < 3 && rest.at > text.at && (*rest.at & 0xc0) == 0x80; back++) rest.at--;
  while (rest.at < text.end) {
    if (!slice_take_character(&rest)) return false;
    if (rest.at <= bytes) continue;
    auto done = static_cast<uint32_t>(rest.at - bytes);
    if (done >= WORD_BYTES || !(high >> done)) break;
    rest.at += __ffs(static_cast<int>(high >> done)) - 1;
  }
  return true;
}

__global__ __launch_bounds__(THREADS) void mark_delimiters(const Delimiters delimiters,
                                                           int separator, int quote,
                                                           Findings *findings) {
  const uint32_t word = blockIdx.x * THREADS + threadIdx.x;
  const uint8_t *bytes = delimiters.origin + size_t{word} * WORD_BYTES;
  const slice text = delimiters.text;
  if (bytes >= text.end) return;
  const auto *groups = reinterpret_cast<const uint4 *>(bytes);
  uint4 first = __ldg(groups), second = bytes + GROUP < text.end ? __ldg(groups + 1) : uint4{};
  delimiters.words[word] = {
      group_find(second, separator) << GROUP | group_find(first, separator),
      quote < 0 ? 0 : group_find(second, quote) << GROUP | group_find(first, quote)};

  if (!((first.x | first.y | first.z | first.w | second.x | second.y | second.z | second.w) &
        0x80808080U)) {
    return;
  }
  uint32_t high = group_find_high(second) << GROUP | group_find_high(first);
  if (bytes < text.at) high &= ~0U << (text.at - bytes);
  if (high && !word_is_utf8(bytes, high, text)) findings->has_bad_utf8 = true;
}

}  // namespace

void launch_delimiters(const Queue &queue, const row_syntax &syntax, const Grid &grid) {
  const Delimiters &delimiters = grid.delimiters;
  int size = static_cast<int>(delimiters.text.end - delimiters.origin);
  mark_delimiters<<<divide_up(size, THREADS * WORD_BYTES), THREADS, 0, queue.stream>>>(
      delimiters, syntax.separator[0], syntax.quote, grid.findings);
  check(cudaGetLastError());
}

}  // namespace cleave
