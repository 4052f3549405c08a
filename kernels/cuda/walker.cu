// Runs any program, once each span's first state is known. A thread walks its span once and notes
// which bytes write. The warp then shares out those bytes, so that its stores lie side by side.
// All of that reads the copy in shared memory, so counts and writes agree whatever the client does.
#include <cub/warp/warp_scan.cuh>

#include "kernels/cuda/select.cuh"
#include "kernels/cuda/walk.cuh"

namespace cleave {
namespace {

// Walks a span that has a failing rule again, to report the first.
__device__ void report_failure(const SpanWalk &span, int tile) {
  const Table &table = span.pass.table;
  Word *first = &span.pass.board->report.failure;
  Word begin = span_begin(tile);
  if (~(begin << 8) < load_state(first)) return;
  uint32_t failure = UINT32_MAX;  // index << 16 | rule
  span.run(tile, [&](uint32_t step, uint32_t state, uint32_t symbol, int index) {
    if (step & STEP_FAILS)
      failure = min(failure, index << 16 | (state * table.symbol_count + symbol));
  });
  atomicMax(first, ~((begin + (failure >> 16)) << 8 | table.rules[failure & 0xffff].reason));
}

// From a group's codes to a bit for each byte that writes, the first byte's lowest.
__device__ uint32_t writing_bytes(uint32_t codes) {
  uint32_t bits = __brev(codes) >> 1 & CODE_LOW_BITS;
  bits = (bits | bits >> 1) & 0x33333333;
  bits = (bits | bits >> 2) & 0x0f0f0f0f;
  return __byte_perm(bits | bits >> 4, 0, 0x4420);
}

// Walks the span, reports any failure, and returns the bytes that write.
template <class... Visitors>
__device__ SpanMask find_writers(const SpanWalk &span, int tile, Visitors... visitors) {
  SpanCodes codes;
  span.collect(tile, codes, visitors...);
  SpanMask writers;
  uint32_t all = 0;
#pragma unroll
  for (int i = 0; i < SPAN_MASKS; i++) {
    writers.words[i] = writing_bytes(codes[2 * i]) | writing_bytes(codes[2 * i + 1]) << GROUP;
    all |= codes[2 * i] | codes[2 * i + 1];
  }
  if (all & ~CODE_LOW_BITS) report_failure(span, tile);
  return writers;
}

// Adds up steps.
struct StepSum {
  uint32_t sum = 0;

