// Runs any program, once each span's first state is known: a thread walks its span to count, and
// again to write. Both walks read the copy in shared memory, so they agree whatever the client
// does.
#include "kernels/cuda/select.cuh"
#include "kernels/cuda/walk.cuh"

namespace cleave {
namespace {

// Writes a thread's bytes in aligned words of eight, and singly at either end.
class ByteStream {
 public:
  __device__ explicit ByteStream(uint8_t *begin)
      : word_(begin - reinterpret_cast<uintptr_t>(begin) % 8),
        first_(reinterpret_cast<uintptr_t>(begin) % 8),
        fill_(first_) {}

  __device__ void put(uint32_t byte) {
    held_ = held_ >> 8 | uint64_t{byte} << 56;
    if (++fill_ < 8) return;
    if (first_ == 0) {
      *reinterpret_cast<uint64_t *>(word_) = held_;
    } else {
      flush();
    }
    word_ += 8;
    first_ = fill_ = 0;
  }

  __device__ void flush() {
#pragma unroll 1
    for (uint32_t i = first_; i < fill_; i++) {
      word_[i] = static_cast<uint8_t>(held_ >> (8 * (8 - fill_ + i)));
    }
  }

 private:
  uint8_t *word_;
  uint32_t first_, fill_;
  uint64_t held_ = 0;  // the latest byte is the highest
};

// Walks a span that has a failing rule again, to report the first.
__device__ void report_failure(const SpanWalk &span, int tile) {
  Word *first = &span.pass.board->report.failure;
  Word begin = span_begin(tile);
  if (~(begin << 8) < load_state(first)) return;
  uint32_t failure = UINT32_MAX;  // index << 16 | rule
  span.run(tile, [&](uint32_t step, uint32_t rule, uint32_t, int index) {
    if (step & STEP_FAILS) failure = min(failure, index << 16 | rule);
  });
  atomicMax(first,
            ~((begin + (failure >> 16)) << 8 | span.pass.table.rules[failure & 0xffff].reason));
}

__device__ Counts count_span(const SpanWalk &span, int tile, uint32_t &last_start) {
  uint32_t sum = 0;
  uint32_t flags = 0;
  span.run(tile, [&](uint32_t step, uint32_t, uint32_t, int index) {
    sum += step & (STEP_BYTES | STEP_MARKS);
    flags |= step;
    if (step & STEP_STARTS) last_start = span_begin(tile) + index + 1;
  });
  if (flags & STEP_FAILS) report_failure(span, tile);
  return counts_of((sum >> STEP_BYTES_SHIFT) & 0xfff, sum >> STEP_MARKS_SHIFT);
}

__device__ void write_span(const SpanWalk &span, int tile, Counts offset) {
  const Target &target = span.pass.target;
  const Table &table = span.pass.table;
  int begin = span_begin(tile);
  uint32_t bytes = bytes_in(offset);
  uint32_t marks = marks_in(offset);
  ByteStream stream(target.bytes + bytes);
  span.run(tile, [&](uint32_t step, uint32_t index_of_rule, uint32_t byte, int index) {
    uint32_t size = (step & STEP_BYTES) >> STEP_BYTES_SHIFT;
    if (step & STEP_MARKS) {
      uint32_t at = table.marks_in_output ? bytes : begin + index;
      uint32_t past = at + (table.marks_in_output ? size : 1);
#pragma unroll 1
      for (uint32_t left = (step & STEP_MARKS) >> STEP_MARKS_SHIFT; left > 0; left--) {
        store_mark(target, marks++, left == 1 && (step & STEP_MARK_AFTER) ? past : at);
      }
    }
    const rule *rule = table.rules + index_of_rule;
#pragma unroll 1
    for (uint32_t i = 0; i < size; i++) {
      stream.put(step & STEP_COPIES ? byte : rule_byte(rule, i, static_cast<uint8_t>(byte)));
    }
    bytes += size;
  });
  stream.flush();
}

__global__ __launch_bounds__(THREADS, 4) void walk_spans(const __grid_constant__ Pass pass,
                                                         int steps_size) {
  SpanWalk span(pass, steps_size);
  Counts total = 0;
  uint32_t last_start = 0;
  for (;;) {
    int tile = take_tile(pass.piece, &pass.board->tickets[Board::OUTPUT_CHAIN]);
    if (tile >= divide_up(pass.piece.size, TILE)) break;
    own_stripe().load(pass.piece, stripe_begin(tile));
    Counts own = count_span(span, tile, last_start);
    total += own;
    if (!pass.target.writes) continue;
    Place place = place_span(pass, tile, own);
    if (place.fits && own != 0) write_span(span, tile, place.offset);
  }
  report_last_start(pass.board, last_start);
  if (!pass.target.writes) report_counts(pass.board, total);
}

// From a group's codes to a bit for each byte that writes, the first byte's lowest.
__device__ uint32_t writing_bytes(uint32_t codes) {
  uint32_t bits = __brev(codes) >> 1 & CODE_LOW_BITS;
  bits = (bits | bits >> 1) & 0x33333333;
  bits = (bits | bits >> 2) & 0x0f0f0f0f;
  return __byte_perm(bits | bits >> 4, 0, 0x4420);
}

// A program that only selects needs one walk.
__global__ __launch_bounds__(THREADS, 4) void walk_and_select(const __grid_constant__ Pass pass,
                                                              int steps_size) {
  SpanWalk span(pass, steps_size);
  Selector selector(pass);
  for (;;) {
    int tile = take_tile(pass.piece, &pass.board->tickets[Board::OUTPUT_CHAIN]);
    if (tile >= divide_up(pass.piece.size, TILE)) break;
    own_stripe().load(pass.piece, stripe_begin(tile));
    SpanCodes codes;
    span.collect(tile, codes);
    SpanMask selected;
    uint32_t all = 0;
#pragma unroll
    for (int i = 0; i < SPAN_MASKS; i++) {
      selected.words[i] = writing_bytes(codes[2 * i]) | writing_bytes(codes[2 * i + 1]) << GROUP;
      all |= codes[2 * i] | codes[2 * i + 1];
    }
    if (all & ~CODE_LOW_BITS) report_failure(span, tile);
    selector.take(tile, selected);
  }
  selector.finish();
}

}  // namespace

void launch_walker(const Queue &queue, const Pass &pass) {
  int size = steps_size(queue, pass.table);
  launch_blocks(queue, pass.selection.applies ? walk_and_select : walk_spans,
                divide_up(pass.piece.size, TILE), STRIPES_SIZE + size, pass, size);
}

}  // namespace cleave
