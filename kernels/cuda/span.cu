// Runs any part of a chunk as a row of pieces, and adds up their reports.
#include <algorithm>
#include <optional>

#include "kernels/cuda/lane.h"

namespace cleave {
namespace {

// Output for the host is staged on the device, this much of each stream at a time. Since a piece
// may stop early there, it is kept short.
constexpr size_t STAGING_SIZE = size_t{8} << 20;
constexpr int STAGED_PIECE = 32 << 20;

// The end of a span that is tried alone first, since most data forgets its state that soon.
constexpr uint64_t SUMMARY_TAIL = 64 << 10;

// The start of a span that is summarized for every state, so that few remain for the rest.
constexpr int SUMMARY_HEAD = 512;

int failure_position(const Report &report) {
  return static_cast<int>(~report.failure >> 8);
}

// How many of the `consumed` bytes count: those through the first failure.
int bytes_until_failure(const Report &report, int consumed) {
  return report.failure ? std::min(consumed, failure_position(report) + 1) : consumed;
}

// A report covers its whole piece, so one that stopped sooner is counted again that far.
Result count_prefix(Lane &lane, const Prepared &prepared, const carry &carry, int size) {
  return piece_count(lane, prepared, lane.piece_at(carry, carry.position + size, size), nullptr);
}

void tally_add(tally &tally, const Result &result) {
  const Report &report = result.report;
  uint64_t begin = tally.carry.position;
  tally.bytes += bytes_in(report.counts);
  tally.marks += marks_in(report.counts);
  if (report.last_start) tally.last_start = begin + report.last_start - 1;
  tally.carry = result.to;
  if (!report.failure) return;
  tally.failed = true;
  tally.reason = static_cast<uint8_t>(~report.failure);
  tally.carry.position = begin + failure_position(report);
}

// Where the next piece writes: in the output itself, or in the lane's staging.
Target aim(Lane &lane, const program &program, const output &output, const tally &tally,
           const Piece &piece) {
  size_t byte_room =
      std::min(output.byte_room - tally.bytes, size_t{program.most_bytes} * piece.size);
  size_t mark_room =
      std::min(output.mark_room - tally.marks, size_t{program.most_marks} * piece.size);
  Target target = {};
  if (output.on_device) {
    target.bytes = output.bytes + tally.bytes;
    target.marks = static_cast<uint8_t *>(output.marks) + tally.marks * output.mark_width;
  } else {
    byte_room = std::min(byte_room, STAGING_SIZE);
    mark_room = std::min(mark_room, STAGING_SIZE / sizeof(uint64_t));
    if (byte_room > 0) target.bytes = lane.reserve(lane.staged_bytes, STAGING_SIZE);
    if (mark_room > 0) target.marks = lane.reserve(lane.staged_marks, STAGING_SIZE);
  }
  target.writes = true;
  target.narrow = output.mark_width == sizeof(uint32_t);
  target.byte_room = static_cast<uint32_t>(byte_room);
  target.mark_room = static_cast<uint32_t>(mark_room);
  target.mark_base =
      program.mark_space == MARKS_IN_OUTPUT ? output.byte_base + tally.bytes : tally.carry.position;
  return target;
}

void download(const Lane &lane, const Target &target, Counts counts, const output &output,
              const tally &tally) {
  if (counts == 0) return;
  lane.copy(output.bytes + tally.bytes, target.bytes, bytes_in(counts));
  lane.copy(static_cast<uint8_t *>(output.marks) + tally.marks * output.mark_width, target.marks,
            size_t{marks_in(counts)} * output.mark_width);
  lane.wait();
}

// Emits one piece, or as much of it as fits. Returns whether another piece might fit too.
// A failure moves `end` up to it: the span that it is in may fit once it is cut short there.
bool emit_piece(Lane &lane, const Prepared &prepared, uint64_t &end, const Plan *plan,
                const output &output, tally &tally) {
  int most = std::min(largest_piece(prepared), output.on_device ? MAX_PIECE : STAGED_PIECE);
  Piece piece = lane.piece_at(tally.carry, end, most);
  Target target = aim(lane, *prepared.program, output, tally, piece);
  Result result = piece_emit(lane, prepared, piece, target,
                             plan ? plan->find(tally.carry.position, piece.size) : nullptr);
  Report &report = result.report;
  int size = bytes_until_failure(report, static_cast<int>(report.consumed));
  bool shortened = bytes_until_failure(report, piece.size) < piece.size;
  if (shortened) end = tally.carry.position + failure_position(report) + 1;
  if (size == 0) return shortened;
  if (size < piece.size) {
    // If the client changed its input meanwhile, still no more than was written may be taken.
    Counts written = report.counts;
    result = count_prefix(lane, prepared, tally.carry, size);
    report.counts = counts_of(std::min(bytes_in(report.counts), bytes_in(written)),
                              std::min(marks_in(report.counts), marks_in(written)));
  }
  if (!output.on_device) download(lane, target, report.counts, output, tally);
  tally_add(tally, result);
  return size == piece.size || shortened;
}

// Extends each state's effect over one piece. A counter takes a pass for each state that is left.
void summarize_piece(Lane &lane, const Prepared &prepared, Piece piece, effect *from) {
  const program &program = *prepared.program;
  Report all = piece_summarize(lane, prepared, piece);
  std::optional<effect> counted[PROGRAM_MAX_STATES];
  for (uint32_t state = 0; state < program.state_count; state++) {
    piece.from.state = from[state].next;
    std::optional<effect> &known = counted[piece.from.state];
    if (!known) {
      known =
          program.counts ? piece_count(lane, prepared, piece, nullptr).report.counted : effect{};
      known->next = all.ends[piece.from.state];
    }
    from[state] = effect_then(from[state], *known);
  }
}

void summarize_from(Lane &lane, const Prepared &prepared, uint64_t begin, summary &summary) {
  const program &program = *prepared.program;
  for (uint32_t state = 0; state < program.state_count; state++) {
    summary.from[state] = {0, static_cast<uint8_t>(state), false};
  }
  // The planes of a literal program are made only here, so its pieces are kept short as well.
  int most = std::min(largest_piece(prepared), program.plane_count ? STAGED_PIECE : MAX_PIECE);
  for (uint64_t at = begin; at < summary.end;) {
    bool head = program.counts && at - begin < GROUP;
    carry from = {};
    from.position = at;
    Piece piece = lane.piece_at(from, summary.end, head ? SUMMARY_HEAD : most);
    summarize_piece(lane, prepared, piece, summary.from);
    at += piece.size;
  }
}

}  // namespace

void span_summarize(Lane &lane, const Prepared &prepared, summary &summary) {
  const program &program = *prepared.program;
  if (!program.counts && lane.chunk.on_device && summary.end - summary.begin > 16 * SUMMARY_TAIL) {
    summarize_from(lane, prepared, summary.end - SUMMARY_TAIL, summary);
    auto same = [&](const effect &effect) { return effect.next == summary.from[0].next; };
    if (std::all_of(summary.from, summary.from + program.state_count, same)) return;
  }
  summarize_from(lane, prepared, summary.begin, summary);
}

void span_count(Lane &lane, const Prepared &prepared, uint64_t end, Plan *plan, tally &tally) {
  while (tally.carry.position < end && !tally.failed) {
    Piece piece = lane.piece_at(tally.carry, end, largest_piece(prepared));
    Result result =
        piece_count(lane, prepared, piece,
                    plan ? plan->add(lane, prepared, tally.carry.position, piece.size) : nullptr);
    int size = bytes_until_failure(result.report, piece.size);
    if (size < piece.size) result = count_prefix(lane, prepared, tally.carry, size);
    tally_add(tally, result);
  }
}

void span_emit(Lane &lane, const Prepared &prepared, uint64_t end, const Plan *plan,
               const output &output, tally &tally) {
  bool more = true;
  while (more && tally.carry.position < end && !tally.failed) {
    more = emit_piece(lane, prepared, end, plan, output, tally);
  }
}

}  // namespace cleave
