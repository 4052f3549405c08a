// The output stage that the kernels share: where a thread's output goes, and how a warp writes it.
#pragma once

#include <cub/block/block_reduce.cuh>

#include "kernels/cuda/scan.cuh"
#include "kernels/cuda/stripe.cuh"

namespace cleave {

__device__ inline void store_mark(const Target &target, uint32_t index, uint32_t mark) {
  if (CLEAVE_WIDTH_32 && (!CLEAVE_WIDTH_64 || target.narrow)) {
    static_cast<uint32_t *>(target.marks)[index] = static_cast<uint32_t>(target.mark_base) + mark;
  } else {
    static_cast<uint64_t *>(target.marks)[index] = target.mark_base + mark;
  }
}

// Where a thread's output begins. The threads whose output `fits` are a prefix of the piece.
struct Place {
  Counts offset;
  bool fits;
};

using OutputScan = TileScan<AddCounts>;

__device__ inline OutputScan open_output(Board *board, int tile, Counts own) {
  return OutputScan::open(board->states[Board::OUTPUT_CHAIN], tile, own);
}

// Places the output of this thread's `size` bytes, and reports how much of the piece fitted.
__device__ inline Place place_output(const Piece &piece, const Target &target, Board *board,
                                     const OutputScan &scan, int size, Counts own) {
  Counts offset = scan.close(board->states[Board::OUTPUT_CHAIN]);
  int begin = (scan.tile * THREADS + thread_id()) * size;
  bool fits = target_holds(target, offset + own);
  if (!fits && target_holds(target, offset)) {
    board->report.counts = offset;
    board->report.consumed = begin;
    atomicMax(&board->tickets[Board::OUTPUT_CHAIN], MAX_TILES);  // no more tiles are wanted
  } else if (fits && begin < piece.size && begin + size >= piece.size) {
    board->report.counts = offset + own;
    board->report.consumed = piece.size;
  }
  return {offset, fits};
}

__device__ inline Place place_span(const Pass &pass, int tile, Counts own) {
  return place_output(pass.piece, pass.target, pass.board, open_output(pass.board, tile, own), SPAN,
                      own);
}

// Ends a launch that only counts.
__device__ inline void report_counts(Board *board, Counts own) {
  using Reduce = cub::BlockReduce<Counts, THREADS>;
  __shared__ Reduce::TempStorage storage;
  Counts total = Reduce(storage).Sum(own);
  if (threadIdx.x == 0) atomicAdd(&board->report.counts, total);
}

__device__ inline void report_last_start(Board *board, uint32_t own) {
  uint32_t last = __reduce_max_sync(ALL_LANES, own);
  if (lane_id() == 0 && last > 0) atomicMax(&board->report.last_start, last);
}

// A bit for each of a thread's bytes.
template <int WORDS>
struct Mask {
  uint32_t words[WORDS];

  __device__ uint32_t count() const {
    uint32_t sum = 0;
#pragma unroll
    for (uint32_t word : words) sum += __popc(word);
    return sum;
  }

  __device__ void keep_first(int count) {
    if (count >= WORDS * 32) return;
#pragma unroll
    for (int i = 0; i < WORDS; i++) words[i] &= low_bits(count - 32 * i);
  }

  // Writes each set bit's position among the warp's.
  __device__ void list(uint16_t *to) const {
#pragma unroll
    for (int i = 0; i < WORDS; i++) {
      // Reversed, the lowest bit is the leading one, which a single instruction finds.
      for (uint32_t bits = __brev(words[i]); bits != 0;) {
        int bit = __clz(static_cast<int>(bits));
        bits ^= 0x80000000U >> bit;
        *to++ = static_cast<uint16_t>((lane_id() * WORDS + i) * 32 + bit);
      }
    }
  }

  // One more than the index of the last set bit, or 0.
  __device__ int extent() const {
    int extent = 0;
#pragma unroll
    for (int i = 0; i < WORDS; i++) {
      if (words[i]) extent = 32 * i + 32 - __clz(static_cast<int>(words[i]));
    }
    return extent;
  }
};

// A warp's room to list set bits, if at most one in eight is set.
template <int WORDS>
struct BitList {
  static constexpr int ROOM = WORDS * 32 * WARP / 8;
  uint16_t positions[ROOM];

  // Calls put(rank, position) for each bit of the warp's masks, neighbouring ranks on neighbouring
  // lanes, so that stores coalesce. `rank` is the number of bits in the lanes before this one.
  template <class Put>
  __device__ void for_each(const Mask<WORDS> &mask, uint32_t rank, uint32_t total, Put put) {
    if (total > ROOM) return for_each_dense(mask, put);
    __syncwarp();
    mask.list(positions + rank);
    __syncwarp();
    for (uint32_t i = lane_id(); i < total; i += WARP) put(i, positions[i]);
  }

