// The job's side of a source, for tests.
#include "tests/unit/sources/harness.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/guarded.h"
#include "tests/support/random.h"
#include "tests/unit/inflation/compare.h"

enum { FILE_OFFSET = 3, LARGE_CIRCLE = 700001, SMALL_CIRCLE = 37 };

// Check notes each assertion that passes with a system call, which is too slow for every chunk.
#define REQUIRE(condition) ((condition) ? (void)0 : ck_abort_msg("failed: %s", #condition))

void bytes_add(struct bytes *bytes, const void *data, size_t size) {
  if (!bytes->data || bytes->size + size > bytes->capacity) {
    bytes->capacity = 2 * (bytes->size + size) + 1;
    uint8_t *grown = realloc(bytes->data, bytes->capacity);
    if (!grown) abort();
    bytes->data = grown;
  }
  if (size > 0) memcpy(bytes->data + bytes->size, data, size);
  bytes->size += size;
}

void bytes_add_text(struct bytes *bytes, const char *text) {
  bytes_add(bytes, text, strlen(text));
}

void bytes_free(struct bytes *bytes) {
  free(bytes->data);
  *bytes = (struct bytes){0};
}

struct bytes bytes_random(size_t size, uint64_t seed) {
  struct random random = {test_seed() + seed};
  struct bytes bytes = {.data = malloc(size + 1), .size = size, .capacity = size + 1};
  random_fill(&random, bytes.data, size, "abcdefghij \n", 12);
  return bytes;
}

struct source_options options_default(void) {
  return (struct source_options){
      .detect_compression = true,
      .virtual_end = UINT64_MAX,
      .max_zstd_window = 128 << 20,
      .dialect = DIALECT_DEFAULT,
      .max_record_size = 64 << 20,
  };
}

static bool copy_from_device(void *context, void *to, const void *from, size_t size,
                             struct failure *failure) {
  (void)failure;
  const struct bytes *bytes = context;
  REQUIRE((const uint8_t *)from + size <= bytes->data + bytes->size);
  memcpy(to, from, size);
  return true;
}

static int file_with(struct bytes bytes) {
  int fd = memfd_create("input", 0);
  REQUIRE(write(fd, "\x1f\x8b\n", FILE_OFFSET) == FILE_OFFSET);
  REQUIRE(write(fd, bytes.data, bytes.size) == (ssize_t)bytes.size);
  REQUIRE(write(fd, "later", 5) == 5);
  return fd;
}

static bool input_reserve(void *context, uint64_t size) {
  struct input *input = context;
  if (size > input->reserved) {
    input->requests++;
    input->was_refused = input->is_stingy && !input->was_refused;
    if (input->was_refused) return false;
  }
  input->reserved = size;
  if (size > input->most_reserved) input->most_reserved = size;
  return true;
}

struct device_habits device_habits;

// Those that follow the first to be granted are refused for longer than one attempt takes.
static uint8_t *device_allocate(void *context, size_t size) {
  struct input *input = context;
  size_t number = input->allocations++;
  if (number < device_habits.refusals || (number - device_habits.refusals) % 8 > 0) return NULL;
  input->on_device += size;
  return DEVICE_ON_HOST.allocate(NULL, size);
}

static void device_free(void *context, uint8_t *memory, size_t size) {
  ((struct input *)context)->on_device -= size;
  DEVICE_ON_HOST.free(NULL, memory, size);
}

static void input_offload(struct input *input, const struct head *head) {
  struct offloader device = {device_allocate,        device_free, DEVICE_ON_HOST.copy,
                             DEVICE_ON_HOST.inflate, input,       device_habits.share};
  if (input->way == WAY_OFFLOADED && head->packed_size > 0) source_offload(input->source, device);
}

