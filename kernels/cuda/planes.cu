// The context planes that come from the bytes alone: where a pattern or a delimiter matches.
#include <cub/warp/warp_scan.cuh>

#include "kernels/cuda/output.cuh"

namespace cleave {
namespace {

constexpr int FILTER_SIZE = 8;  // bytes of each run that the filter sees
constexpr int TILE_WORDS = TILE / 32;

__device__ uint4 load_group(const Piece &piece, int at) {
  bool readable = at + GROUP > -piece.before && at < piece.size + piece.after;
  return readable ? __ldg(reinterpret_cast<const uint4 *>(piece.data + at)) : uint4{};
}

// Shift-or, from the last byte to the first. Bit 7 says that no run starts at the latest byte, and
// the bits above it keep the earlier answers.
__device__ uint32_t filter_word(const uint8_t *filter, uint32_t misses, uint32_t word) {
#pragma unroll
  for (int i = 3; i >= 0; i--) misses = misses * 2 | filter[byte_of(word, i)];
  return misses;
}

__device__ uint32_t filter_group(const uint8_t *filter, uint32_t misses, uint4 group) {
  misses = filter_word(filter, filter_word(filter, misses, group.w), group.z);
  return filter_word(filter, filter_word(filter, misses, group.y), group.x);
}

// Which of the 32 bytes from `at` might start a run.
__device__ uint32_t find_candidates(const Piece &piece, const uint8_t *filter, int at) {
  uint4 low = load_group(piece, at);
  uint4 high = load_group(piece, at + GROUP);
  uint4 after = load_group(piece, at + 2 * GROUP);
  uint32_t misses = filter_word(filter, filter_word(filter, 0, after.y), after.x);
  uint32_t high_misses = filter_group(filter, misses, high);
  uint32_t low_misses = filter_group(filter, high_misses, low);
  return ~__byte_perm(low_misses >> (FILTER_SIZE - 1), high_misses >> (FILTER_SIZE - 1), 0x5410);
}

__device__ bool run_matches(const Piece &piece, const Matcher &matcher, pattern_run run, int at) {
  int left = piece.size + piece.after - at;
  if (run.length > left) return false;
  if (run.ends_input && !(piece.ends && run.length == left)) return false;
  const uint8_t *bytes = piece.data + at;
  if (run.begins_line && at > -piece.before && bytes[-1] != '\n' && bytes[-1] != '\r') return false;
  const byte_set *sets = matcher.sets + run.first;
  bool matches = true;
  // Several bytes at a time, so that their loads overlap.
  for (int first = 0; matches && first < run.length; first += FILTER_SIZE) {
#pragma unroll
    for (int i = first; i < first + FILTER_SIZE; i++) {
      if (i < run.length) matches &= byte_set_has(sets + i, bytes[i]);
    }
  }
  return matches;
}

__device__ bool pattern_matches(const Piece &piece, const Matcher &matcher, int at) {
  for (int i = 0; i < matcher.run_count; i++) {
    if (run_matches(piece, matcher, matcher.runs[i], at)) return true;
  }
  return false;
}

// The bytes of the word at `at` that are worth a look.
__device__ uint32_t word_candidates(const Piece &piece, const uint8_t *filter, int at) {
  uint32_t candidates = find_candidates(piece, filter, at);
  // The filter leaves out the runs that end the input.
  if (piece.ends && at + 32 + MARGIN > piece.size + piece.after) candidates = ALL_LANES;
  return candidates & low_bits(piece.size - at) & ~low_bits(-piece.before - at);
}

// A warp filters a stripe, with neighbouring words on neighbouring lanes. It then shares out the
// candidates, since most lanes have none and would idle while the others are tested.
__device__ void match_stripe(const Piece &piece, const Matcher &matcher, const uint8_t *filter,
                             int begin, uint32_t (&matches)[SPAN_MASKS][WARP]) {
  __shared__ BitList<SPAN_MASKS> lists[WARPS];
  __shared__ cub::WarpScan<uint32_t>::TempStorage storage[WARPS];
  Mask<SPAN_MASKS> candidates;
#pragma unroll
  for (int i = 0; i < SPAN_MASKS; i++) {
    candidates.words[i] = word_candidates(piece, filter, begin + (i * WARP + lane_id()) * 32);
    matches[i][lane_id()] = candidates.words[i];
  }
  uint32_t rank = 0;
  uint32_t total = 0;
  cub::WarpScan<uint32_t>(storage[warp_id()]).ExclusiveSum(candidates.count(), rank, total);
  __syncwarp();
  lists[warp_id()].for_each(candidates, rank, total, [&](uint32_t, uint32_t listed) {
    uint32_t lane = listed / SPAN;
    uint32_t i = listed % SPAN / 32;
    uint32_t bit = listed % 32;
    int at = begin + static_cast<int>((i * WARP + lane) * 32 + bit);
    if (!pattern_matches(piece, matcher, at)) atomicXor(&matches[i][lane], 1U << bit);
  });
  __syncwarp();
}

__global__ __launch_bounds__(THREADS, 4) void match_plane(const __grid_constant__ Piece piece,
                                                          const __grid_constant__ Matcher matcher,
                                                          int first, int words, uint32_t *plane) {
  __shared__ uint8_t filter[256];
  __shared__ uint32_t matches[WARPS][SPAN_MASKS][WARP];
  copy_table(filter, matcher.filter, 256);
  __syncthreads();
  int stride = static_cast<int>(gridDim.x) * TILE_WORDS;
  for (int word = global_thread_id() / WARP * (STRIPE / 32); word < words; word += stride) {
    match_stripe(piece, matcher, filter, first + word * 32, matches[warp_id()]);
#pragma unroll
    for (int i = 0; i < SPAN_MASKS; i++) {
      int own = word + i * WARP + lane_id();
      if (own < words) plane[own] = matches[warp_id()][i][lane_id()];
    }
  }
}

// Which of a word's bytes lie in an occurrence. `starts` points at that word.
__device__ uint32_t covered_bytes(const uint32_t *starts, int size) {
  uint32_t covered = 0;
  for (int back = 1; (back - 1) * 32 < size; back++) {
    uint32_t earlier = starts[-back];
    if (earlier == 0) continue;
    covered = low_bits(size - (back - 1) * 32 - __clz(static_cast<int>(earlier)) - 1);
    break;
  }
  // Smear each start over the bytes that follow it, twice as far each time.
  uint32_t own = *starts;
  for (int reach = 1; reach < min(size, 32);) {
    int more = min(reach, size - reach);
    own |= own << more;
    reach += more;
  }
  return covered | own;
}

__global__ void spread_plane(const uint32_t *all_starts, int words, int size, plane_kind kind,
                             uint32_t *plane) {
  int word = global_thread_id();
  if (word >= words) return;
  const uint32_t *starts = all_starts + MARGIN / 32 + word;
  int distance = kind == PLANE_DELIMITER_ENDS ? size - 1 : 0;
  const uint32_t *from = starts - distance / 32;
  plane[word] = kind == PLANE_DELIMITER_COVERS ? covered_bytes(starts, size)
                                               : __funnelshift_l(from[-1], from[0], distance);
}

}  // namespace

void launch_match(const Queue &queue, const Piece &piece, const Matcher &matcher, int first,
                  uint32_t *plane) {
  int words = divide_up(piece.size - first, 32);
  launch_blocks(queue, match_plane, divide_up(words, TILE_WORDS), 0, piece, matcher, first, words,
                plane);
}

void launch_spread(const Queue &queue, const Piece &piece, const uint32_t *starts,
                   int delimiter_size, plane_kind kind, uint32_t *plane) {
  int words = divide_up(piece.size, 32);
  spread_plane<<<divide_up(words, THREADS), THREADS, 0, queue.stream>>>(
      starts, words, delimiter_size, kind, plane);
  check(cudaGetLastError());
}

}  // namespace cleave
