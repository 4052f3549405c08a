// Small machines with few symbols, four bytes at a step and in one kernel. A thread turns its span
// into 32 grams, walks them backwards for its vector, and after the scan forwards for its output.
//
// A gram's entry is the number whose digits are its symbols, the first one lowest. The shorter
// grams are for the piece's ragged end. A launch leaves out those that are too long for that end,
// which for CSV lets a fourth block fit a processor's shared memory.
//
// A failing rule is only noticed, by a spare bit of the next state. That bit also spoils the span's
// vector for that state. But all up to the first failure is exact, so that one is always seen, and
// the host then gives the piece to the walker.
#include "kernels/cuda/select.cuh"
#include "kernels/cuda/vectors.cuh"
#include "kernels/cuda/walk.cuh"

namespace cleave {
namespace {

constexpr uint32_t ENTRY = sizeof(uint32_t);

// A span's grams, as byte offsets into the table, two to a register.
struct SpanGrams {
  uint32_t pairs[SPAN_WORDS / 2];

  __device__ uint32_t offset(int i) const {
    return i % 2 ? opaque(pairs[i / 2]) >> 16 : opaque(pairs[i / 2]) & 0xffff;
  }
};

__device__ uint32_t table_word(uint32_t offset) {
  return *reinterpret_cast<const uint32_t *>(dynamic_shared() + STRIPES_SIZE + offset);
}

// How many words of the table a launch needs: the next states, then the outputs, then the
// selectors.
HOST_DEVICE int words_per_gram(const Pass &pass) {
  if (pass.grams.kind == Grams::STATES) return 1;
  int words = pass.table.state_count <= TINY_STATES ? 1 : 2;
  bool selectors = pass.grams.kind == Grams::REWRITE && pass.target.writes;
  return words + (selectors ? pass.table.state_count : 0);
}

// The block's tables in shared memory.
struct Lookups {
  const uint8_t *class_of;
  const uint32_t *contexts;  // by a plane's eight bits: what the first plane adds to a pair
};

__device__ Lookups share_tables(const Pass &pass) {
  __shared__ uint32_t contexts[256];
  uint32_t symbols = pass.table.symbol_count;
  if (thread_id() < 256) {
    uint32_t added = 0;
    for (int i = GRAM - 1; i >= 0; i--) {
      added = added * symbols + (threadIdx.x >> i & 1) + ((threadIdx.x >> (GRAM + i) & 1) << 16);
    }
    contexts[thread_id()] = added * pass.table.class_count * ENTRY;
  }
  auto *table = reinterpret_cast<uint32_t *>(dynamic_shared() + STRIPES_SIZE);
  const Grams &grams = pass.grams;
  int parts = min(words_per_gram(pass), pass.table.state_count <= TINY_STATES ? 1 : 2);
  copy_table(table, grams.entries, grams.count);
  if (parts > 1) copy_table(table + grams.count, grams.entries + grams.stride, grams.count);
  copy_table(table + parts * grams.count, grams.entries + parts * grams.stride,
             (words_per_gram(pass) - parts) * grams.count);
  return {share_classes(pass.table), contexts};
}

__device__ uint32_t word_entry(const uint8_t *class_of, uint32_t symbols, uint32_t word) {
  uint32_t entry = class_of[byte_of(word, 3)];
#pragma unroll
  for (int i = 2; i >= 0; i--) entry = entry * symbols + class_of[byte_of(word, i)];
  return entry;
}

// Gives the word that the piece ends in a shorter gram, and those after it the empty one.
__device__ void shorten_grams(const Pass &pass, int size, SpanGrams &grams) {
  uint32_t symbols = pass.table.symbol_count;
  uint32_t ragged = 0;
#pragma unroll
  for (int i = 0; i < SPAN_WORDS; i++) ragged += grams.offset(i) * (i == size / GRAM);
  ragged /= ENTRY;
  int length = size % GRAM;
  ragged = (first_short_gram(symbols, length) + ragged % grams_of_length(symbols, length)) * ENTRY;
  uint32_t empty = first_short_gram(symbols, 0) * ENTRY;
#pragma unroll
  for (int i = 0; i < SPAN_WORDS; i++) {
    if (i < size / GRAM) continue;
    uint32_t offset = i == size / GRAM ? ragged : empty;
    grams.pairs[i / 2] = __byte_perm(grams.pairs[i / 2], offset, i % 2 ? 0x5410 : 0x3254);
  }
}

__device__ SpanGrams read_grams(const Pass &pass, const Lookups &lookups, int begin) {
  SpanGrams grams;
  auto pair = [&](uint32_t first, uint32_t second) -> uint32_t {
    uint32_t symbols = pass.table.symbol_count;
    return word_entry(lookups.class_of, symbols, first) * ENTRY +
           word_entry(lookups.class_of, symbols, second) * (ENTRY << 16);
  };
#pragma unroll
  for (int i = 0; i < SPAN_GROUPS; i++) {
    uint4 group = own_stripe().own_span()[i];
    grams.pairs[2 * i] = pair(group.x, group.y);
    grams.pairs[2 * i + 1] = pair(group.z, group.w);
  }
#pragma unroll 1
  for (int plane = 0; plane < PROGRAM_MAX_PLANES; plane++) {
    if (!pass.piece.planes[plane]) continue;
    uint4 bits = reinterpret_cast<const uint4 *>(pass.piece.planes[plane])[begin / SPAN];
    uint32_t words[4] = {bits.x, bits.y, bits.z, bits.w};
#pragma unroll
    for (int i = 0; i < SPAN_WORDS / 2; i++) {
      grams.pairs[i] += lookups.contexts[byte_of(words[i / 4], i % 4)] << plane;
    }
  }
  if (begin + SPAN > pass.piece.size) shorten_grams(pass, max(pass.piece.size - begin, 0), grams);
  return grams;
}

template <bool TINY>
__device__ Word span_vector(const SpanGrams &grams) {
  Word vector = JoinVectors::IDENTITY;
#pragma unroll
  for (int i = SPAN_WORDS - 1; i >= 0; i--) {
    uint32_t next = table_word(grams.offset(i));
    vector = TINY ? permute(static_cast<uint32_t>(vector), 0, next)
                  : JoinVectors::after_step(next, vector);
  }
  return TINY ? vector | Word{permute(static_cast<uint32_t>(vector), 0, 0)} << 32 : vector;
}

template <bool TINY>
__device__ uint32_t first_state(const Pass &pass, const SpanGrams &grams, int tile) {
  int begin = span_begin(tile);
  if (pass.piece.starts) return begin < pass.piece.size ? pass.piece.starts[begin / SPAN] : 0;
  return enter_span(pass, tile, span_vector<TINY>(grams));
}

// Calls visit(i, four times the state, the output nibble in the low bits) for each gram, and
// reports the piece's last state. Returns whether a rule failed.
template <bool TINY, class Visit>
__device__ bool walk_grams(const Pass &pass, const SpanGrams &grams, int tile, uint32_t state,
                           Visit visit) {
  uint32_t shift = state * 4;  // only its low five bits count
  uint32_t all = 0;
#pragma unroll
  for (int i = 0; i < SPAN_WORDS; i++) {
    uint32_t offset = grams.offset(i);
    uint32_t next = __funnelshift_r(table_word(offset), 0, shift);
    visit(i, shift,
          TINY ? next >> 16
               : __funnelshift_r(table_word(offset + pass.grams.count * ENTRY), 0, shift));
    shift = next * 4;
    all |= next;
  }
  if (is_last_span(pass.piece, tile)) pass.board->report.state = shift / 4 % SMALL_STATES;
  return all & Grams::FAILS;
}

template <bool TINY>
__device__ SpanMask select_span(const Pass &pass, const SpanGrams &grams, int tile,
                                uint32_t state) {
  SpanMask selected = {};
  bool failed = walk_grams<TINY>(pass, grams, tile, state, [&](int i, uint32_t, uint32_t bits) {
    selected.words[i / 8] = __funnelshift_r(selected.words[i / 8], bits, GRAM);
  });
  if (failed) pass.board->report.needs_walker = 1;
  return selected;
}

template <bool TINY>
__device__ uint32_t measure_span(const Pass &pass, const SpanGrams &grams, int tile,
                                 uint32_t state) {
  uint32_t count = 0;
  walk_grams<TINY>(pass, grams, tile, state,
                   [&](int, uint32_t, uint32_t size) { count += size & 15; });
  return count;
}

// Each gram gives up to eight bytes, picked from its own four and the program's constants.
template <bool TINY>
__device__ void rewrite_span(const Pass &pass, const SpanGrams &grams, int tile, uint32_t state) {
  uint32_t count = measure_span<TINY>(pass, grams, tile, state);
  Place place = place_span(pass, tile, counts_of(count, 0));
  uint32_t words[SPAN_WORDS];
  own_stripe().read_own_span(words);
  uint32_t selectors = pass.grams.count * (TINY ? 1 : 2) * ENTRY;
  auto pack = [&](BytePacker &packer) {
    walk_grams<TINY>(pass, grams, tile, state, [&](int i, uint32_t shift, uint32_t size) {
      uint32_t selector =
          table_word(selectors + grams.offset(i) * pass.table.state_count + shift % 32);
      size &= 15;
      packer.append(permute(words[i], pass.grams.constants, selector), min(size, 4));
      if (size > 4)
        packer.append(permute(words[i], pass.grams.constants, selector >> 16), size - 4);
    });
  };
  write_bytes(pass.target, own_stripe(), bytes_in(place.offset), count, place.fits, pack);
}

// Calls finish(tile, grams, first state) for each of the block's tiles.
template <bool TINY, class Finish>
__device__ void for_each_tile(const Pass &pass, int chain, Finish finish) {
  Lookups lookups = share_tables(pass);
  for (;;) {
    int tile = take_tile(pass.piece, &pass.board->tickets[chain]);
    if (tile >= divide_up(pass.piece.size, TILE)) return;
    own_stripe().load(pass.piece, stripe_begin(tile));
    SpanGrams grams = read_grams(pass, lookups, span_begin(tile));
    finish(tile, grams, first_state<TINY>(pass, grams, tile));
  }
}

template <bool TINY>
__global__ __launch_bounds__(THREADS, 5) void gram_states(const __grid_constant__ Pass pass) {
  for_each_tile<TINY>(pass, Board::STATE_CHAIN, [](int, const SpanGrams &, uint32_t) {});
}

template <bool TINY>
__global__ __launch_bounds__(THREADS, 4) void gram_select(const __grid_constant__ Pass pass) {
  Selector selector(pass);
  for_each_tile<TINY>(pass, Board::OUTPUT_CHAIN,
                      [&](int tile, const SpanGrams &grams, uint32_t state) {
                        selector.take(tile, select_span<TINY>(pass, grams, tile, state));
                      });
  selector.finish();
}

template <bool TINY>
__global__ __launch_bounds__(THREADS, 5) void gram_measure(const __grid_constant__ Pass pass) {
  uint32_t total = 0;
  for_each_tile<TINY>(pass, Board::OUTPUT_CHAIN,
                      [&](int tile, const SpanGrams &grams, uint32_t state) {
                        total += measure_span<TINY>(pass, grams, tile, state);
                      });
  report_counts(pass.board, counts_of(total, 0));
}

// Its input stays in registers while its output takes over the stripe, so fewer blocks fit.
template <bool TINY>
__global__ __launch_bounds__(THREADS, 3) void gram_rewrite(const __grid_constant__ Pass pass) {
  for_each_tile<TINY>(pass, Board::OUTPUT_CHAIN,
                      [&](int tile, const SpanGrams &grams, uint32_t state) {
                        rewrite_span<TINY>(pass, grams, tile, state);
                      });
}

template <bool TINY>
auto *kernel_for(const Pass &pass) {
  if (pass.grams.kind == Grams::STATES) return gram_states<TINY>;
  if (pass.grams.kind == Grams::SELECT) return gram_select<TINY>;
  return pass.target.writes ? gram_rewrite<TINY> : gram_measure<TINY>;
}

}  // namespace

void launch_grams(const Queue &queue, const Pass &pass) {
  Pass trimmed = pass;
  trimmed.grams.count =
      static_cast<int>(first_short_gram(pass.table.symbol_count, pass.piece.size % GRAM + 1));
  bool tiny = pass.table.state_count <= TINY_STATES;
  launch_blocks(queue, tiny ? kernel_for<true>(pass) : kernel_for<false>(pass),
                divide_up(pass.piece.size, TILE),
                STRIPES_SIZE + trimmed.grams.count * words_per_gram(pass) * static_cast<int>(ENTRY),
                trimmed);
}

}  // namespace cleave