void input_open(struct input *input, enum way way, struct bytes bytes,
                struct source_options options) {
  *input = (struct input){.options = options, .bytes = bytes, .way = way};
  input->options.reserve = input_reserve;
  input->options.context = input;
  struct failure failure;
  if (way == WAY_FILE || way == WAY_OFFLOADED) {
    input->source = source_open_file(file_with(bytes), FILE_OFFSET, FILE_OFFSET + bytes.size,
                                     &input->options, &failure);
  } else if (way == WAY_MEMORY || way == WAY_DEVICE) {
    struct source_memory memory = {bytes.data, bytes.size,
                                   way == WAY_DEVICE ? copy_from_device : NULL, &input->bytes};
    input->source = source_open_memory(memory, &input->options, &failure);
  } else {
    input->feed.size = way == WAY_FEED ? LARGE_CIRCLE : SMALL_CIRCLE;
    input->feed.memory = input->circle = malloc(input->feed.size);
    input->source = source_open_feed(&input->feed, SIZE_UNKNOWN, &input->options, &failure);
  }
  REQUIRE(input->source);
}

void input_close(struct input *input) {
  source_close(input->source);
  REQUIRE(input->reserved == 0 && input->on_device == 0);
  free(input->circle);
}

void input_feed(struct input *input, size_t most) {
  struct feed *feed = &input->feed;
  uint64_t at = feed->written;
  uint64_t full = feed->taken + feed->size;
  REQUIRE(feed->taken <= at);
  if (at == input->bytes.size) feed->ended = true;
  for (; most > 0 && at < full && at < input->bytes.size; most--, at++) {
    input->circle[at % feed->size] = input->bytes.data[at];
  }
  feed->written = at;
}

// Whether to call again. A source that is blocked must have left room for the client to go on.
static bool input_goes_on(struct input *input, enum progress progress) {
  if (progress == PROGRESS_BLOCKED && !input->was_refused) {
    REQUIRE(input->circle && !input->feed.ended);
    REQUIRE(input->feed.written < input->feed.taken + input->feed.size);
    if (input->way == WAY_DRIP) {
      input_feed(input, input->bytes.size < 4096 ? 1 : 1 + input->feed.written % 31);
    }
  }
  if (input->way == WAY_FEED) input_feed(input, SIZE_MAX);
  return progress == PROGRESS_BLOCKED || progress == PROGRESS_AGAIN;
}

const struct head *input_read_head(struct input *input) {
  const struct head *head = NULL;
  struct failure failure;
  enum progress progress;
  do {
    progress = source_read_head(input->source, &head, &failure);
  } while (input_goes_on(input, progress));
  REQUIRE(progress == PROGRESS_DONE);
  input_offload(input, head);
  return head;
}

void input_read_to(struct input *input, uint64_t end, size_t most) {
  struct failure failure;
  struct claim piece = piece_for(most);
  for (uint64_t at = input_read_head(input)->begin; at < end;) {
    piece.most_on_device = end - at < most ? end - at : most;
    enum progress progress = source_claim(input->source, piece.most_on_device, 0, &piece, &failure);
    if (input_goes_on(input, progress)) continue;
    REQUIRE(progress == PROGRESS_DONE && source_fill(input->source, &piece, &failure));
    REQUIRE(piece.chunk.size > 0);
    at += piece.chunk.size;
  }
  free(piece.memory);
}

bool input_finish(struct input *input, struct failure *failure) {
  enum progress progress;
  do {
    progress = source_finish(input->source, UINT64_MAX, failure);
  } while (input_goes_on(input, progress));
  return progress == PROGRESS_DONE;
}

struct claim piece_for(size_t most) {
  struct claim piece = {.memory = calloc(1, source_claim_size(most)),
                        .memory_size = source_claim_size(most)};
  REQUIRE(piece.memory);
  return piece;
}

