// The CUDA engine's objects: the engine, its lanes, and the plans that counts leave for emits.
#pragma once

#include <atomic>
#include <deque>

#include "kernels/cuda/grid.h"
#include "kernels/cuda/table.h"

namespace cleave {

struct Engine : engine {
  int device = 0;
  cudaMemPool_t pool = nullptr;
  int processors = 0;
  int shared_limit = 0;
  std::atomic<size_t> plan_bytes{0};
};

// A stream with all the memory that its launches need, which grows to suit its jobs and is reused.
struct Lane : lane {
  Lane(const Engine &engine, size_t chunk_size);
  Lane(const Lane &) = delete;
  Lane &operator=(const Lane &) = delete;
  ~Lane();

  void load();
  void copy(void *to, const void *from, size_t size) const;  // starts it
  void wait() const;

  // The loaded chunk's bytes from carry.position on: at most `most`, and fewer if it is not
  // aligned.
  Piece piece_at(const carry &carry, uint64_t end, int most);

  // A piece's launches go between these two, which give them a clean board and wait for them.
  void begin_piece();
  Report end_piece(const Piece &piece);

  template <class Item = uint8_t>
  Item *reserve(DeviceMemory &memory, size_t count) const {
    return memory.reserve<Item>(count, queue.stream);
  }

  uint32_t *reserve_plane(DeviceMemory &memory, const Piece &piece) const;
  Pass pass(const Piece &piece, const Automaton &automaton) const;

  Queue queue = {};
  const uint8_t *data = nullptr;  // the chunk, on the device
  DeviceMemory planes[PROGRAM_MAX_PLANES], matches, starts, links;
  DeviceMemory staged_bytes, staged_marks;  // output on its way to the host
  Grid grid = {};                           // of the last conversion
  DeviceMemory grid_memory, array_layouts;

 private:
  void release();

  DeviceMemory board_, input_, aligned_;
  Report *report_ = nullptr;  // in mapped host memory
  bool dirty_ = true;         // the board is not known to be zero
};

inline int device_of(const engine *engine) {
  return static_cast<const Engine *>(engine)->device;
}

// Freeing reports no error: after a lost context there is nothing left to free.
template <class Object>
void destroy(const engine *engine, Object *object) {
  cudaSetDevice(device_of(engine));
  delete object;
}

// After an error, no copy or kernel may still be using the caller's memory.
template <class Work>
bool on_lane(lane *lane, const char *task, failure *failure, Work work) {
  if (attempt(device_of(lane->engine), task, failure, [&] { work(*static_cast<Lane *>(lane)); })) {
    return true;
  }
  cudaStreamSynchronize(static_cast<Lane *>(lane)->queue.stream);
  return false;
}

// What came of one piece. Its carry is the one at the piece's end.
struct Result {
  Report report;
  carry to;
};

// What a count learnt of one piece.
struct PiecePlan {
  uint64_t position = 0;
  int size = 0;
  uint8_t *starts = nullptr;
  Kept kept = {};
  Result result = {};
  DeviceMemory memory;
};

struct Plan : plan {
  explicit Plan(Engine &owner) : plan{&owner} {}
  Plan(const Plan &) = delete;
  Plan &operator=(const Plan &) = delete;
  ~Plan();

  // Room for what a count can learn of a piece, or NULL if plans have had their share of memory.
  PiecePlan *add(const Lane &lane, const Prepared &prepared, uint64_t position, int size);
  const PiecePlan *find(uint64_t position, int size) const;

 private:
  bool take_budget(size_t size);

  std::deque<PiecePlan> pieces_;
  size_t bytes_ = 0;
};

// route.cu: the kernels for one piece.
int largest_piece(const Prepared &prepared);
Report piece_summarize(Lane &lane, const Prepared &prepared, Piece piece);
Result piece_count(Lane &lane, const Prepared &prepared, const Piece &piece, PiecePlan *plan);
Result piece_emit(Lane &lane, const Prepared &prepared, Piece piece, const Target &target,
                  const PiecePlan *plan);

// Finds the spans' first states, and puts them in `starts`, or if that is NULL in the lane's
// memory.
void add_starts(Lane &lane, const Automaton &motion, Piece &piece, uint8_t *starts);

// nest.cu: returns the carry with the nest's part of it moved to the piece's end.
carry add_stack_planes(Lane &lane, const Prepared &prepared, Piece &piece);

// span.cu: any part of a chunk, piece by piece.
void span_summarize(Lane &lane, const Prepared &prepared, summary &summary);
void span_count(Lane &lane, const Prepared &prepared, uint64_t end, Plan *plan, tally &tally);
void span_emit(Lane &lane, const Prepared &prepared, uint64_t end, const Plan *plan,
               const output &output, tally &tally);

}  // namespace cleave