  // With so many bits, the warp takes each word together, a bit to a lane.
  template <class Put>
  __device__ static void for_each_dense(const Mask<WORDS> &mask, Put put) {
    uint32_t rank = 0;
#pragma unroll 1
    for (int owner = 0; owner < WARP; owner++) {
#pragma unroll
      for (int i = 0; i < WORDS; i++) {
        uint32_t bits = __shfl_sync(ALL_LANES, mask.words[i], owner);
        if (bits >> lane_id() & 1) {
          put(rank + __popc(bits & low_bits(lane_id())), (owner * WORDS + i) * 32 + lane_id());
        }
        rank += __popc(bits);
      }
    }
  }
};

// Packs one thread's output bytes into words, in a stripe whose input is no longer needed.
class BytePacker {
 public:
  // One word in 33 is left out, which keeps threads with equal output in different banks.
  static constexpr uint32_t ROOM = sizeof(Stripe) / 33 * 32 - 2 * GROUP;

  __device__ static uint32_t padded(uint32_t word) {
    return word + word / 32;
  }

  __device__ BytePacker(uint32_t *words, uint32_t offset)
      : words_(words), word_(offset / 4), fill_(offset % 4 * 8) {}

  // Appends the low `count` bytes of `bytes`, whose others are zero.
  __device__ void append(uint32_t bytes, uint32_t count) {
    held_ |= bytes << fill_;
    uint32_t over = __funnelshift_l(bytes, 0, fill_);
    fill_ += count * 8;
    if (fill_ >= 32) {
      words_[padded(word_++)] = held_;
      held_ = over;
      fill_ -= 32;
    }
  }

  // Adds what is left to the word that a later thread finished.
  __device__ void flush() {
    if (held_ != 0) atomicOr(&words_[padded(word_)], held_);
  }

 private:
  uint32_t *words_;
  uint32_t word_, fill_;
  uint32_t held_ = 0;
};

// Copies packed bytes `begin` to `end` to the same offsets from `to`, which is aligned to GROUP.
__device__ inline void copy_packed(uint8_t *to, const uint32_t *words, uint32_t begin,
                                   uint32_t end) {
  uint32_t head_end = min(end, (begin + GROUP - 1) / GROUP * GROUP);
  uint32_t tail_begin = max(head_end, end / GROUP * GROUP);
  for (uint32_t at = head_end + lane_id() * GROUP; at < tail_begin; at += WARP * GROUP) {
    const uint32_t *from = words + BytePacker::padded(at / 4);
    *reinterpret_cast<uint4 *>(to + at) = make_uint4(from[0], from[1], from[2], from[3]);
  }
  bool head = lane_id() < GROUP;
  uint32_t at = head ? begin + lane_id() : tail_begin + lane_id() - GROUP;
  if (at < (head ? head_end : end)) {
    to[at] = static_cast<uint8_t>(words[BytePacker::padded(at / 4)] >> (at % 4 * 8));
  }
}

// Has each thread that `fits` pack its `count` bytes, at most two spans' worth, by pack(packer).
// The warp then writes them from `offset`. The stripe is overwritten.
template <class Pack>
__device__ void write_bytes(const Target &target, Stripe &stripe, uint32_t offset, uint32_t count,
                            bool fits, Pack pack) {
  auto *words = reinterpret_cast<uint32_t *>(&stripe);
  uint32_t total = __reduce_add_sync(ALL_LANES, fits ? count : 0);
  int lanes = total <= BytePacker::ROOM ? WARP : WARP / 2;
#pragma unroll 1
  for (int first = 0; first < WARP; first += lanes) {
    bool takes_part = fits && first <= lane_id() && lane_id() < first + lanes;
    uint32_t base = from_lane(offset, first);
    uint32_t begin = reinterpret_cast<uintptr_t>(target.bytes + base) % GROUP;
    uint32_t end = begin + __reduce_add_sync(ALL_LANES, takes_part ? count : 0);
    BytePacker packer(words, begin + offset - base);
    __syncwarp();
    if (lane_id() == 0) words[BytePacker::padded(end / 4)] = 0;  // no thread finishes this word
    if (takes_part) pack(packer);
    __syncwarp();
    packer.flush();
    __syncwarp();
    copy_packed(target.bytes + base - begin, words, begin, end);
  }
}

}  // namespace cleave
