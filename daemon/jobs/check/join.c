// The join: puts the record that came in open at the front of a round's lists, and takes the one
// that goes out open from their end.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/jobs/state.h"
#include "daemon/jobs/task.h"
#include "kernels/scalar.h"

static void list_prepend(struct list *list, uint64_t mark, uint8_t code) {
  *--list->marks = mark;
  *--list->codes = code;
  list->count++;
}

static struct flaw first_flaw(const struct output *output, const struct tally *tally) {
  if (tally->marks == 0) return (struct flaw){0};
  uint64_t mark = value_get(output->marks, output->mark_width, 0);
  return list_flaw(&(struct list){&mark, output->bytes, 1}, 0);
}

// Goes on with one check of the open record, until it finds a fault.
static bool joint_check_seam(struct stint *stint, struct joint *joint, size_t index) {
  const struct round *round = &stint->task->round;
  const struct runnable *check = &stint->job->checks[index];
  struct flaw *flaw = &joint->flaws[index];
  struct carry *carry = &joint->carries[index];
  struct output output = scratch_output(&stint->worker->scratch);
  uint64_t end = round_seam_end(round);
  while (!flaw->reason && carry->position < end) {
    struct tally tally;
    if (!stint_emit(stint, check, *carry, end, &output, &tally)) return false;
    *flaw = first_flaw(&output, &tally);
    *carry = tally.carry;
  }
  if (!flaw->reason && (round->first_start != NO_POSITION || round->is_final)) {
    output.mark_width = sizeof(uint64_t);
    struct tally tally = scalar_finish(check->program, *carry, &output);
    *flaw = first_flaw(&output, &tally);
  }
  return true;
}

static bool round_take_open_record(struct stint *stint, struct joint *joint) {
  const struct job *job = stint->job;
  struct round *round = &stint->task->round;
  list_prepend(&round->spans, joint->start, 0);
  if (job->contents.program) {
    if (joint->content_end != NO_POSITION) list_prepend(&round->contents, joint->content_end, 0);
    list_prepend(&round->contents, joint->start, 0);
  }
  for (size_t i = 0; i < job->check_count; i++) {
    if (!joint_check_seam(stint, joint, i)) return false;
    struct flaw flaw = joint->flaws[i];
    if (flaw.reason) list_prepend(&round->faults[i], flaw.position, flaw.reason);
  }
  return true;
}

// The end of the input ends the last record, unless that is cut off. A range's edge always does.
static void round_end_last_record(const struct job *job, struct task *task) {
  struct round *round = &task->round;
  if (!task->ends_range && !scalar_finish(job->wanted.program, round->tally.carry, NULL).marks) {
    return;
  }
  round->spans.marks[round->spans.count++] = round->end;
  if (job->contents.program) round->contents.marks[round->contents.count++] = round->end;
}

static struct flaw first_flaw_from(const struct list *faults, uint64_t start) {
  struct flaw flaw = {0};
  for (size_t i = faults->count; i > 0 && list_flaw(faults, i - 1).position >= start; i--) {
    flaw = list_flaw(faults, i - 1);
  }
  return flaw;
}

static void joint_open(const struct job *job, struct joint *joint, const struct round *round) {
  size_t last = round->spans.count - 1;
  joint->start = round->spans.marks[last];
  joint->content_end =
      round->contents.count > last + 1 ? round->contents.marks[last + 1] : NO_POSITION;
  for (size_t i = 0; i < job->check_count; i++) {
    joint->flaws[i] = first_flaw_from(&round->faults[i], joint->start);
    if (round->first_start != NO_POSITION) joint->carries[i] = round->carries[i];
    joint->carries[i].position = round->end;
  }
}

void held_release(struct checking *checking, struct held *held) {
  if (!held->bytes) return;
  checking->held_size -= held->capacity;
  *checking->user_held -= held->capacity;
  free(held->bytes);
  *held = (struct held){0};
}

static bool held_append(struct job *job, struct held *held, const uint8_t *bytes, size_t size,
                        struct failure *failure) {
  if (size == 0) return true;
  uint64_t needed = held->size + size, most = job->scheduler->settings->memory / 2;
  if (needed > held->capacity) {
    if (*job->checking.user_held - held->capacity + needed > most) {
      return fail(failure, FAILURE_LIMIT,
                  "with the record that starts at byte %" PRIu64
                  ", this user's held records need over half of the daemon's memory (cleaved "
                  "--memory)",
                  job->checking.joint.start);
    }
    size_t capacity = clamp(held->capacity + held->capacity / 4, needed, most);
    uint8_t *grown = realloc(held->bytes, capacity);
    if (!grown) return fail_memory(failure);
    job->checking.held_size += capacity - held->capacity;
    *job->checking.user_held += capacity - held->capacity;
    *held = (struct held){grown, held->size, capacity};
  }
  memcpy(held->bytes + held->size, bytes, size);
  held->size = needed;
  return true;
}

// A record that is too long is let go. The judge fails the job if its bytes are wanted.
static bool joint_hold(struct job *job, struct joint *joint, struct task *task) {
  struct round *round = &task->round;
  if (round->spans.count > 1) {
    round->held = joint->held;
    joint->held = (struct held){0};
  }
  if (!joint->is_open || round->begin == round->end) return true;
  if (round->end - joint->start > job->order.source.max_record_size) {
    held_release(&job->checking, &joint->held);
    return true;
  }
  uint64_t from = clamp(joint->start, round->begin, round->end);
  return held_append(job, &joint->held, round->bytes + (from - round->begin), round->end - from,
                     &task->failure);
}

bool round_join(struct stint *stint) {
  struct job *job = stint->job;
  struct joint *joint = &job->checking.joint;
  struct round *round = &stint->task->round;
  if (round->begin == round->end && !round->is_final) return true;
  if (joint->is_open && !round_take_open_record(stint, joint)) return false;
  if (round->is_final && round->spans.count % 2) round_end_last_record(job, stint->task);
  joint->is_open = round->spans.count % 2 && !round->is_final;
  if (joint->is_open) joint_open(job, joint, round);
  return !order_holds_records(&job->order) || joint_hold(job, joint, stint->task);
}
