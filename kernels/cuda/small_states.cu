// Finds the spans' first states for a small machine that has too many symbols for a gram table.
#include "kernels/cuda/vectors.cuh"
#include "kernels/cuda/walk.cuh"

namespace cleave {
namespace {

__global__ __launch_bounds__(THREADS, 4) void find_small_states(const __grid_constant__ Pass pass) {
  const Piece &piece = pass.piece;
  const Table &table = pass.table;
  __shared__ Word vectors[PROGRAM_MAX_SYMBOLS];  // a small machine's rows are SMALL_STATES long
  copy_table(vectors, reinterpret_cast<const Word *>(table.next), table.symbol_count);
  const uint8_t *class_of = share_classes(table);
  for (;;) {
    int tile = take_tile(piece, &pass.board->tickets[Board::STATE_CHAIN]);
    if (tile >= divide_up(piece.size, TILE)) return;
    own_stripe().load(piece, stripe_begin(tile));
    int begin = span_begin(tile);
    Word own = JoinVectors::IDENTITY;
    walk(piece, table, class_of, own_stripe().own_span(), begin, min(SPAN, piece.size - begin),
         [&](uint32_t symbol, int) { own = JoinVectors{}(own, vectors[symbol]); });
    enter_span(pass, tile, own);
  }
}

}  // namespace

void launch_small_states(const Queue &queue, const Pass &pass) {
  launch_blocks(queue, find_small_states, divide_up(pass.piece.size, TILE), STRIPES_SIZE, pass);
}

}  // namespace cleave
