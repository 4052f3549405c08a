// The gzip reader: any number of members, one after another, inflated and checked by zlib.
#include <inttypes.h>
#include <zlib.h>

#include "daemon/sources/codecs/compression.h"
#include "daemon/sources/common.h"
#include "daemon/sources/window.h"

enum {
  GZIP_WRAPPER = 16,           // added to zlib's window bits
  ZLIB_FOOTPRINT = 40 * 1024,  // its window and tables
  MAGIC_SIZE = 2,
};

struct gzip {
  struct reader reader;
  struct plain_reader plain;
  struct window input;
  z_stream stream;
  bool in_member;
  uint64_t member_offset;
};

// Leaves `in_member` unset at the end of the input.
static enum progress gzip_begin_member(struct gzip *gzip, struct failure *failure) {
  struct window *input = &gzip->input;
  enum progress progress = window_need(input, MAGIC_SIZE, failure);
  if (progress != PROGRESS_DONE || input->size == 0) return progress;
  if (!signature_fits(GZIP_SIGNATURE, input->data, input->size)) {
    return FAIL_STEP(failure, FAILURE_INPUT,
                     "trailing junk after the gzip stream, at compressed byte %" PRIu64,
                     input->position);
  }
  inflateReset(&gzip->stream);
  gzip->in_member = true;
  gzip->member_offset = input->position;
  return PROGRESS_DONE;
}

// Inflates from the bytes at hand, or fetches more if they yield nothing.
static enum progress gzip_inflate(struct gzip *gzip, struct failure *failure) {
  struct window *input = &gzip->input;
  z_stream *stream = &gzip->stream;
  stream->next_in = input->data;
  stream->avail_in = (uInt)input->size;
  int result = inflate(stream, Z_NO_FLUSH);
  window_drop(input, input->size - stream->avail_in);

  if (result == Z_STREAM_END) gzip->in_member = false;
  if (result == Z_STREAM_END || result == Z_OK) return PROGRESS_AGAIN;
  if (result == Z_MEM_ERROR) {
    fail_for_memory(failure);
    return PROGRESS_FAILED;
  }
  if (result != Z_BUF_ERROR) {
    return FAIL_STEP(failure, FAILURE_INPUT,
                     "corrupt gzip data in the member at compressed byte %" PRIu64 ": %s",
                     gzip->member_offset, stream->msg ? stream->msg : zError(result));
  }
  if (input->ended) {
    return FAIL_STEP(failure, FAILURE_INPUT,
                     "the gzip stream is cut off after %" PRIu64 " compressed bytes",
                     input->position);
  }
  enum progress progress = window_need(input, 1, failure);
  return progress == PROGRESS_DONE ? PROGRESS_AGAIN : progress;
}

static enum progress gzip_step(struct gzip *gzip, struct failure *failure) {
  if (!gzip->in_member) {
    enum progress progress = gzip_begin_member(gzip, failure);
    if (!gzip->in_member) return progress;
  }
  return gzip_inflate(gzip, failure);
}

static enum progress gzip_read(struct reader *reader, uint8_t *to, size_t room, size_t *got,
                               struct failure *failure) {
  struct gzip *gzip = (struct gzip *)reader;
  gzip->stream.next_out = to;
  gzip->stream.avail_out = (uInt)smaller(room, READER_STEP);
  uint64_t stop = gzip->input.position + READER_STEP;  // empty members make no output
  enum progress progress = PROGRESS_AGAIN;
  while (progress == PROGRESS_AGAIN && gzip->stream.avail_out > 0 && gzip->input.position < stop) {
    progress = gzip_step(gzip, failure);
  }
  *got = (size_t)(gzip->stream.next_out - to);
  return progress;
}

static size_t gzip_footprint(const struct reader *reader) {
  const struct gzip *gzip = (const struct gzip *)reader;
  return sizeof *gzip + ZLIB_FOOTPRINT + gzip->input.capacity;
}

static void gzip_close(struct reader *reader) {
  struct gzip *gzip = (struct gzip *)reader;
  inflateEnd(&gzip->stream);
  window_free(&gzip->input);
  free(gzip);
}

struct reader *gzip_open(struct origin *origin, const struct source_options *options,
                         struct failure *failure) {
  static const struct reader_type type = {
      .read = gzip_read, .footprint = gzip_footprint, .close = gzip_close};
  (void)options;
  struct gzip *gzip = allocate(sizeof *gzip, failure);
  if (!gzip) return NULL;
  *gzip = (struct gzip){.reader = {&type}, .plain = plain_reader_of(origin)};
  gzip->input.reader = &gzip->plain.reader;
  if (inflateInit2(&gzip->stream, MAX_WBITS + GZIP_WRAPPER) == Z_OK) return &gzip->reader;
  free(gzip);
  fail_for_memory(failure);
  return NULL;
}
