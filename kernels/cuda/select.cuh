// The output of a program that selects bytes: each is marked, copied or both, and all alike.
#pragma once

#include "kernels/cuda/output.cuh"

namespace cleave {

using SpanMask = Mask<SPAN_MASKS>;

// Takes a block's tiles one after another, as masks, and counts, keeps or writes what they select.
class Selector {
 public:
  __device__ explicit Selector(const Pass &pass) : pass_(pass) {}

  __device__ void take(int tile, const SpanMask &selected) {
    uint32_t count = selected.count();
    total_ += count;
    if (pass_.selection.starts && count > 0) last_start_ = span_begin(tile) + selected.extent();
    if (pass_.kept.counts) keep(tile, selected);
    if (!pass_.target.writes) return;
    OutputScan scan = open_output(pass_.board, tile, counts_for(count));
    write_waiting();
    // Sparse output waits a turn in the list, by which time the earlier tiles are counted.
    uint32_t listed = __reduce_add_sync(ALL_LANES, count);
    uint32_t room = pass_.selection.copies ? ROOM_WITH_BYTES : List::ROOM;
    if (__syncthreads_or(listed > room)) return write_now(scan, selected);
    waiting_ = {tile, count, count_in(scan.before), count_in(scan.total)};
    list(selected, waiting_.before - from_lane(waiting_.before, 0), listed);
  }

  __device__ void finish() {
    write_waiting();
    report_last_start(pass_.board, last_start_);
    if (!pass_.target.writes) report_counts(pass_.board, counts_for(total_));
  }

 private:
  using List = BitList<SPAN_MASKS>;

  // The stripe is gone by the next turn, so bytes to copy wait in the list's last third.
  static constexpr uint32_t ROOM_WITH_BYTES = List::ROOM * 2 / 3;

  struct Waiting {
    int tile = -1;
    uint32_t count = 0, before = 0, total = 0;
  };

  __device__ Counts counts_for(uint32_t count) const {
    return counts_of(pass_.selection.copies ? count : 0, pass_.selection.marks ? count : 0);
  }

  __device__ static uint32_t count_in(Counts counts) {
    return max(bytes_in(counts), marks_in(counts));
  }

  __device__ static List &own_list() {
    __shared__ List lists[WARPS];
    return lists[warp_id()];
  }

  __device__ static uint8_t *listed_bytes() {
    return reinterpret_cast<uint8_t *>(own_list().positions + ROOM_WITH_BYTES);
  }

  // Calls put(index, position in the stripe) for the selected bytes, which begin at `offset`.
  template <class Put>
  __device__ static void for_each(const SpanMask &selected, uint32_t offset, Put put) {
    uint32_t first = from_lane(offset, 0);
    uint32_t total = __reduce_add_sync(ALL_LANES, selected.count());
    own_list().for_each(selected, offset - first, total,
                        [&](uint32_t rank, uint32_t at) { put(first + rank, at); });
  }

  __device__ Place place(const OutputScan &scan, uint32_t count) const {
    return place_output(pass_.piece, pass_.target, pass_.board, scan, SPAN, counts_for(count));
  }

  __device__ void write_now(const OutputScan &scan, const SpanMask &selected) const {
    Place own = place(scan, selected.count());
    for_each(own.fits ? selected : SpanMask{}, count_in(own.offset),
             [&](uint32_t index, uint32_t at) {
               if (pass_.selection.marks)
                 store_mark(pass_.target, index, stripe_begin(scan.tile) + at);
               if (pass_.selection.copies) pass_.target.bytes[index] = own_stripe().byte_at(at);
             });
  }

  __device__ void list(const SpanMask &selected, uint32_t rank, uint32_t listed) const {
    selected.list(own_list().positions + rank);
    if (!pass_.selection.copies) return;
    __syncwarp();
    for (uint32_t i = lane_id(); i < listed; i += WARP) {
      listed_bytes()[i] = own_stripe().byte_at(own_list().positions[i]);
    }
  }

  __device__ void write_waiting() {
    int tile = waiting_.tile;
    if (tile < 0) return;
    waiting_.tile = -1;
    Place own =
        place({tile, counts_for(waiting_.before), counts_for(waiting_.total)}, waiting_.count);
    uint32_t first = from_lane(count_in(own.offset), 0);
    uint32_t fitted = __reduce_add_sync(ALL_LANES, own.fits ? waiting_.count : 0);
    for (uint32_t i = lane_id(); i < fitted; i += WARP) {
      if (pass_.selection.marks) {
        store_mark(pass_.target, first + i, stripe_begin(tile) + own_list().positions[i]);
      }
      if (pass_.selection.copies) pass_.target.bytes[first + i] = listed_bytes()[i];
    }
  }

  __device__ void keep(int tile, const SpanMask &selected) const {
    using Scan = cub::BlockScan<uint32_t, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ Scan::TempStorage storage;
    const Kept &kept = pass_.kept;
    uint32_t offset = 0;
    uint32_t total = 0;
    Scan(storage).ExclusiveSum(selected.count(), offset, total);
    if (threadIdx.x == 0) kept.counts[tile] = total;
    if (total > Kept::SLOT) {
      if (threadIdx.x == 0) pass_.board->report.spilled = 1;
      return;
    }
    for_each(selected, tile * Kept::SLOT + offset, [&](uint32_t index, uint32_t at) {
      kept.positions[index] = static_cast<uint16_t>(warp_id() * STRIPE + at);
      kept.bytes[index] = own_stripe().byte_at(at);
    });
  }

  const Pass &pass_;
  Waiting waiting_;
  uint32_t total_ = 0, last_start_ = 0;
};

}  // namespace cleave
