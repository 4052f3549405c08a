// Small machines with few symbols, four bytes at a step and in one kernel. A thread turns its span
// into 32 grams, walks them backwards for its vector, and after the scan forwards for its output.
//
// A gram's entry is the number whose digits are its symbols, the first one lowest. The shorter
// grams for the piece's ragged end follow those of four symbols, down to the empty one.
#include "kernels/cuda/output.cuh"
#include "kernels/cuda/vectors.cuh"
#include "kernels/cuda/walk.cuh"

namespace cleave {
namespace {

#ifndef TUNE_SELECT_BLOCKS
#define TUNE_SELECT_BLOCKS 4
#endif
#ifndef TUNE_REWRITE_BLOCKS
#define TUNE_REWRITE_BLOCKS 3
#endif

struct Job {
  Piece piece;
  Table table;
  Grams grams;
  Target target;
  Kept kept;
  uint8_t *starts;
  Board *board;
};

// A span's entries, as byte offsets into the table, two to a register.
struct SpanGrams {
  uint32_t pairs[SPAN_WORDS / 2];

  __device__ uint32_t offset(int i) const {
    return i % 2 ? opaque(pairs[i / 2]) >> 16 : opaque(pairs[i / 2]) & 0xffff;
  }
  __device__ uint2 entry(int i) const {
    return *reinterpret_cast<const uint2 *>(dynamic_shared() + STRIPES_SIZE + offset(i));
  }
};

// The block's tables in shared memory.
struct Lookups {
  const uint8_t *class_of;
  const uint32_t *contexts;  // by a plane's eight bits: what the first plane adds to a pair
  const uint32_t *selectors;
};

__device__ Lookups share_tables(const Job &job) {
  __shared__ uint32_t contexts[256];
  uint32_t symbols = job.table.symbol_count;
  if (thread_id() < 256) {
    uint32_t added = 0;
    for (int i = GRAM - 1; i >= 0; i--) {
      added = added * symbols + (threadIdx.x >> i & 1) + ((threadIdx.x >> (GRAM + i) & 1) << 16);
    }
    contexts[thread_id()] = added * job.table.class_count * static_cast<uint32_t>(sizeof(uint2));
  }
  auto *entries = reinterpret_cast<uint2 *>(dynamic_shared() + STRIPES_SIZE);
  auto *selectors = reinterpret_cast<uint32_t *>(entries + job.grams.count);
  copy_table(entries, job.grams.entries, job.grams.count);
  if (job.grams.kind == Grams::REWRITE && job.target.writes) {
    copy_table(selectors, job.grams.selectors, job.grams.count * job.table.state_count);
  }
  return {share_classes(job.table), contexts, selectors};
}

__device__ uint32_t word_entry(const uint8_t *class_of, uint32_t symbols, uint32_t word) {
  uint32_t entry = class_of[byte_of(word, 3)];
#pragma unroll
  for (int i = 2; i >= 0; i--) entry = entry * symbols + class_of[byte_of(word, i)];
  return entry;
}

// Gives the word that the piece ends in a shorter gram, and those after it the empty one.
__device__ void shorten_grams(const Job &job, int size, SpanGrams &grams) {
  uint32_t symbols = job.table.symbol_count;
  uint32_t ragged = 0;
#pragma unroll
  for (int i = 0; i < SPAN_WORDS; i++) ragged += grams.offset(i) * (i == size / GRAM);
  ragged /= sizeof(uint2);
  uint32_t first = 0;
  uint32_t kinds = symbols * symbols * symbols * symbols;
  for (int length = GRAM; length > size % GRAM; length--) {
    first += kinds;
    kinds /= symbols;
  }
  ragged = (first + ragged % kinds) * sizeof(uint2);
  uint32_t empty = (job.grams.count - 1) * sizeof(uint2);
#pragma unroll
  for (int i = 0; i < SPAN_WORDS; i++) {
    if (i < size / GRAM) continue;
    uint32_t offset = i == size / GRAM ? ragged : empty;
    grams.pairs[i / 2] = __byte_perm(grams.pairs[i / 2], offset, i % 2 ? 0x5410 : 0x3254);
  }
}

__device__ SpanGrams read_grams(const Job &job, const Lookups &lookups, int begin) {
  SpanGrams grams;
  auto pair = [&](uint32_t first, uint32_t second) -> uint32_t {
    uint32_t symbols = job.table.symbol_count;
    constexpr uint32_t SIZE = sizeof(uint2);
    return word_entry(lookups.class_of, symbols, first) * SIZE +
           word_entry(lookups.class_of, symbols, second) * (SIZE << 16);
  };
#pragma unroll
  for (int i = 0; i < SPAN_GROUPS; i++) {
    uint4 group = own_stripe().own_span()[i];
    grams.pairs[2 * i] = pair(group.x, group.y);
    grams.pairs[2 * i + 1] = pair(group.z, group.w);
  }
#pragma unroll 1
  for (int plane = 0; plane < PROGRAM_MAX_PLANES; plane++) {
    if (!job.piece.planes[plane]) continue;
    uint4 bits = reinterpret_cast<const uint4 *>(job.piece.planes[plane])[begin / SPAN];
    uint32_t words[4] = {bits.x, bits.y, bits.z, bits.w};
#pragma unroll
    for (int i = 0; i < SPAN_WORDS / 2; i++) {
      grams.pairs[i] += lookups.contexts[byte_of(words[i / 4], i % 4)] << plane;
    }
  }
  if (begin + SPAN > job.piece.size) shorten_grams(job, max(job.piece.size - begin, 0), grams);
  return grams;
}

__device__ uint32_t first_state(const Job &job, const SpanGrams &grams, int tile) {
  int begin = span_begin(tile);
  if (job.piece.starts) return begin < job.piece.size ? job.piece.starts[begin / SPAN] : 0;
  Word own = JoinVectors::IDENTITY;
#pragma unroll
  for (int i = SPAN_WORDS - 1; i >= 0; i--) own = JoinVectors::after_step(grams.entry(i).x, own);
  return enter_span(job.piece, job.board, tile, own, job.starts);
}

// Calls visit(i, four times the state, the output nibble in the low bits) for each gram.
template <class Visit>
__device__ uint32_t walk_grams(const SpanGrams &grams, uint32_t state, Visit visit) {
  uint32_t shift = state * 4;  // only its low five bits count
#pragma unroll
  for (int i = 0; i < SPAN_WORDS; i++) {
    uint2 entry = grams.entry(i);
    visit(i, shift, __funnelshift_r(entry.y, 0, shift));
    shift = __funnelshift_r(entry.x, 0, shift) * 4;
  }
  return shift / 4 % SMALL_STATES;
}

__device__ void report_state(const Job &job, int begin, uint32_t state) {
  if (begin < job.piece.size && begin + SPAN >= job.piece.size) job.board->report.state = state;
}

// Where there are both bytes and marks, there are as many of each.
__device__ Counts counts_for(const Job &job, uint32_t count) {
  return counts_of(job.grams.copies ? count : 0, job.grams.marks ? count : 0);
}

__device__ Place place_span(const Job &job, int tile, uint32_t count) {
  int begin = span_begin(tile);
  return place_output(job.piece, job.target, job.board, tile, begin, begin + SPAN,
                      counts_for(job, count));
}

__device__ BitList<SPAN_MASKS> &own_list() {
  __shared__ BitList<SPAN_MASKS> lists[WARPS];
  return lists[warp_id()];
}

// Calls put(index, position in the tile, byte) for the selected bytes, which begin at `offset`.
template <class Put>
__device__ void for_each_selected(const Mask<SPAN_MASKS> &selected, uint32_t offset, Put put) {
  uint32_t first = from_lane(offset, 0);
  uint32_t total = __reduce_add_sync(ALL_LANES, selected.count());
  own_list().for_each(selected, offset - first, total, [&](uint32_t rank, uint32_t at) {
    put(first + rank, warp_id() * STRIPE + at, own_stripe().byte_at(at));
  });
}

__device__ void keep_selected(const Job &job, int tile, const Mask<SPAN_MASKS> &selected) {
  using Scan = cub::BlockScan<uint32_t, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  uint32_t offset = 0;
  uint32_t total = 0;
  Scan(storage).ExclusiveSum(selected.count(), offset, total);
  if (threadIdx.x == 0) job.kept.counts[tile] = total;
  if (total > Kept::SLOT) {
    if (threadIdx.x == 0) job.board->report.spilled = 1;
    return;
  }
  for_each_selected(selected, tile * Kept::SLOT + offset,
                    [&](uint32_t i, uint32_t at, uint8_t byte) {
                      job.kept.positions[i] = static_cast<uint16_t>(at);
                      job.kept.bytes[i] = byte;
                    });
}

// Each byte is selected or not, and a selected one is copied, marked or both.
__device__ uint32_t select_span(const Job &job, const SpanGrams &grams, int tile, uint32_t state,
                                uint32_t &last_start) {
  int begin = span_begin(tile);
  Mask<SPAN_MASKS> selected = {};
  state = walk_grams(grams, state, [&](int i, uint32_t, uint32_t bits) {
    selected.words[i / 8] = __funnelshift_r(selected.words[i / 8], bits, GRAM);
  });
  report_state(job, begin, state);
  uint32_t count = selected.count();
  if (job.grams.starts && count > 0) last_start = begin + selected.extent();
  if (job.kept.counts) keep_selected(job, tile, selected);
  if (!job.target.writes) return count;

  Place place = place_span(job, tile, count);
  if (!place.fits) selected = {};
  uint32_t offset = job.grams.marks ? marks_in(place.offset) : bytes_in(place.offset);
  for_each_selected(selected, offset, [&](uint32_t i, uint32_t at, uint8_t byte) {
    if (job.grams.marks) store_mark(job.target, i, tile * TILE + at);
    if (job.grams.copies) job.target.bytes[i] = byte;
  });
  return count;
}

// Each gram gives up to eight bytes, picked from its own four and the program's constants.
__device__ uint32_t rewrite_span(const Job &job, const Lookups &lookups, const SpanGrams &grams,
                                 int tile, uint32_t state) {
  int begin = span_begin(tile);
  uint32_t count = 0;
  report_state(job, begin,
               walk_grams(grams, state, [&](int, uint32_t, uint32_t size) { count += size & 15; }));
  if (!job.target.writes) return count;

  Place place = place_span(job, tile, count);
  uint32_t words[SPAN_WORDS];
  own_stripe().read_own_span(words);
  const auto *selectors = reinterpret_cast<const uint8_t *>(lookups.selectors);
  auto pack = [&](BytePacker &packer) {
    walk_grams(grams, state, [&](int i, uint32_t shift, uint32_t size) {
      uint32_t at = grams.offset(i) / 2 * job.table.state_count + shift % 32;
      uint32_t selector = *reinterpret_cast<const uint32_t *>(selectors + at);
      size &= 15;
      packer.append(permute(words[i], job.grams.constants, selector), min(size, 4));
      if (size > 4) packer.append(permute(words[i], job.grams.constants, selector >> 16), size - 4);
    });
  };
  write_bytes(job.target, own_stripe(), bytes_in(place.offset), count, place.fits, pack);
  return count;
}

template <Grams::Kind KIND>
constexpr int BLOCKS =
    (KIND == Grams::REWRITE ? TUNE_REWRITE_BLOCKS : TUNE_SELECT_BLOCKS) * 256 / THREADS;

template <Grams::Kind KIND>
__global__ __launch_bounds__(THREADS,
                             BLOCKS<KIND>) void run_grams(const __grid_constant__ Job job) {
  Lookups lookups = share_tables(job);
  int chain = KIND == Grams::STATES ? Board::STATE_CHAIN : Board::OUTPUT_CHAIN;
  uint32_t total = 0;
  uint32_t last_start = 0;
  for (;;) {
    int tile = take_tile(job.piece, &job.board->tickets[chain]);
    if (tile >= divide_up(job.piece.size, TILE)) break;
    own_stripe().load(job.piece, stripe_begin(tile));
    SpanGrams grams = read_grams(job, lookups, span_begin(tile));
    uint32_t state = first_state(job, grams, tile);
    if (KIND == Grams::SELECT) total += select_span(job, grams, tile, state, last_start);
    if (KIND == Grams::REWRITE) total += rewrite_span(job, lookups, grams, tile, state);
  }
  if (KIND == Grams::SELECT) report_last_start(job.board, last_start);
  if (KIND != Grams::STATES && !job.target.writes) report_counts(job.board, counts_for(job, total));
}

template <Grams::Kind KIND>
void launch_kind(const Queue &queue, const Job &job) {
  size_t entry_size = sizeof(uint2);
  if (KIND == Grams::REWRITE && job.target.writes) {
    entry_size += job.table.state_count * sizeof(uint32_t);
  }
  launch_blocks(queue, run_grams<KIND>, divide_up(job.piece.size, TILE),
                STRIPES_SIZE + job.grams.count * static_cast<int>(entry_size), job);
}

}  // namespace

void launch_gram_states(const Queue &queue, const Piece &piece, const Table &table,
                        const Grams &grams, uint8_t *starts) {
  launch_kind<Grams::STATES>(queue, {piece, table, grams, {}, {}, starts, queue.board});
}

void launch_grams(const Queue &queue, const Piece &piece, const Table &table, const Grams &grams,
                  const Target &target, uint8_t *starts, const Kept &kept) {
  Job job = {piece, table, grams, target, kept, starts, queue.board};
  if (grams.kind == Grams::SELECT) return launch_kind<Grams::SELECT>(queue, job);
  launch_kind<Grams::REWRITE>(queue, job);
}

}  // namespace cleave
