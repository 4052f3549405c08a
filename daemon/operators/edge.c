#include "daemon/operators/edge.h"

#include <string.h>

#include "kernels/scalar.h"

bool edge_find(struct task *task, const struct program *program, struct edge_output *edge) {
  struct carry carry = task->span.from;
  edge->tally = (struct tally){.carry = carry, .last_start = NO_POSITION};
  edge->marks_in_output = program->mark_space == MARKS_IN_OUTPUT;
  edge->is_closing = false;
  struct output output = {
      .bytes = edge->bytes,
      .byte_room = sizeof edge->bytes,
      .marks = edge->marks,
      .mark_room = sizeof edge->marks / sizeof *edge->marks,
      .mark_width = sizeof *edge->marks,
  };
  if (task->closing == CLOSING_INPUT_END) edge->tally = scalar_finish(program, carry, &output);
  if (task->closing == CLOSING_EDGE_MARK) {
    edge->marks[edge->tally.marks++] = edge->marks_in_output ? 0 : carry.position;
  }
  bool closes;
  struct chunk near;
  if (!task_edge_closes(task, program, &closes)) return false;
  if (!closes) return true;
  if (!task_peek(task, carry.position, &near)) return false;
  edge->tally = scalar_run(program, &near, carry, carry.position + 1, &output);
  if (edge->tally.marks > 0)
    memmove(edge->marks, edge->marks + 1, --edge->tally.marks * sizeof *edge->marks);
  task->span.from = edge->tally.carry;
  if (edge->tally.failed) task->span.end = task->span.from.position;
  return true;
}

struct edge_output edge_closing(const struct task *task, enum layout layout) {
  bool is_due = task->is_end && layout_has_closing_offset(layout) && !task_has_failed(task) &&
                task->total->marks + task->tally.marks > 0;
  return (struct edge_output){
      .tally = {.carry = task->span.from, .marks = is_due, .last_start = NO_POSITION},
      .marks = {task->span.from.position},
      .is_closing = true,
  };
}

static bool edge_write(const struct edge_output *edge, struct sink *sink, struct task *task) {
  const struct tally *tally = &edge->tally;
  struct wish wish = {
      {tally->bytes, tally->marks}, .is_edge = true, .is_closing = edge->is_closing};
  struct output room;
  if (sink->type->reserve(sink, task, task->state, wish, &room) != PROGRESS_DONE) return false;
  memcpy(room.bytes, edge->bytes, tally->bytes);
  for (size_t i = 0; i < tally->marks; i++) {
    uint64_t value = edge->marks[i] + (edge->marks_in_output ? room.byte_base : 0);
    if (!value_fits(value, sink->width, &task->failure)) return false;
    value_set(room.marks, sink->width, i, value);
  }
  return sink->type->commit(sink, task, task->state, &room, tally);
}

bool edge_put(const struct edge_output *edge, struct sink *sink, struct task *task) {
  const struct tally *tally = &edge->tally;
  bool has_output = tally->bytes + tally->marks > 0;
  if (sink && has_output && !edge_write(edge, sink, task)) return false;
  if (has_output || tally->failed || tally->last_start != NO_POSITION)
    tally_add(&task->tally, tally);
  return true;
}
