// Splits at a delimiter that cannot overlap itself. Every occurrence ends a record, so a tile needs
// no state from the ones before it, only their counts.
#include <cub/warp/warp_scan.cuh>
#include <cuda/std/utility>

#include "kernels/cuda/search.cuh"

namespace cleave {
namespace {

// What one thread makes of its bytes, for each shape. Each has the same three steps.
template <literal_shape SHAPE>
struct Share;

template <int WORDS>
__device__ Mask<WORDS> record_starts(const Matches<WORDS> &matches, const Piece &piece,
                                     const Delimiter &delimiter, int begin) {
  Mask<WORDS> starts = matches.behind(delimiter.size);
  if (begin == 0)
    starts.words[0] = (starts.words[0] & ~1U) | (piece.from.state == delimiter.rules.between);
  starts.keep_first(piece.size - begin);
  return starts;
}

// The bytes at which a record's end is marked: its delimiter's first with strip, else its last.
template <int WORDS>
__device__ Mask<WORDS> record_ends(const Matches<WORDS> &matches, const Piece &piece,
                                   const Delimiter &delimiter, int begin) {
  Mask<WORDS> ends = matches.behind(delimiter.rules.strip ? 0 : delimiter.size - 1);
  ends.keep_first(piece.size - begin);
  return ends;
}

// Calls put(rank, position in the warp's bytes) for each bit, if this thread's output fits.
template <int WORDS, class Put>
__device__ void for_each_bit(Mask<WORDS> mask, bool fits, Put put) {
  __shared__ BitList<WORDS> lists[WARPS];
  __shared__ cub::WarpScan<uint32_t>::TempStorage storage[WARPS];
  if (!fits) mask = {};
  uint32_t rank = 0;
  uint32_t total = 0;
  cub::WarpScan<uint32_t>(storage[warp_id()]).ExclusiveSum(mask.count(), rank, total);
  lists[warp_id()].for_each(mask, rank, total, put);
}

template <>
struct Share<LITERAL_STARTS> {
  static constexpr int WORDS = 8;  // 4 is up to a tenth slower, and 16 does not fit
  Mask<WORDS> starts;

  __device__ Share(const Matches<WORDS> &matches, const Piece &piece, const Delimiter &delimiter,
                   int begin)
      : starts(record_starts(matches, piece, delimiter, begin)) {}

  __device__ Counts count() const {
    return starts.count();
  }

  __device__ void write(const Piece &, const Delimiter &, const Target &target, int warp_begin,
                        Place place) const {
    uint32_t first = from_lane(marks_in(place.offset), 0);
    for_each_bit(starts, place.fits, [&](uint32_t rank, uint32_t position) {
      store_mark(target, first + rank, warp_begin + position);
    });
  }
};

template <>
struct Share<LITERAL_SPANS> {
  static constexpr int WORDS = 8;
  Mask<WORDS> starts, ends;

  __device__ Share(const Matches<WORDS> &matches, const Piece &piece, const Delimiter &delimiter,
                   int begin)
      : starts(record_starts(matches, piece, delimiter, begin)),
        ends(record_ends(matches, piece, delimiter, begin)) {}

  __device__ Counts count() const {
    return starts.count() + ends.count();
  }

  // Starts and ends take turns, so the number of earlier marks tells which comes next.
  __device__ void write(const Piece &piece, const Delimiter &delimiter, const Target &target,
                        int warp_begin, Place place) const {
    const literal &rules = delimiter.rules;
    bool open =
        rules.strip ? piece.from.state == rules.in_content : piece.from.state != rules.between;
    uint32_t first = from_lane(marks_in(place.offset), 0);
    uint32_t end_is_next = (first + open) % 2;
#pragma unroll 1
    for (uint32_t is_end = 0; is_end < 2; is_end++) {
      uint32_t base = warp_begin + (is_end && !rules.strip);
      for_each_bit(is_end ? ends : starts, place.fits, [&](uint32_t rank, uint32_t position) {
        store_mark(target, first + 2 * rank + (is_end ^ end_is_next), base + position);
      });
    }
  }
};

// The byte permutation that moves a word's kept bytes to its low end, with zeros above them.
__device__ uint32_t squeeze_selector(uint32_t kept) {
  uint32_t selector = 0x4444;
#pragma unroll
  for (int i = 3; i >= 0; i--) {
    if (kept >> i & 1) selector = selector << 4 | i;
  }
  return selector;
}

template <>
struct Share<LITERAL_RECORDS> {
  static constexpr int WORDS = SPAN_MASKS;
  Mask<WORDS> ends, kept;
  int lead = 0;  // bytes at the span's start that an earlier delimiter takes

