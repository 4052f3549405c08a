// The last kernel of every piece: it hands the report to the host and leaves the board clean.
#include "kernels/cuda/scan.cuh"

namespace cleave {

constexpr int REPORT_WORDS = sizeof(Report) / sizeof(uint32_t);
static_assert(REPORT_WORDS <= THREADS);

static __global__ void report_and_clear(Board *board, int tiles, Report *host_report) {
  int index = global_thread_id();
  if (index < REPORT_WORDS) {
    auto *words = reinterpret_cast<uint32_t *>(&board->report);
    reinterpret_cast<uint32_t *>(host_report)[index] = words[index];
    words[index] = 0;
  }
  if (index < Board::CHAINS) board->tickets[index] = 0;
  if (index < tiles) {
    for (Word *states : board->states) states[index] = 0;
  }
}

void launch_report(const Queue &queue, int size, Report *host_report) {
  int tiles = divide_up(size, TILE);
  report_and_clear<<<divide_up(tiles, THREADS), THREADS, 0, queue.stream>>>(queue.board, tiles,
                                                                            host_report);
  check(cudaGetLastError());
}

}  // namespace cleave
