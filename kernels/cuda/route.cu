// Chooses and launches the kernels for one piece, from what its program allows.
//
//   literal:           search and write, in one kernel
//   small and simple:  planes, then states and output in one kernel
//   any other:         planes (for a nest, the stack's), states, the counter and its planes, then
//   output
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
  return !program.nest && (program.counts || has_counter_plane(program));
}

void add_byte_planes(Lane &lane, const Prepared &prepared, Piece &piece) {
  const program &program = *prepared.program;
  uint32_t *matches = nullptr;
  for (uint32_t i = 0; i < program.plane_count; i++) {
    plane_kind kind = program.planes[i].kind;
    if (kind == PLANE_COUNTER || kind == PLANE_STACK) continue;
    uint32_t *bits = lane.reserve_plane(lane.planes[i], piece);
    if (kind == PLANE_PATTERN) {
      launch_match(lane.queue, piece, prepared.pattern_matcher, 0, bits);
    } else {
      if (!matches) {
        matches = lane.reserve_plane(lane.matches, piece);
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
    planes.bits[i] = lane.reserve_plane(lane.planes[i], piece);
  }
  launch_counter(lane.queue, lane.pass(piece, prepared.motion), planes);
  for (uint32_t i = 0; i < program.plane_count; i++) {
    if (planes.bits[i]) piece.planes[i] = planes.bits[i];
  }
}

void find_states(Lane &lane, const Automaton &motion, const Piece &piece, uint8_t *starts) {
  Pass pass = lane.pass(piece, motion);
  pass.piece.starts = nullptr;
  pass.starts = starts;
  if (pass.grams.count > 0) {
    launch_grams(lane.queue, pass);
  } else if (pass.table.state_count <= SMALL_STATES) {
    launch_small_states(lane.queue, pass);
  } else {
    size_t size = large_states_scratch(pass.table, piece.size);
    launch_large_states(lane.queue, pass, lane.reserve(lane.links, size));
  }
}

// `plan`, if any, is to be filled in. With `fused`, one kernel finds the states and the output.
Result run_kernels(Lane &lane, const Prepared &prepared, Piece piece, const Target &target,
                   const PiecePlan *plan, bool fused) {
  const program &program = *prepared.program;
  carry to = program.nest ? add_stack_planes(lane, prepared, piece) : piece.from;
  bool counter = uses_counter(program);
  uint8_t *starts = plan ? plan->starts : nullptr;
  lane.begin_piece();
  add_byte_planes(lane, prepared, piece);
  if (!piece.starts && (counter || !fused)) add_starts(lane, prepared.motion, piece, starts);
  if (counter) add_counter_planes(lane, prepared, piece);
  Pass pass = lane.pass(piece, prepared.whole);
  pass.target = target;
  pass.starts = starts;
  if (plan) pass.kept = plan->kept;
  (fused ? launch_grams : launch_walker)(lane.queue, pass);

  Report report = lane.end_piece(piece);
  to.position += piece.size;
  to.state = report.state;
  to.counter = effect_on_counter(report.counted, to.counter);
  return {report, to};
}

Result run_table(Lane &lane, const Prepared &prepared, const Piece &piece, const Target &target,
                 const PiecePlan *plan) {
  Result result = run_kernels(lane, prepared, piece, target, plan, prepared.whole.grams.count > 0);
  if (!result.report.needs_walker) return result;
  return run_kernels(lane, prepared, piece, target, plan, false);
}

Result run_literal(Lane &lane, const Prepared &prepared, const Piece &piece, const Target &target) {
  lane.begin_piece();
  launch_literal(lane.queue, piece, prepared.delimiter, target);
  Result result = {lane.end_piece(piece), piece.from};
  const literal &rules = prepared.delimiter.rules;
  auto last = static_cast<int>(result.report.delimiter_bytes);
  result.to.position += piece.size;
  result.to.state = last > 0 ? rules.in_delimiter : rules.in_content;
  if (last == prepared.delimiter.size) result.to.state = rules.between;
  return result;
}

bool can_unpack(const PiecePlan &plan, const Target &target) {
  const Report &report = plan.result.report;
  return plan.kept.counts && !report.spilled && target_holds(target, report.counts);
}

Result unpack(Lane &lane, const Prepared &prepared, const Piece &piece, const Target &target,
              const PiecePlan &plan) {
  Pass pass = lane.pass(piece, prepared.whole);
  pass.target = target;
  pass.kept = plan.kept;
  launch_unpack(lane.queue, pass);
  lane.wait();
  Result result = plan.result;
  result.report.consumed = piece.size;
  return result;
}

}  // namespace

void add_starts(Lane &lane, const Automaton &motion, Piece &piece, uint8_t *starts) {
  if (!starts) starts = lane.reserve(lane.starts, divide_up(piece.size, SPAN));
  find_states(lane, motion, piece, starts);
  piece.starts = starts;
}

int largest_piece(const Prepared &prepared) {
  const program &program = *prepared.program;
  int size = MAX_PIECE;
  // Planes and maps grow with the piece, and a lane keeps them.
  if (!is_literal(prepared)) {
    if (program.plane_count > 0 || program.state_count > SMALL_STATES) size /= 4;
    if (prepared.delimiter_matcher.run_count > 0) size /= 4;
  }
  if (program.counts) size = std::min(size, MAX_PIECE / 2);  // its steps are signed
  auto most = static_cast<int>(std::max({program.most_bytes, program.most_marks, 1U}));
  while (size > MAX_PIECE / most) size /= 2;
  return size;
}

Report piece_summarize(Lane &lane, const Prepared &prepared, Piece piece) {
  lane.begin_piece();
  add_byte_planes(lane, prepared, piece);
  find_states(lane, prepared.motion, piece, nullptr);
  return lane.end_piece(piece);
}

Result piece_count(Lane &lane, const Prepared &prepared, const Piece &piece, PiecePlan *plan) {
  if (is_literal(prepared)) return run_literal(lane, prepared, piece, {});
  Result result = run_table(lane, prepared, piece, {}, plan);
  if (plan) plan->result = result;
  return result;
}

Result piece_emit(Lane &lane, const Prepared &prepared, Piece piece, const Target &target,
                  const PiecePlan *plan) {
  if (is_literal(prepared)) return run_literal(lane, prepared, piece, target);
  if (plan && can_unpack(*plan, target)) return unpack(lane, prepared, piece, target, *plan);
  if (plan) piece.starts = plan->starts;
  return run_table(lane, prepared, piece, target, nullptr);
}

}  // namespace cleave
