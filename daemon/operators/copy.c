// Copies the input into a buffer, in place of a program that would write each byte as it is. A
// chunk's position is then its place in the buffer, so no task waits for another, and no engine
// runs.
#include "daemon/operators/operators.h"

static bool rule_only_writes(const struct rule *rule, uint32_t bytes) {
  return rule->bytes == bytes && rule->marks == 0 && rule->flags == 0;
}

bool program_only_copies(const struct program *program) {
  if (program->state_count > 1 || program->plane_count > 0) return false;
  for (int byte = 0; byte <= UINT8_MAX; byte++) {
    const struct rule *rule = program_rule(program, 0, program->class_of[byte]);
    if (!rule_only_writes(rule, 1) || rule_byte(rule, 0, byte) != byte) return false;
  }
  return rule_only_writes(program->end_rules, 0);
}

static bool copy_chunk(struct task *task, const struct output *room, size_t size) {
  if (size > room->byte_room) return fail_too_small(&task->failure);
  if (!room->on_device) return task_read(task, task->begin, size, room->bytes);
  const uint8_t *from = task->chunk.data + (task->begin - task->chunk.position);
  return task_copy(task, room->bytes, from, size);
}

static enum progress copy_run(struct chunk_operator *op, struct task *task) {
  const struct operator_setup *setup = job_operator_of(op)->setup;
  size_t size = task->end - task->begin;
  if (size == 0) return PROGRESS_DONE;
  struct output room = buffer_sink_room_at(setup->sink, task->begin - setup->head->begin);
  if (!copy_chunk(task, &room, size)) return PROGRESS_FAILED;
  task->tally.bytes = size;
  return PROGRESS_DONE;
}

const struct operator_kind operator_copy = {
    .type = {.run = copy_run, .is_stateless = true},
    .size = sizeof(struct job_operator),
};
