// A lane: its stream, its chunk on the device, and the pieces that are cut from that.
#include <algorithm>

#include "kernels/cuda/lane.h"

namespace cleave {

// A chunk's place in a lane: its margins, and the rest of the last group.
constexpr size_t SURROUND = 2 * MARGIN + GROUP;

static_assert(GROUP == DEVICE_ALIGNMENT);

Lane::Lane(const Engine &engine, size_t chunk_size) : lane{} {
  queue.processors = engine.processors;
  queue.shared_limit = engine.shared_limit;
  try {
    check(cudaStreamCreateWithFlags(&queue.stream, cudaStreamNonBlocking));
    check(cudaHostAlloc(&report_, sizeof(Report), cudaHostAllocMapped));
    queue.board = reserve<Board>(board_, 1);
    reserve(input_, chunk_size + SURROUND);
    wait();
  } catch (cudaError_t) {
    release();
    throw;
  }
}

Lane::~Lane() {
  release();
}

void Lane::release() {
  if (queue.stream) {
    cudaStreamSynchronize(queue.stream);
    cudaStreamDestroy(queue.stream);
  }
  if (report_) cudaFreeHost(report_);
}

void Lane::copy(void *to, const void *from, size_t size) const {
  if (size > 0) check(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, queue.stream));
}

void Lane::wait() const {
  check(cudaStreamSynchronize(queue.stream));
}

void Lane::load() {
  data = chunk.data;
  if (chunk.on_device) return;
  uint8_t *to = reserve(input_, chunk.size + SURROUND) + MARGIN;
  copy(to - chunk.before, chunk.data - chunk.before, chunk.before + chunk.size + chunk.after);
  data = to;
}

Piece Lane::piece_at(const carry &carry, uint64_t end, int most) {
  size_t offset = carry.position - chunk.position;
  int skew = static_cast<int>(reinterpret_cast<uintptr_t>(data + offset) % GROUP);
  Piece piece = {};
  piece.data = data + offset;
  piece.size = static_cast<int>(
      std::min<uint64_t>(end - carry.position, skew ? std::min(most, GROUP - skew) : most));
  size_t left = chunk.size + chunk.after - offset - piece.size;
  piece.before = static_cast<int>(std::min<size_t>(MARGIN, chunk.before + offset));
  piece.after = static_cast<int>(std::min<size_t>(MARGIN, left));
  piece.ends = chunk.ends && left <= MARGIN;
  piece.from = carry;
  if (skew) {
    // These few bytes are a piece of their own, in an aligned copy, and then the rest is aligned.
    uint8_t *to = reserve(aligned_, GROUP + SURROUND) + MARGIN;
    copy(to - piece.before, piece.data - piece.before, piece.before + piece.size + piece.after);
    piece.data = to;
  }
  return piece;
}

uint32_t *Lane::reserve_plane(DeviceMemory &memory, const Piece &piece) const {
  return reserve<uint32_t>(memory, (divide_up(piece.size, TILE) * size_t{TILE} + MARGIN) / 32);
}

Pass Lane::pass(const Piece &piece, const Automaton &automaton) const {
  return {piece, automaton.table, automaton.grams, automaton.selection, {},
          {},    nullptr,         queue.board};
}

void Lane::begin_piece() {
  if (dirty_) check(cudaMemsetAsync(queue.board, 0, sizeof(Board), queue.stream));
  dirty_ = true;
}

Report Lane::end_piece(const Piece &piece) {
  launch_report(queue, piece.size, report_);
  wait();
  dirty_ = false;
  return *report_;
}

}  // namespace cleave
