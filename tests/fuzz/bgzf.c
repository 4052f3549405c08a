// Fuzzes BGZF. It builds a sound stream and then damages it, since blind bytes never pass a
// checksum. What is read to the end without an error must be the content, whole.
#include <libdeflate.h>
#include <string.h>

#include "daemon/sources/source.h"
#include "tests/fuzz/draw.h"

enum { MOST_BLOCKS = 6, ROOM = 4096 };

struct buffer {
  uint8_t bytes[ROOM];
  size_t size;
};

static void buffer_add(struct buffer *buffer, const void *bytes, size_t size) {
  REQUIRE(size <= ROOM - buffer->size);
  if (size > 0) memcpy(buffer->bytes + buffer->size, bytes, size);
  buffer->size += size;
}

static const uint8_t HEADER[] = {31, 139, 8, 4, 0, 0, 0, 0, 0, 255, 6, 0, 'B', 'C', 2, 0};
static const uint8_t END_REST[] = {27, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0};

// Its content is stored, not deflated: inflating is the library's business.
static void block_add(struct buffer *stream, struct draw content) {
  uint8_t length = content.size;
  uint8_t stored[] = {1, length, 0, (uint8_t)~length, 255};
  uint32_t trailer[] = {libdeflate_crc32(0, content.data, length), length};
  uint16_t last = sizeof HEADER + sizeof last + sizeof stored + length + sizeof trailer - 1;
  buffer_add(stream, HEADER, sizeof HEADER);
  buffer_add(stream, &last, sizeof last);
  buffer_add(stream, stored, sizeof stored);
  buffer_add(stream, content.data, length);
  buffer_add(stream, trailer, sizeof trailer);
}

static size_t draw_offset(struct draw *draw) {
  size_t low = draw_byte(draw);
  return low + (size_t)(draw_byte(draw) % 8) * 256;
}

static uint64_t draw_virtual_offset(struct draw *draw) {
  uint64_t block = draw_offset(draw);
  return block << 16 | draw_byte(draw);
}

static bool chunks_read(struct source *source, size_t most, struct buffer *given) {
  struct failure failure;
  struct claim claim = {.memory = malloc(source_claim_size(most))};
  enum progress progress;
  bool ended = false;
  while (!ended &&
         (progress = source_claim(source, most, 0, &claim, &failure)) != PROGRESS_FAILED) {
    if (progress != PROGRESS_DONE) continue;
    if (!source_fill(source, &claim, &failure)) break;
    buffer_add(given, claim.chunk.data, claim.chunk.size);
    ended = claim.chunk.ends && claim.chunk.after == 0;
  }
  free(claim.memory);
  return ended;
}

// Whether the stream was taken for a compressed one, and read to its end.
static bool stream_read(const struct buffer *stream, const struct source_options *options,
                        size_t most, struct buffer *given) {
  uint8_t *exact = malloc(stream->size);  // so that a read past the end is seen
  memcpy(exact, stream->bytes, stream->size);
  struct failure failure;
  struct source_memory memory = {.data = exact, .size = stream->size};
  struct source *source = source_open_memory(memory, options, &failure);
  const struct head *head = NULL;
  enum progress progress = source ? PROGRESS_AGAIN : PROGRESS_FAILED;
  while (progress == PROGRESS_AGAIN) progress = source_read_head(source, &head, &failure);
  bool ok = progress == PROGRESS_DONE && !head->file_positions && chunks_read(source, most, given);
  if (source) source_close(source);
  free(exact);
  return ok;
}

static bool starts_as_bgzf(const struct buffer *stream) {
  return memcmp(stream->bytes, HEADER, sizeof HEADER) == 0;
}

// Damage to the first header can leave sound gzip with other content: it needs no end block, and a
// longer extra field, which no checksum covers, can swallow whole blocks.
static struct buffer gzip_content(const struct buffer *stream) {
  struct buffer content = {0};
  struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
  for (size_t at = 0, used, made; at < stream->size; at += used, content.size += made) {
    if (stream->bytes[at] == 0) break;  // padding
    REQUIRE(libdeflate_gzip_decompress_ex(inflater, stream->bytes + at, stream->size - at,
                                          content.bytes + content.size, ROOM - content.size, &used,
                                          &made) == LIBDEFLATE_SUCCESS);
  }
  libdeflate_free_decompressor(inflater);
  return content;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct draw draw = {data, size};
  size_t most = 64 + 4 * (size_t)draw_byte(&draw);
  struct source_options options = {.detect_compression = true,
                                   .has_virtual_range = draw_byte(&draw) % 4 == 1,
                                   .virtual_end = UINT64_MAX,
                                   .max_zstd_window = 1 << 20};
  if (options.has_virtual_range) {
    options.virtual_begin = draw_virtual_offset(&draw);
    options.virtual_end = options.virtual_begin + draw_virtual_offset(&draw);
  }

  struct buffer content = {0}, stream = {0}, given = {0};
  for (int left = draw_byte(&draw) % MOST_BLOCKS; left > 0; left--) {
    struct draw part = draw_bytes(&draw);
    buffer_add(&content, part.data, part.size);
    block_add(&stream, part);
  }
  buffer_add(&stream, HEADER, sizeof HEADER);
  buffer_add(&stream, END_REST, sizeof END_REST);

  // Few enough changes that they cannot mend a checksum too.
  bool damaged = draw.size > 0;
  for (int left = 3; left > 0 && draw.size > 0; left--) {
    size_t at = draw_offset(&draw) % stream.size;
    uint8_t change = draw_byte(&draw);
    stream.bytes[at] ^= change;
    if (change == 0) {
      stream.size = at + 1;
      break;
    }
  }

  bool ok = stream_read(&stream, &options, most, &given);
  if (options.has_virtual_range) {
    REQUIRE(!ok || memmem(content.bytes, content.size, given.bytes, given.size));
  } else if (ok || !damaged) {
    REQUIRE(ok);
    if (!starts_as_bgzf(&stream)) content = gzip_content(&stream);
    REQUIRE(given.size == content.size && memcmp(given.bytes, content.bytes, given.size) == 0);
  }
  return 0;
}
