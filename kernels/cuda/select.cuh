// The output of a program that selects bytes: each is marked, copied or both, and all alike.
#pragma once

#include <cuda/std/utility>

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
    Waiting ready = {tile, selected, count_in(scan.before), count_in(scan.total)};
    // Marks alone need no stripe, so they wait a turn, by which time the earlier tiles are counted.
    if (!pass_.selection.copies) cuda::std::swap(ready, waiting_);
    write(ready);
  }

  __device__ void finish() {
    write(waiting_);
    report_last_start(pass_.board, last_start_);
    if (!pass_.target.writes) report_counts(pass_.board, counts_for(total_));
  }

 private:
  struct Waiting {
    int tile = -1;
    SpanMask selected = {};
    uint32_t before = 0, total = 0;
  };

  __device__ Counts counts_for(uint32_t count) const {
    return counts_of(pass_.selection.copies ? count : 0, pass_.selection.marks ? count : 0);
  }

  __device__ static uint32_t count_in(Counts counts) {
    return max(bytes_in(counts), marks_in(counts));
  }

  __device__ static BitList<SPAN_MASKS> &own_list() {
    __shared__ BitList<SPAN_MASKS> lists[WARPS];
    return lists[warp_id()];
  }

  // Calls put(index, position in the stripe) for the selected bytes, which begin at `offset`.
  template <class Put>
  __device__ static void for_each(const SpanMask &selected, uint32_t offset, Put put) {
    uint32_t first = from_lane(offset, 0);
    uint32_t total = __reduce_add_sync(ALL_LANES, selected.count());
    own_list().for_each(selected, offset - first, total,
                        [&](uint32_t rank, uint32_t at) { put(first + rank, at); });
  }

  __device__ void write(Waiting ready) const {
    if (ready.tile < 0) return;
    OutputScan scan = {ready.tile, counts_for(ready.before), counts_for(ready.total)};
    Place place = place_output(pass_.piece, pass_.target, pass_.board, scan, SPAN,
                               counts_for(ready.selected.count()));
    if (!place.fits) ready.selected = {};
    for_each(ready.selected, count_in(place.offset), [&](uint32_t index, uint32_t at) {
      if (pass_.selection.marks) store_mark(pass_.target, index, stripe_begin(ready.tile) + at);
      if (pass_.selection.copies) pass_.target.bytes[index] = own_stripe().byte_at(at);
    });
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
