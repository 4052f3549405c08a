#include "daemon/sinks/gpu_parts.h"

#include <unistd.h>

#include "proto/table_stream.h"

// A part costs both processes about a millisecond, and what is left of the last one is wasted.
#define PART_LEAST_SIZE (2 * MIB)
#define PART_MOST_SIZE (2 * GIB)
#define PART_MOST_GUESSED (256 * MIB)

#define NO_TASK UINT64_MAX

void gpu_parts_init(struct gpu_parts *parts, struct buffer_owner *owner) {
  *parts = (struct gpu_parts){.owner = owner,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .announced = PTHREAD_COND_INITIALIZER,
                              .announcer = NO_TASK};
}

void gpu_parts_drop(struct gpu_parts *parts) {
  while (parts->held_count > 0) buffer_release(parts->held[--parts->held_count]);
  parts->input = parts->output = 0;
}

void gpu_parts_close(struct gpu_parts *parts) {
  gpu_parts_drop(parts);
  free(parts->held);
  part_notices_free(gpu_parts_collect(parts));
  pthread_cond_destroy(&parts->announced);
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

static bool part_announce(struct gpu_parts *parts, struct buffer *buffer, uint64_t number,
                          struct failure *failure) {
  struct part_notice *notice = allocate(sizeof *notice, failure);
  if (!notice ||
      !engine_export(gpu_engine(buffer->gpu), buffer->memory, &notice->exported, failure)) {
    free(notice);
    return false;
  }
  notice->number = number;
  notice->quota = buffer_quota(buffer);
  notice->next = parts->notices;
  while (!atomic_compare_exchange_weak(&parts->notices, &notice->next, notice)) continue;
  return true;
}

bool gpu_parts_take_own(struct gpu_parts *parts, uint64_t size, struct gpu_room *room,
                        struct failure *failure) {
  pthread_mutex_lock(&parts->lock);
  struct buffer *buffer = buffer_create(parts->owner, size, true, failure);
  bool is_made = buffer && part_announce(parts, buffer, ++parts->last_number, failure);
  if (is_made) *room = (struct gpu_room){buffer->memory, parts->last_number, .own = buffer};
  pthread_mutex_unlock(&parts->lock);
  if (!is_made) buffer_release(buffer);
  return is_made;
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
        buffer_create(parts->owner, round_up(larger(wish, size), PART_LEAST_SIZE), true, &cause);
    if (held[parts->held_count]) break;
    if (cause.kind != FAILURE_LIMIT) return fail(failure, cause.kind, "%s", cause.message);
    if (wish > size) continue;
    return fail(failure, FAILURE_LIMIT, TABLE_TOO_LARGE_MESSAGE ": %s", cause.message);
  }
  parts->held_count++;
  parts->last_number++;
  parts->used = 0;
  return true;
}

static struct buffer *parts_last(const struct gpu_parts *parts) {
  return parts->held[parts->held_count - 1];
}

static bool parts_have_room(const struct gpu_parts *parts, uint64_t size) {
  return parts->held_count > 0 && size <= parts_last(parts)->size - parts->used;
}

// It drops the lock meanwhile. Later tasks can use the part at once, since their batches go out
// behind this one's, and not at all if it fails.
static bool parts_announce_last(struct gpu_parts *parts, uint64_t task, struct failure *failure) {
  struct buffer *buffer = parts_last(parts);
  uint64_t number = parts->last_number;
  parts->announcer = task;
  pthread_mutex_unlock(&parts->lock);
  bool is_announced = part_announce(parts, buffer, number, failure);
  pthread_mutex_lock(&parts->lock);
  if (!is_announced) parts->used = buffer->size;
  parts->announcer = NO_TASK;
  pthread_cond_broadcast(&parts->announced);
  return is_announced;
}

bool gpu_parts_take_shared(struct gpu_parts *parts, struct part_wish wish, struct gpu_room *room,
                           struct failure *failure) {
  pthread_mutex_lock(&parts->lock);
  while (parts->announcer != NO_TASK &&
         (wish.task < parts->announcer || !parts_have_room(parts, wish.size))) {
    pthread_cond_wait(&parts->announced, &parts->lock);
  }
  parts->input += wish.input;
  parts->output += wish.size;
  bool is_new = !parts_have_room(parts, wish.size);
  bool fits = !is_new || parts_grow(parts, wish.size,
                                    parts_guess_rest(parts, wish.size, wish.all_input), failure);
  if (fits) {
    *room = (struct gpu_room){parts_last(parts)->memory + parts->used, parts->last_number,
                              .offset = parts->used};
    parts->used += wish.size;
  }
  if (fits && is_new) fits = parts_announce_last(parts, wish.task, failure);
  pthread_mutex_unlock(&parts->lock);
  return fits;
}
