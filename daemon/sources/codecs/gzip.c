// gzip members, inflated and checked by zlib.
#include <zlib.h>

#include "daemon/sources/codecs/compression.h"
#include "daemon/sources/codecs/decompressor.h"
#include "daemon/sources/common.h"

enum {
  GZIP_WRAPPER = 16,            // added to zlib's window bits
  ZLIB_STATE_SIZE = 40 * 1024,  // its window and tables
};

struct gzip {
  struct decompressor decompressor;
  z_stream zlib;
};

static enum progress gzip_begin(struct decompressor *decompressor, struct failure *failure) {
  z_stream *zlib = &((struct gzip *)decompressor)->zlib;
  if (!decompressor_reserve(decompressor, ZLIB_STATE_SIZE)) return PROGRESS_BLOCKED;
  int result = zlib->state ? inflateReset(zlib) : inflateInit2(zlib, MAX_WBITS + GZIP_WRAPPER);
  return result == Z_OK ? PROGRESS_DONE : fail_step_for_memory(failure);
}

static enum progress gzip_decode(struct decompressor *decompressor, struct decoded *out,
                                 struct failure *failure) {
  z_stream *zlib = &((struct gzip *)decompressor)->zlib;
  struct window *input = &decompressor->input;
  zlib->next_in = input->data;
  zlib->avail_in = (uInt)input->size;
  zlib->next_out = out->data + out->size;
  zlib->avail_out = (uInt)(out->room - out->size);
  int result = inflate(zlib, Z_NO_FLUSH);
  window_drop(input, input->size - zlib->avail_in);
  out->size = out->room - zlib->avail_out;

  switch (result) {
    case Z_STREAM_END:
      return PROGRESS_DONE;
    case Z_OK:
      return PROGRESS_AGAIN;
    case Z_BUF_ERROR:
      return decompressor_read_more(decompressor, failure);
    case Z_MEM_ERROR:
      return fail_step_for_memory(failure);
    default:
      return decompressor_fail_as_corrupt(decompressor, zlib->msg ? zlib->msg : zError(result),
                                          failure);
  }
}

static void gzip_release(struct decompressor *decompressor) {
  z_stream *zlib = &((struct gzip *)decompressor)->zlib;
  if (zlib->state) inflateEnd(zlib);
}

const struct codec gzip_codec = {
    .name = "gzip",
    .member = "member",
    .magics = {GZIP_SIGNATURE},
    .padding = PADDING_AT_END,
    .struct_size = sizeof(struct gzip),
    .begin = gzip_begin,
    .decode = gzip_decode,
    .release = gzip_release,
};