  __device__ Share(const Matches<WORDS> &matches, const Piece &piece, const Delimiter &delimiter,
                   int begin)
      : ends(record_ends(matches, piece, delimiter, begin)), kept{{~0U, ~0U, ~0U, ~0U}} {
    if (delimiter.rules.strip) {
      // As long numbers, the bit past a delimiter less its first bit gives ones all along it.
      int distance = matches.last_start_within(delimiter.size);
      Mask<WORDS> past = matches.behind(delimiter.size);
      uint64_t borrow = distance > 0;
#pragma unroll
      for (int i = 0; i < WORDS; i++) {
        uint64_t covered = uint64_t{past.words[i]} - ends.words[i] - borrow;
        kept.words[i] = ~static_cast<uint32_t>(covered);
        borrow = covered >> 63;
      }
      if (distance > 0) lead = delimiter.size - distance;
    }
    kept.keep_first(piece.size - begin);
  }

  __device__ Counts count() const {
    return counts_of(kept.count(), ends.count());
  }

  __device__ void write(const Piece &piece, const Delimiter &delimiter, const Target &target,
                        int warp_begin, Place place) const {
    bool strip = delimiter.rules.strip;
    uint32_t first = from_lane(marks_in(place.offset), 0);
    uint32_t base = from_lane(bytes_in(place.offset) - lead, 0) + !strip;
    uint32_t dropped = strip ? delimiter.size : 0;
    for_each_bit(ends, place.fits, [&](uint32_t rank, uint32_t position) {
      store_mark(target, first + rank, base + position - rank * dropped);
    });

    uint32_t words[SPAN_WORDS];
    own_stripe().load(piece, warp_begin);
    own_stripe().read_own_span(words);
    __shared__ uint32_t selectors[WARPS][16];
    if (lane_id() < 16) selectors[warp_id()][lane_id()] = squeeze_selector(lane_id());
    auto pack = [&](BytePacker &packer) {
#pragma unroll
      for (int i = 0; i < SPAN_WORDS; i++) {
        uint32_t bits = opaque(kept.words[i / 8]) >> (i % 8 * 4) & 15;
        packer.append(__byte_perm(words[i], 0, selectors[warp_id()][bits]), __popc(bits));
      }
    };
    write_bytes(target, own_stripe(), bytes_in(place.offset), kept.count(), place.fits, pack);
  }
};

// Thread i asks whether the piece's last byte is byte i of a delimiter. At most one is right.
__device__ void report_last_delimiter(const Piece &piece, const Delimiter &delimiter,
                                      Board *board) {
  int at = piece.size - 1 - thread_id();
  if (thread_id() < delimiter.size && (readable_starts(piece, delimiter, at) & 1) &&
      matches_from(piece.data + at, delimiter, 0)) {
    board->report.delimiter_bytes = thread_id() + 1;
  }
}

// How many blocks share a processor. A long prefix takes more registers.
template <int PREFIX, literal_shape SHAPE>
constexpr int BLOCKS = SHAPE == LITERAL_STARTS && PREFIX < SEARCH_PREFIX ? 5 : 4;

template <int PREFIX, literal_shape SHAPE>
__global__ __launch_bounds__(THREADS, (BLOCKS<PREFIX, SHAPE>)) void count_literal(
    const __grid_constant__ Piece piece, const __grid_constant__ Delimiter delimiter,
    Board *board) {
  using Found = Matches<Share<SHAPE>::WORDS>;
  __shared__ Found matches;
  int begin = static_cast<int>(blockIdx.x) * Found::SIZE;
  if (begin == 0) report_last_delimiter(piece, delimiter, board);
  matches.template search<PREFIX>(piece, delimiter, begin);
  begin += thread_id() * (Found::SIZE / THREADS);
  report_counts(board, Share<SHAPE>(matches, piece, delimiter, begin).count());
}

template <int PREFIX, literal_shape SHAPE>
__global__ __launch_bounds__(THREADS, (BLOCKS<PREFIX, SHAPE>)) void emit_literal(
    const __grid_constant__ Piece piece, const __grid_constant__ Delimiter delimiter,
    const __grid_constant__ Target target, Board *board) {
  using Found = Matches<Share<SHAPE>::WORDS>;
  constexpr int OWN = Found::SIZE / THREADS;
  // A tile is written one turn after its search, by which time the earlier tiles are counted.
  constexpr bool WAITS = SHAPE != LITERAL_RECORDS;
  __shared__ Found found[WAITS ? 2 : 1];
  if (blockIdx.x == 0) report_last_delimiter(piece, delimiter, board);
  OutputScan waiting;
  for (int turn = 0;; turn ^= WAITS) {
    int tile = take_ticket(&board->tickets[Board::OUTPUT_CHAIN]);
    bool more = tile < divide_up(piece.size, Found::SIZE);
    OutputScan ready;
    if (more) {
      found[turn].template search<PREFIX>(piece, delimiter, tile * Found::SIZE);
      int begin = tile * Found::SIZE + thread_id() * OWN;
      ready = open_output(board, tile, Share<SHAPE>(found[turn], piece, delimiter, begin).count());
    }
    if (WAITS) cuda::std::swap(ready, waiting);
    if (ready.tile >= 0) {
      int begin = ready.tile * Found::SIZE + thread_id() * OWN;
      Share<SHAPE> share(found[turn ^ WAITS], piece, delimiter, begin);
      Place place = place_output(piece, target, board, ready, OWN, share.count());
      share.write(piece, delimiter, target, begin - lane_id() * OWN, place);
    }
    if (!more) return;
  }
}

template <int PREFIX, literal_shape SHAPE>
void launch_kernel(const Queue &queue, const Piece &piece, const Delimiter &delimiter,
                   const Target &target) {
  int tiles = divide_up(piece.size, Matches<Share<SHAPE>::WORDS>::SIZE);
  if (target.writes) {
    launch_blocks(queue, emit_literal<PREFIX, SHAPE>, tiles,
                  SHAPE == LITERAL_RECORDS ? STRIPES_SIZE : 0, piece, delimiter, target,
                  queue.board);
  } else {
    count_literal<PREFIX, SHAPE>
        <<<tiles, THREADS, 0, queue.stream>>>(piece, delimiter, queue.board);
    check(cudaGetLastError());
  }
}

template <literal_shape SHAPE>
void launch_shape(const Queue &queue, const Piece &piece, const Delimiter &delimiter,
                  const Target &target) {
  if (delimiter.size == 1) return launch_kernel<1, SHAPE>(queue, piece, delimiter, target);
  if (delimiter.size == 2) return launch_kernel<2, SHAPE>(queue, piece, delimiter, target);
  launch_kernel<SEARCH_PREFIX, SHAPE>(queue, piece, delimiter, target);
}

}  // namespace

void launch_literal(const Queue &queue, const Piece &piece, const Delimiter &delimiter,
                    const Target &target) {
  switch (delimiter.rules.shape) {
    case LITERAL_SPANS:
      return launch_shape<LITERAL_SPANS>(queue, piece, delimiter, target);
    case LITERAL_RECORDS:
      return launch_shape<LITERAL_RECORDS>(queue, piece, delimiter, target);
    default:
      return launch_shape<LITERAL_STARTS>(queue, piece, delimiter, target);
  }
}

}  // namespace cleave
