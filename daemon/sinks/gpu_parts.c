#include "daemon/sinks/gpu_parts.h"

#include <unistd.h>

#include "proto/table_stream.h"

// A part costs both processes about a millisecond, and what is left of the last one is wasted.
#define PART_LEAST_SIZE (2 * MIB)
#define PART_MOST_SIZE (2 * GIB)
#define PART_MOST_GUESSED (256 * MIB)

void gpu_parts_init(struct gpu_parts *parts, struct buffer_owner *owner) {
  *parts = (struct gpu_parts){.owner = owner, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void gpu_parts_drop(struct gpu_parts *parts) {
  while (parts->held_count > 0) buffer_release(parts->held[--parts->held_count]);
  parts->input = parts->output = 0;
}

void gpu_parts_close(struct gpu_parts *parts) {
  gpu_parts_drop(parts);
  free(parts->held);
  part_notices_free(gpu_parts_collect(parts));
  pthread_mutex_destroy(&parts->lock);
}

struct part_notice *gpu_parts_collect(struct gpu_parts *parts) {
  return atomic_exchange(&parts->notices, NULL);
}

void part_notices_free(struct part_notice *notices) {
  for (struct part_notice *next; notices; notices = next) {
    next = notices->next;
    if (notices->exported.fd >= 0) close(notices->exported.fd);
    free(notices);
  }
}

// With the lock held.
static struct buffer *part_create(struct gpu_parts *parts, uint64_t size, struct failure *failure) {
  struct part_notice *notice = allocate(sizeof *notice, failure);
  struct buffer *buffer = notice ? buffer_create(parts->owner, size, true, failure) : NULL;
  if (!buffer ||
      !engine_export(gpu_engine(buffer->gpu), buffer->memory, &notice->exported, failure)) {
    buffer_release(buffer);
    free(notice);
    return NULL;
  }
  notice->number = ++parts->last_number;
  notice->quota = buffer_quota(buffer);
  notice->next = parts->notices;
  while (!atomic_compare_exchange_weak(&parts->notices, &notice->next, notice)) continue;
  return buffer;
}

bool gpu_parts_take_own(struct gpu_parts *parts, uint64_t size, struct gpu_room *room,
                        struct failure *failure) {
  pthread_mutex_lock(&parts->lock);
  struct buffer *buffer = part_create(parts, size, failure);
  if (buffer) *room = (struct gpu_room){buffer->memory, parts->last_number, .own = buffer};
  pthread_mutex_unlock(&parts->lock);
  return buffer != NULL;
}

// What the rest of the table takes if it is like the batches so far, this one included.
static uint64_t parts_guess_rest(const struct gpu_parts *parts, uint64_t size, uint64_t all_input) {
  if (all_input == 0) return smaller(parts->output, PART_MOST_GUESSED);
  uint64_t input = excess(all_input, parts->input);
  double rest = (double)input * (double)parts->output / (double)larger(parts->input, 1);
  return size + smaller((uint64_t)(rest * 1.02), smaller(2 * input, PART_MOST_SIZE));
}

// The guess may be too large where the table is not, so a part that is refused is tried smaller.
static bool parts_grow(struct gpu_parts *parts, uint64_t size, uint64_t wish,
                       struct failure *failure) {
  struct buffer **held = reallocarray(parts->held, parts->held_count + 1, sizeof(struct buffer *));
  if (!held) return fail_memory(failure);
  parts->held = held;
  struct failure cause;
  for (;; wish /= 2) {
    held[parts->held_count] =
        part_create(parts, round_up(larger(wish, size), PART_LEAST_SIZE), &cause);
    if (held[parts->held_count]) break;
    if (cause.kind != FAILURE_LIMIT) return fail(failure, cause.kind, "%s", cause.message);
    if (wish > size) continue;
    return fail(failure, FAILURE_LIMIT, TABLE_TOO_LARGE_MESSAGE ": %s", cause.message);
  }
  parts->held_count++;
  parts->used = 0;
  return true;
}

bool gpu_parts_take_shared(struct gpu_parts *parts, uint64_t size, uint64_t input,
                           uint64_t all_input, struct gpu_room *room, struct failure *failure) {
  pthread_mutex_lock(&parts->lock);
  parts->input += input;
  parts->output += size;
  bool fits =
      parts->held_count > 0 && size <= parts->held[parts->held_count - 1]->size - parts->used;
  if (!fits) fits = parts_grow(parts, size, parts_guess_rest(parts, size, all_input), failure);
  if (fits) {
    uint8_t *memory = parts->held[parts->held_count - 1]->memory;
    *room = (struct gpu_room){memory + parts->used, parts->last_number, .offset = parts->used};
    parts->used += size;
  }
  pthread_mutex_unlock(&parts->lock);
  return fits;
}
