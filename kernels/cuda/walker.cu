// Runs any program, once each span's first state is known: a thread walks its span to count, and
// again to write. Both walks read the copy in shared memory, so they agree whatever the client
// does.
#include "kernels/cuda/output.cuh"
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

// Counts a span's output, and reports its first failure and the piece's last state.
__device__ Counts count_span(const SpanWalk &span, int begin, Board *board, uint32_t &last_start) {
  uint32_t sum = 0;
  uint32_t failure = UINT32_MAX;  // index << 16 | rule
  uint32_t state = span.run(begin, [&](uint32_t step, uint32_t rule, uint32_t, int index) {
    sum += step & (STEP_BYTES | STEP_MARKS);
    if (step & STEP_STARTS) last_start = begin + index + 1;
    if (step & STEP_FAILS) failure = min(failure, index << 16 | rule);
  });
  if (failure != UINT32_MAX) {
    Word position = begin + (failure >> 16);
    Word code = ~(position << 8 | span.table.rules[failure & 0xffff].reason);
    if (code > load_state(&board->report.failure)) atomicMax(&board->report.failure, code);
  }
  if (begin < span.piece.size && begin + SPAN >= span.piece.size) board->report.state = state;
  return counts_of((sum >> STEP_BYTES_SHIFT) & 0xfff, sum >> STEP_MARKS_SHIFT);
}

__device__ void write_span(const SpanWalk &span, int begin, const Target &target, Counts offset) {
  uint32_t bytes = bytes_in(offset);
  uint32_t marks = marks_in(offset);
  ByteStream stream(target.bytes + bytes);
  span.run(begin, [&](uint32_t step, uint32_t index_of_rule, uint32_t byte, int index) {
    uint32_t size = (step & STEP_BYTES) >> STEP_BYTES_SHIFT;
    if (step & STEP_MARKS) {
      uint32_t at = span.table.marks_in_output ? bytes : begin + index;
      uint32_t past = at + (span.table.marks_in_output ? size : 1);
#pragma unroll 1
      for (uint32_t left = (step & STEP_MARKS) >> STEP_MARKS_SHIFT; left > 0; left--) {
        store_mark(target, marks++, left == 1 && (step & STEP_MARK_AFTER) ? past : at);
      }
    }
    const rule *rule = span.table.rules + index_of_rule;
#pragma unroll 1
    for (uint32_t i = 0; i < size; i++) {
      stream.put(step & STEP_COPIES ? byte : rule_byte(rule, i, static_cast<uint8_t>(byte)));
    }
    bytes += size;
  });
  stream.flush();
}

__global__ __launch_bounds__(THREADS,
                             1024 / THREADS) void walk_spans(const __grid_constant__ Piece piece,
                                                             const __grid_constant__ Table table,
                                                             const __grid_constant__ Target target,
                                                             int steps_size, Board *board) {
  SpanWalk span(piece, table, steps_size);
  Counts total = 0;
  uint32_t last_start = 0;
  for (;;) {
    int tile = take_tile(piece, &board->tickets[Board::OUTPUT_CHAIN]);
    if (tile >= divide_up(piece.size, TILE)) break;
    own_stripe().load(piece, stripe_begin(tile));
    int begin = span_begin(tile);
    Counts own = count_span(span, begin, board, last_start);
    total += own;
    if (!target.writes) continue;
    Place place = place_output(piece, target, board, tile, begin, begin + SPAN, own);
    if (place.fits && own != 0) write_span(span, begin, target, place.offset);
  }
  report_last_start(board, last_start);
  if (!target.writes) report_counts(board, total);
}

}  // namespace

void launch_walker(const Queue &queue, const Piece &piece, const Table &table,
                   const Target &target) {
  int size = steps_size(queue, table);
  launch_blocks(queue, walk_spans, divide_up(piece.size, TILE), STRIPES_SIZE + size, piece, table,
                target, size, queue.board);
}

}  // namespace cleave
