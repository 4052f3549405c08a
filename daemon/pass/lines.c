// Line numbers, as an editor counts them: LF, CRLF and a lone CR each end a line.
#include <string.h>

#include "daemon/pass/internal.h"

typedef uint8_t bytes16 __attribute__((vector_size(16)));

// So few vectors that no byte of their sum overflows.
enum { BLOCK_SIZE = 240 * sizeof(bytes16) };

static bytes16 load(const uint8_t *data) {
  bytes16 bytes;
  memcpy(&bytes, data, sizeof bytes);
  return bytes;
}

// Most text has no CR, and is counted in a third of the time.
static uint64_t count_in_block(const uint8_t *data) {
  bytes16 sums = {0};
  if (memchr(data - 1, '\r', BLOCK_SIZE + 1)) {
    for (const uint8_t *at = data; at < data + BLOCK_SIZE; at += sizeof sums)
      sums -= (bytes16)((load(at) == '\r') | ((load(at) == '\n') & (load(at - 1) != '\r')));
  } else {
#pragma GCC unroll 8
    for (size_t at = 0; at < BLOCK_SIZE; at += sizeof sums)
      sums -= (bytes16)(load(data + at) == '\n');
  }
  uint64_t count = 0;
  for (size_t i = 0; i < sizeof sums; i++) count += sums[i];
  return count;
}

// A CR counts, and an LF unless it follows one. data[-1] can be read.
static uint64_t count_line_ends(const uint8_t *data, size_t size) {
  uint64_t count = 0;
  size_t at = 0;
  for (; size - at >= BLOCK_SIZE; at += BLOCK_SIZE) count += count_in_block(data + at);
  for (; at < size; at++)
    count += data[at] == '\r' || (data[at] == '\n' && (data + at)[-1] != '\r');
  return count;
}

static uint64_t task_line_ends(const struct task *task, uint64_t begin, uint64_t end) {
  if (begin == end) return 0;
  const uint8_t *data = task->host_data + (begin - task->chunk.position);
  if (begin > task->chunk.position || task->chunk.before > 0)
    return count_line_ends(data, end - begin);
  return (*data == '\r' || *data == '\n') + count_line_ends(data + 1, end - begin - 1);
}

static bool transfer_by_lines(const struct task *task, const void *in, void *out) {
  *(uint64_t *)out = *(const uint64_t *)in + queued_of(task)->line_ends;
  return true;
}

void task_count_lines(struct queued_task *queued) {
  struct task *task = &queued->task;
  queued->line_ends = task_line_ends(task, task->chunk.position, task->end);
  queued->last_counted.position = task->chunk.position;
  relay_offer(task, RELAY_LINES, transfer_by_lines);
}

// A chunk's last record start is near its end, so this counts from there.
void task_set_landmark(struct queued_task *queued) {
  const struct task *task = &queued->task;
  uint64_t position = tally_blamed(&task->tally, queued->pass->setup.main);
  if (position < task->chunk.position || position > task->end) return;
  queued->landmark =
      (struct landmark){position, queued->line_ends - task_line_ends(task, position, task->end)};
}

uint64_t task_line_at(struct task *task, uint64_t position) {
  struct queued_task *queued = queued_of(task);
  struct landmark *last = &queued->last_counted;
  position = clamp(position, task->chunk.position, task->end);
  if (position < last->position) *last = (struct landmark){.position = task->chunk.position};
  *last = (struct landmark){position, last->lines + task_line_ends(task, last->position, position)};
  return queued->legs[RELAY_LINES].in.lines + last->lines + 1;
}