  __device__ void add(uint32_t step) {
    sum += step & (STEP_BYTES | STEP_MARKS);
  }
  __device__ Counts counts() const {
    return counts_of((sum >> STEP_BYTES_SHIFT) & 0xfff, sum >> STEP_MARKS_SHIFT);
  }
};

// The state before each byte of the warp's stripe. Trails follow the stripes in shared memory.
__device__ Stripe &own_trail() {
  return (&own_stripe())[WARPS];
}

// Writes one rule's output at `offset`.
__device__ void write_rule(const Pass &pass, const rule *rule, uint32_t step, uint32_t byte,
                           uint32_t position, Counts offset) {
  uint32_t size = (step & STEP_BYTES) >> STEP_BYTES_SHIFT;
  uint32_t marks = (step & STEP_MARKS) >> STEP_MARKS_SHIFT;
  uint32_t at = pass.table.marks_in_output ? bytes_in(offset) : position;
  uint32_t past = at + (pass.table.marks_in_output ? size : 1);
#pragma unroll 1
  for (uint32_t i = 0; i < marks; i++) {
    bool after = i == marks - 1 && (step & STEP_MARK_AFTER);
    store_mark(pass.target, marks_in(offset) + i, after ? past : at);
  }
#pragma unroll 1
  for (uint32_t i = 0; i < size; i++) {
    pass.target.bytes[bytes_in(offset) + i] =
        step & STEP_COPIES ? byte : rule_byte(rule, i, static_cast<uint8_t>(byte));
  }
}

// Writes the output of the listed bytes of the stripe from `offset`, and returns where it ends.
__device__ Counts write_listed(const SpanWalk &span, int tile, const uint16_t *positions,
                               uint32_t count, Counts offset) {
  __shared__ cub::WarpScan<uint32_t>::TempStorage storage[WARPS];
  const Pass &pass = span.pass;
#pragma unroll 1
  for (uint32_t first = 0; first < count; first += WARP) {
    uint32_t at = positions[min(first + lane_id(), count - 1)];
    int position = stripe_begin(tile) + static_cast<int>(at);
    uint32_t byte = own_stripe().byte_at(at);
    uint32_t rule = own_trail().byte_at(at) * pass.table.symbol_count +
                    symbol_at(pass.piece, pass.table, span.class_of, byte, position);
    uint32_t step = first + lane_id() < count ? span.step_of(rule) : 0;
    StepSum own, before, all;
    own.add(step);
    cub::WarpScan<uint32_t>(storage[warp_id()]).ExclusiveSum(own.sum, before.sum, all.sum);
    write_rule(pass, pass.table.rules + rule, step, byte, position, offset + before.counts());
    offset += all.counts();
  }
  return offset;
}

// Lists the writers of as many threads at a time as there is room for, and writes their output.
__device__ void write_stripe(const SpanWalk &span, int tile, const SpanMask &writers,
                             Counts offset) {
  constexpr int ROOM = 5 * SPAN;
  __shared__ uint16_t lists[WARPS][ROOM];
  __shared__ cub::WarpScan<uint32_t>::TempStorage storage[WARPS];
  uint32_t rank = 0;
  uint32_t total = 0;
  uint32_t count = writers.count();
  cub::WarpScan<uint32_t>(storage[warp_id()]).ExclusiveSum(count, rank, total);
  offset = __shfl_sync(ALL_LANES, offset, 0);
  for (uint32_t done = 0; done < total;) {
    bool takes_part = rank >= done && rank + count <= done + ROOM;
    __syncwarp();
    if (takes_part) writers.list(lists[warp_id()] + (rank - done));
    __syncwarp();
    uint32_t listed = __reduce_add_sync(ALL_LANES, takes_part ? count : 0);
    offset = write_listed(span, tile, lists[warp_id()], listed, offset);
    done += listed;
  }
}

// Calls take(tile) for each of the block's tiles, once its stripe is loaded.
template <class Take>
__device__ void for_each_tile(const Pass &pass, Take take) {
  for (;;) {
    int tile = take_tile(pass.piece, &pass.board->tickets[Board::OUTPUT_CHAIN]);
    if (tile >= divide_up(pass.piece.size, TILE)) return;
    own_stripe().load(pass.piece, stripe_begin(tile));
    take(tile);
  }
}

__global__ __launch_bounds__(THREADS, 4) void walk_and_count(const __grid_constant__ Pass pass,
                                                             int steps_at) {
  SpanWalk span(pass, steps_at);
  Counts total = 0;
  uint32_t last_start = 0;
  for_each_tile(pass, [&](int tile) {
    StepSum own;
    uint32_t flags = 0;
    span.run(tile, [&](uint32_t step, uint32_t, uint32_t, int index) {
      own.add(step);
      flags |= step;
      if (step & STEP_STARTS) last_start = span_begin(tile) + index + 1;
    });
    if (flags & STEP_FAILS) report_failure(span, tile);
    total += own.counts();
  });
  report_last_start(pass.board, last_start);
  report_counts(pass.board, total);
}

__global__ __launch_bounds__(THREADS, 2) void walk_and_write(const __grid_constant__ Pass pass,
                                                             int steps_at) {
  SpanWalk span(pass, steps_at);
  uint32_t last_start = 0;
  for_each_tile(pass, [&](int tile) {
    StepSum own;
    uint8_t *trail = reinterpret_cast<uint8_t *>(own_trail().spans[lane_id()]);
    uint32_t states = 0;  // the last four
    auto note = [&](uint32_t step, uint32_t state, uint32_t, int index) {
      own.add(step);
      if (step & STEP_STARTS) last_start = span_begin(tile) + index + 1;
      states = __byte_perm(states, state, 0x4321);
      if (index % 4 == 3) reinterpret_cast<uint32_t *>(trail)[index / 4] = states;
    };
    auto end_group = [&](int group, int size) {
      if (size % 4 == 0) return;
      reinterpret_cast<uint32_t *>(trail)[(group * GROUP + size) / 4] =
          states >> (32 - size % 4 * 8);
    };
    SpanMask writers = find_writers(span, tile, note, end_group);
    Place place = place_span(pass, tile, own.counts());
    write_stripe(span, tile, place.fits ? writers : SpanMask{}, place.offset);
  });
  report_last_start(pass.board, last_start);
}

// A program that only selects needs no trail.
__global__ __launch_bounds__(THREADS, 4) void walk_and_select(const __grid_constant__ Pass pass,
                                                              int steps_at) {
  SpanWalk span(pass, steps_at);
  Selector selector(pass);
  for_each_tile(pass, [&](int tile) { selector.take(tile, find_writers(span, tile)); });
  selector.finish();
}

}  // namespace

void launch_walker(const Queue &queue, const Pass &pass) {
  if (pass.selection.applies) return launch_walk(queue, walk_and_select, STRIPES_SIZE, pass);
  if (!pass.target.writes) return launch_walk(queue, walk_and_count, STRIPES_SIZE, pass);
  launch_walk(queue, walk_and_write, 2 * STRIPES_SIZE, pass);
}

}  // namespace cleave