// `seen` has every byte that any chunk or margin has shown. They must all agree.
static void note_chunk(struct reading *reading, struct bytes *seen, const struct chunk *chunk) {
  size_t at = reading->content.size;
  REQUIRE(chunk->position == reading->head.begin + at);
  REQUIRE(chunk->before == (at < MARGIN ? at : MARGIN));
  REQUIRE(chunk->after <= MARGIN);
  size_t size = chunk->before + chunk->size + chunk->after;
  size_t known = seen->size - (at - chunk->before);
  if (known > size) known = size;
  const uint8_t *first = chunk->data - chunk->before;
  REQUIRE(!seen->data || memcmp(first, seen->data + at - chunk->before, known) == 0);
  bytes_add(seen, first + known, size - known);
  bytes_add(&reading->content, chunk->data, chunk->size);
  reading->chunks++;
}

static void read_chunks(struct input *input, struct reading *reading, size_t most,
                        uint32_t lookahead) {
  bool in_place = reading->head.in_place;
  size_t piece_size = source_claim_size(most);
  struct claim piece = {.memory = in_place ? NULL : guarded_allocate(piece_size, GUARD_AFTER),
                        .memory_size = piece_size,
                        .most_on_device = most};
  const struct chunk *chunk = &piece.chunk;
  struct bytes seen = {0};
  uint64_t promised_end = NO_POSITION;
  for (;;) {
    enum progress progress =
        source_claim(input->source, most, lookahead, &piece, &reading->failure);
    if (input_goes_on(input, progress)) continue;
    if (progress == PROGRESS_FAILED) break;
    REQUIRE(chunk->size <= most && (chunk->size > 0 || (chunk->ends && chunk->after == 0)));
    bool is_offloaded = chunk->on_device && input->way == WAY_OFFLOADED;
    reading->offloaded += is_offloaded ? chunk->size : 0;
    REQUIRE(is_offloaded || chunk->on_device == (in_place && input->way == WAY_DEVICE));
    REQUIRE(in_place ? chunk->data == input->bytes.data + chunk->position
                     : is_offloaded || (uintptr_t)chunk->data % 4096 == 0);
    bool filled = source_fill(input->source, &piece, &reading->failure);
    if (!filled && chunk->size == 0) break;
    REQUIRE(chunk->ends || chunk->after >= lookahead);
    note_chunk(reading, &seen, chunk);
    uint64_t end = chunk->position + chunk->size + chunk->after;
    REQUIRE(promised_end == NO_POSITION || promised_end == end);
    if (chunk->ends) promised_end = end;
    if (!filled || (chunk->ends && chunk->after == 0)) break;
  }
  bytes_free(&seen);
  if (!in_place) guarded_free(piece.memory, piece_size);
}

struct reading read_all(enum way way, struct bytes bytes, struct source_options options,
                        size_t most, uint32_t lookahead) {
  struct input input;
  input_open(&input, way, bytes, options);
  input.is_stingy = true;
  struct reading reading = {0};
  const struct head *head = NULL;
  enum progress progress;
  do {
    progress = source_read_head(input.source, &head, &reading.failure);
  } while (input_goes_on(&input, progress));
  if (progress == PROGRESS_DONE) {
    reading.failure.kind = FAILURE_NONE;
    reading.head = *head;
    reading.head.header = (struct text){0};
    bytes_add(&reading.header, head->header.data, head->header.size);
    input_offload(&input, head);
    read_chunks(&input, &reading, most, lookahead);
    if (reading.failure.kind == FAILURE_NONE) input_finish(&input, &reading.failure);
  }
  input_close(&input);
  return reading;
}

void reading_free(struct reading *reading) {
  bytes_free(&reading->header);
  bytes_free(&reading->content);
}

void expect_content(struct reading reading, const void *data, size_t size) {
  ck_assert_msg(reading.failure.kind == FAILURE_NONE, "%s", reading.failure.message);
  ck_assert_uint_eq(reading.content.size, size);
  ck_assert(size == 0 || memcmp(reading.content.data, data, size) == 0);
  reading_free(&reading);
}

void expect_failure(struct reading reading, enum failure_kind kind, const char *words) {
  ck_assert_msg(reading.failure.kind == kind && strstr(reading.failure.message, words),
                "wanted \"%s\", got kind %d: %s", words, reading.failure.kind,
                reading.failure.message);
  reading_free(&reading);
}
