// Finds the spans' first states for a machine of any size.
//
// A warp follows every state through a segment until they have merged, and one thread walks the
// rest of it. A segment whose states never merge keeps its whole map instead. The segments, and
// then blocks of them, are chained to give each its first state, and its head is walked from that.
#include "kernels/cuda/walk.cuh"

namespace cleave {
namespace {

constexpr int SEGMENT = 4096;  // long enough for the merge to be a small part of the work
constexpr int FAN = THREADS;   // segments in a block of them
static_assert(FAN >= PROGRAM_MAX_STATES);

struct Link {
  uint8_t merged_after;  // this many spans, or 0 for never
  uint8_t state;         // after the merge, and once the tail is walked at the segment's end
};

// What each of a row of segments, or of blocks, does to a state.
struct Links {
  Link *links;
  uint8_t *maps;
  int row;

  // The state after items `first` to `last`, which are entered in `state`.
  __device__ uint32_t follow(int first, int last, uint32_t state) const {
    int at = last;
    while (at > first && links[at - 1].merged_after == 0) at--;
    if (at > first) state = links[at - 1].state;
    for (; at < last; at++) state = maps[at * row + state];
    return state;
  }
};

struct Job {
  Piece piece;
  Table table;
  int segment_count, block_count;
  Links segments, blocks;
  uint8_t *starts;
  Board *board;
};

__device__ const uint8_t *share_next(const Table &table, int rows) {
  copy_table(reinterpret_cast<uint2 *>(dynamic_shared()),
             reinterpret_cast<const uint2 *>(table.next), rows * table.row / 8);
  return dynamic_shared();
}

// The symbols of the word at `at`, a byte each.
__device__ uint32_t word_symbols(const Job &job, const uint8_t *class_of, int at) {
  if (at >= job.piece.size) return 0;
  uint32_t word = *reinterpret_cast<const uint32_t *>(job.piece.data + at);
  uint32_t symbols = word_contexts(job.table, group_contexts(job.piece, at), at % GROUP / 4);
#pragma unroll
  for (int i = 0; i < 4; i++) symbols += uint32_t{class_of[byte_of(word, i)]} << (8 * i);
  return symbols;
}

// Takes each lane's states through `size` bytes, of which each lane holds a word of symbols.
template <int STATES>
__device__ void advance(const Table &table, const uint8_t *next, uint32_t own_symbols, int size,
                        uint32_t (&states)[STATES]) {
  auto step = [&](const uint8_t *rows, uint32_t symbols, int i) {
    const uint8_t *from = rows + byte_of(symbols, i) * table.row;
#pragma unroll
    for (uint32_t &state : states) state = from[state];
  };
  if (table.pair_count > 0) {
    const uint8_t *rows = next + table.symbol_count * table.row;
    uint32_t own_pairs =
        (own_symbols & 0xff00ff) + (own_symbols >> 8 & 0xff00ff) * table.symbol_count;
#pragma unroll 4
    for (int word = 0; word < size / 4; word++) {
      uint32_t pairs = from_lane(own_pairs, word);
      step(rows, pairs, 0);
      step(rows, pairs, 2);
    }
  } else {
#pragma unroll 2
    for (int word = 0; word < size / 4; word++) {
      uint32_t symbols = from_lane(own_symbols, word);
#pragma unroll
      for (int i = 0; i < 4; i++) step(next, symbols, i);
    }
  }
  for (int i = 0; i < size % 4; i++) step(next, from_lane(own_symbols, size / 4), i);
}

template <int STATES>
__device__ void merge_segment(const Job &job, const uint8_t *class_of, const uint8_t *next,
                              int segment) {
  uint32_t states[STATES];
#pragma unroll
  for (int i = 0; i < STATES; i++) states[i] = min(i * WARP + lane_id(), job.table.state_count - 1);
  int begin = segment * SEGMENT;
  int size = min(SEGMENT, job.piece.size - begin);
  uint32_t symbols = word_symbols(job, class_of, begin + lane_id() * 4);
  Link link = {};
  for (int span = 0; span * SPAN < size && link.merged_after == 0; span++) {
    uint32_t later = word_symbols(job, class_of, begin + (span + 1) * SPAN + lane_id() * 4);
    advance(job.table, next, symbols, min(SPAN, size - span * SPAN), states);
    symbols = later;
    uint32_t first = from_lane(states[0], 0);
    bool same = true;
#pragma unroll
    for (uint32_t state : states) same &= state == first;
    if (__all_sync(ALL_LANES, same)) {
      link = {static_cast<uint8_t>(span + 1), static_cast<uint8_t>(first)};
    }
  }
  if (lane_id() == 0) job.segments.links[segment] = link;
#pragma unroll
  for (int i = 0; i < STATES; i++) {
    int from = i * WARP + lane_id();
    if (link.merged_after == 0 && from < job.table.state_count) {
      job.segments.maps[segment * job.table.row + from] = static_cast<uint8_t>(states[i]);
    }
  }
}

// STATES is how many states each lane follows.
template <int STATES>
__global__ __launch_bounds__(THREADS) void merge_states(const __grid_constant__ Job job) {
  const uint8_t *class_of = share_classes(job.table);
  const uint8_t *next = share_next(job.table, job.table.symbol_count + job.table.pair_count);
  __syncthreads();
  int warps = static_cast<int>(gridDim.x) * WARPS;
  for (int segment = global_thread_id() / WARP; segment < job.segment_count; segment += warps) {
    merge_segment<STATES>(job, class_of, next, segment);
  }
}

// Walks each segment's head, up to its merge, or else its tail, and notes the spans' first states.
__global__ __launch_bounds__(THREADS) void walk_segments(const __grid_constant__ Job job,
                                                         bool heads) {
  const uint8_t *class_of = share_classes(job.table);
  const uint8_t *next = share_next(job.table, job.table.symbol_count);
  __syncthreads();
  int threads = static_cast<int>(gridDim.x) * THREADS;
  for (int segment = global_thread_id(); segment < job.segment_count; segment += threads) {
    Link link = job.segments.links[segment];
    int merge = segment * SEGMENT + (link.merged_after ? link.merged_after * SPAN : SEGMENT);
    int begin = heads ? segment * SEGMENT : merge;
    int end = min(job.piece.size, heads ? merge : (segment + 1) * SEGMENT);
    uint32_t state = link.state;
    if (heads) {
      state = job.blocks.follow(0, segment / FAN, job.piece.from.state);
      state = job.segments.follow(segment / FAN * FAN, segment, state);
    }
    walk(job.piece, job.table, class_of, reinterpret_cast<const uint4 *>(job.piece.data + begin),
         begin, end - begin, [&](uint32_t symbol, int index) {
           if (index % SPAN == 0 && job.starts) {
             job.starts[(begin + index) / SPAN] = static_cast<uint8_t>(state);
           }
           state = next[symbol * job.table.row + state];
         });
    if (!heads) job.segments.links[segment].state = static_cast<uint8_t>(state);
  }
}

__global__ __launch_bounds__(FAN) void chain_segments(const __grid_constant__ Job job) {
  int block = static_cast<int>(blockIdx.x);
  int first = block * FAN;
  int last = min(first + FAN, job.segment_count);
  int own = first + thread_id();
  bool merged = __syncthreads_or(own < last && job.segments.links[own].merged_after) != 0;
  if (thread_id() >= job.table.state_count) return;
  auto state = static_cast<uint8_t>(job.segments.follow(first, last, thread_id()));
  job.blocks.maps[block * job.table.row + thread_id()] = state;
  if (thread_id() == 0) job.blocks.links[block] = {merged, state};
}

__global__ void chain_blocks(const __grid_constant__ Job job) {
  job.board->report.ends[thread_id()] =
      static_cast<uint8_t>(job.blocks.follow(0, job.block_count, thread_id()));
}

// Lays out the links and maps of `count` items from `scratch` on.
Links take_links(uint8_t *&scratch, int count, int row) {
  Links links = {reinterpret_cast<Link *>(scratch), scratch + count * sizeof(Link), row};
  scratch += count * (sizeof(Link) + row);
  return links;
}

}  // namespace

size_t large_states_scratch(const Table &table, int size) {
  int segments = divide_up(size, SEGMENT);
  return (segments + divide_up(segments, FAN)) * (sizeof(Link) + table.row);
}

void launch_large_states(const Queue &queue, const Pass &pass, uint8_t *scratch) {
  const Piece &piece = pass.piece;
  const Table &table = pass.table;
  uint8_t *starts = pass.starts;
  int segments = divide_up(piece.size, SEGMENT);
  int blocks = divide_up(segments, FAN);
  Job job = {piece,
             table,
             segments,
             blocks,
             take_links(scratch, segments, table.row),
             take_links(scratch, blocks, table.row),
             starts,
             queue.board};
  int shared = table.symbol_count * table.row;
  auto *merge = table.state_count <= WARP       ? merge_states<1>
                : table.state_count <= 2 * WARP ? merge_states<2>
                : table.state_count <= 4 * WARP ? merge_states<4>
                                                : merge_states<8>;
  launch_blocks(queue, merge, divide_up(segments, WARPS), shared + table.pair_count * table.row,
                job);
  launch_blocks(queue, walk_segments, blocks, shared, job, false);
  chain_segments<<<blocks, FAN, 0, queue.stream>>>(job);
  if (starts) {
    launch_blocks(queue, walk_segments, blocks, shared, job, true);
  } else {
    chain_blocks<<<1, table.state_count, 0, queue.stream>>>(job);
  }
  check(cudaGetLastError());
}

}  // namespace cleave
