// Plans: the spans' first states, and sparse output in packed form, from a count for its emit.
#include <algorithm>

#include "kernels/cuda/lane.h"

namespace cleave {

// For all of an engine's plans. Past it an emit works out again what its count knew.
constexpr size_t PLAN_BUDGET = size_t{512} << 20;

Plan::~Plan() {
  static_cast<Engine *>(engine)->plan_bytes -= bytes_;
}

bool Plan::take_budget(size_t size) {
  std::atomic<size_t> &used = static_cast<Engine *>(engine)->plan_bytes;
  if (used.fetch_add(size) + size > PLAN_BUDGET) {
    used -= size;
    return false;
  }
  bytes_ += size;
  return true;
}

PiecePlan *Plan::add(const Lane &lane, const Prepared &prepared, uint64_t position, int size) {
  size_t tiles = divide_up(size, TILE);
  size_t starts_size = tiles * THREADS;
  size_t items = tiles * Kept::SLOT;
  size_t kept_size =
      (tiles * 2 + Kept::BANDS) * sizeof(uint32_t) + items * (sizeof(uint16_t) + sizeof(uint8_t));
  if (!take_budget(starts_size)) return nullptr;
  bool keeps = prepared.whole.selection.applies && prepared.whole.grams.kind != Grams::REWRITE &&
               take_budget(kept_size);

  PiecePlan &piece = pieces_.emplace_back();
  try {
    piece.starts = lane.reserve(piece.memory, starts_size + (keeps ? kept_size : 0));
  } catch (cudaError_t error) {
    if (error != cudaErrorMemoryAllocation) throw;
    cudaGetLastError();  // a plan only saves time, so the job goes on without
    pieces_.pop_back();
    return nullptr;
  }
  piece.position = position;
  piece.size = size;
  if (keeps) {
    piece.kept.counts = reinterpret_cast<uint32_t *>(piece.starts + starts_size);
    piece.kept.offsets = piece.kept.counts + tiles;
    piece.kept.band_counts = piece.kept.offsets + tiles;
    piece.kept.positions = reinterpret_cast<uint16_t *>(piece.kept.band_counts + Kept::BANDS);
    piece.kept.bytes = reinterpret_cast<uint8_t *>(piece.kept.positions + items);
  }
  return &piece;
}

const PiecePlan *Plan::find(uint64_t position, int size) const {
  auto found = std::find_if(pieces_.begin(), pieces_.end(), [&](const PiecePlan &piece) {
    return piece.position == position && piece.size == size;
  });
  return found == pieces_.end() ? nullptr : &*found;
}

}  // namespace cleave
