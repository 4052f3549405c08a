// Chooses and launches the kernels for one piece, from what its program allows.
//
//   literal:           search and write, in one kernel
//   small and simple:  planes, then states and output in one kernel
//   any other:         planes, states, the counter and its planes, then output
#include <algorithm>

#include "kernels/cuda/lane.h"

namespace cleave {
namespace {

bool is_literal(const Prepared &prepared) {
  return prepared.delimiter.rules.shape != LITERAL_NONE;
}

bool has_counter_plane(const program &program) {
  return std::any_of(program.planes, program.planes + program.plane_count,
                     [](const plane &plane) { return plane.kind == PLANE_COUNTER; });
}

// Whether the counter needs a pass of its own.
bool uses_counter(const program &program) {
  return program.counts || has_counter_plane(program);
}

uint32_t *reserve_plane(Lane &lane, DeviceMemory &memory, const Piece &piece) {
  return lane.reserve<uint32_t>(memory, (divide_up(piece.size, TILE) * size_t{TILE} + MARGIN) / 32);
}

void add_byte_planes(Lane &lane, const Prepared &prepared, Piece &piece) {
  const program &program = *prepared.program;
  uint32_t *matches = nullptr;
  for (uint32_t i = 0; i < program.plane_count; i++) {
    plane_kind kind = program.planes[i].kind;
    if (kind == PLANE_COUNTER) continue;
    uint32_t *bits = reserve_plane(lane, lane.planes[i], piece);
    if (kind == PLANE_PATTERN) {
      launch_match(lane.queue, piece, prepared.pattern_matcher, 0, bits);
    } else {
      if (!matches) {
        matches = reserve_plane(lane, lane.matches, piece);
        launch_match(lane.queue, piece, prepared.delimiter_matcher, -MARGIN, matches);
      }
      launch_spread(lane.queue, piece, matches, prepared.delimiter.size, kind, bits);
    }
    piece.planes[i] = bits;
  }
}

void add_counter_planes(Lane &lane, const Prepared &prepared, Piece &piece) {
  const program &program = *prepared.program;
  CounterPlanes planes = {};
  for (uint32_t i = 0; i < program.plane_count; i++) {
    if (program.planes[i].kind != PLANE_COUNTER) continue;
    planes.tests[i] = program.planes[i];
    planes.modulus = program.planes[i].modulus;
    planes.bits[i] = reserve_plane(lane, lane.planes[i], piece);
  }
  launch_counter(lane.queue, piece, prepared.table, planes);
  for (uint32_t i = 0; i < program.plane_count; i++) {
    if (planes.bits[i]) piece.planes[i] = planes.bits[i];
  }
}

void find_states(Lane &lane, const Prepared &prepared, const Piece &piece, uint8_t *starts) {
  const Table &table = prepared.table;
  if (prepared.grams.count > 0) {
    launch_gram_states(lane.queue, piece, table, prepared.grams, starts);
  } else if (table.state_count <= SMALL_STATES) {
    launch_small_states(lane.queue, piece, table, starts);
  } else {
    uint8_t *scratch = lane.reserve(lane.links, large_states_scratch(table, piece.size));
    launch_large_states(lane.queue, piece, table, scratch, starts);
  }
}

// `starts` is where to put them, or NULL for the lane's own memory.
void add_starts(Lane &lane, const Prepared &prepared, Piece &piece, uint8_t *starts) {
  if (!starts) starts = lane.reserve(lane.starts, divide_up(piece.size, SPAN));
  find_states(lane, prepared, piece, starts);
  piece.starts = starts;
}

// `plan`, if any, is to be filled in.
Report run_table(Lane &lane, const Prepared &prepared, Piece piece, const Target &target,
                 const PiecePlan *plan) {
  bool fused = prepared.grams.kind != Grams::STATES;
  bool counter = uses_counter(*prepared.program);
  uint8_t *starts = plan ? plan->starts : nullptr;
  lane.begin_piece();
  add_byte_planes(lane, prepared, piece);
  if (!piece.starts && (counter || !fused)) add_starts(lane, prepared, piece, starts);
  if (counter) add_counter_planes(lane, prepared, piece);
  if (fused) {
    launch_grams(lane.queue, piece, prepared.table, prepared.grams, target, starts,
                 plan ? plan->kept : Kept{});
  } else {
    launch_walker(lane.queue, piece, prepared.table, target);
  }
  return lane.end_piece(piece);
}

Report run_literal(Lane &lane, const Prepared &prepared, const Piece &piece, const Target &target) {
  lane.begin_piece();
  launch_literal(lane.queue, piece, prepared.delimiter, target);
  Report report = lane.end_piece(piece);
  const literal &rules = prepared.delimiter.rules;
  bool whole = report.delimiter_bytes == static_cast<uint32_t>(prepared.delimiter.size);
  report.state = whole                    ? rules.between
                 : report.delimiter_bytes ? rules.in_delimiter
                                          : rules.in_content;
  return report;
}

bool can_unpack(const PiecePlan &plan, const Target &target) {
  return plan.kept.counts && !plan.report.spilled && target_holds(target, plan.report.counts);
}

}  // namespace

int largest_piece(const Prepared &prepared) {
  const program &program = *prepared.program;
  int size = MAX_PIECE;
  // Planes and maps grow with the piece, and a lane keeps them.
  if (!is_literal(prepared)) {
    if (program.plane_count > 0 || program.state_count > SMALL_STATES) size /= 4;
    if (program.plane_count > 1 || prepared.delimiter_matcher.run_count > 0) size /= 4;
  }
  if (program.counts) size = std::min(size, MAX_PIECE / 2);  // its steps are signed
  auto most = static_cast<int>(std::max({program.most_bytes, program.most_marks, 1U}));
  while (size > MAX_PIECE / most) size /= 2;
  return size;
}

Report piece_summarize(Lane &lane, const Prepared &prepared, Piece piece) {
  lane.begin_piece();
  add_byte_planes(lane, prepared, piece);
  find_states(lane, prepared, piece, nullptr);
  return lane.end_piece(piece);
}

Report piece_count(Lane &lane, const Prepared &prepared, Piece piece, PiecePlan *plan) {
  if (is_literal(prepared)) return run_literal(lane, prepared, piece, {});
  Report report = run_table(lane, prepared, piece, {}, plan);
  if (plan) plan->report = report;
  return report;
}

Report piece_emit(Lane &lane, const Prepared &prepared, Piece piece, const Target &target,
                  const PiecePlan *plan) {
  if (is_literal(prepared)) return run_literal(lane, prepared, piece, target);
  if (plan && can_unpack(*plan, target)) {
    launch_unpack(lane.queue, piece.size, prepared.grams, plan->kept, target);
    lane.wait();
    Report report = plan->report;
    report.consumed = piece.size;
    return report;
  }
  if (plan) piece.starts = plan->starts;
  return run_table(lane, prepared, piece, target, nullptr);
}

}  // namespace cleave
