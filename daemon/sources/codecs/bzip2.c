// bzip2 streams, decoded and checked by libbz2.
//
// Each call of the library either takes input or gives output. So it never runs from one block into
// the next, and once it has nothing more to give, the last block's checksum has held.
#include <bzlib.h>

#include "daemon/sources/codecs/decompressor.h"
#include "daemon/sources/common.h"

enum {
  LEVEL_OFFSET = 3,  // of the digit that gives the size of a block
  TABLES_SIZE = 100000,
  SIZE_PER_LEVEL = 400000,
};

struct bzip2 {
  struct decompressor decompressor;
  bz_stream decoder;
  bool may_have_output;
};

static void bzip2_release(struct decompressor *decompressor) {
  bz_stream *decoder = &((struct bzip2 *)decompressor)->decoder;
  if (decoder->state) BZ2_bzDecompressEnd(decoder);
}

static enum progress bzip2_begin(struct decompressor *decompressor, struct failure *failure) {
  struct bzip2 *bzip2 = (struct bzip2 *)decompressor;
  enum progress progress = decompressor_need(decompressor, LEVEL_OFFSET + 1, failure);
  if (progress != PROGRESS_DONE) return progress;
  uint64_t level = decompressor->input.data[LEVEL_OFFSET] - '0';
  bzip2_release(decompressor);
  if (!decompressor_reserve(decompressor, TABLES_SIZE + level * SIZE_PER_LEVEL)) {
    return PROGRESS_BLOCKED;
  }
  bzip2->may_have_output = false;
  if (BZ2_bzDecompressInit(&bzip2->decoder, 0, 0) != BZ_OK) return fail_step_for_memory(failure);
  return PROGRESS_DONE;
}

static enum progress bzip2_call(struct bzip2 *bzip2, struct failure *failure) {
  switch (BZ2_bzDecompress(&bzip2->decoder)) {
    case BZ_OK:
      return PROGRESS_AGAIN;
    case BZ_STREAM_END:
      return PROGRESS_DONE;
    case BZ_MEM_ERROR:
      return fail_step_for_memory(failure);
    default:
      return decompressor_fail_as_corrupt(
          &bzip2->decompressor, "a block does not decode, or a checksum is wrong", failure);
  }
}

static enum progress bzip2_give_output(struct bzip2 *bzip2, struct decoded *out,
                                       struct failure *failure) {
  bz_stream *decoder = &bzip2->decoder;
  decoder->avail_in = 0;
  decoder->next_out = (char *)out->data + out->size;
  decoder->avail_out = (unsigned)(out->room - out->size);
  enum progress progress = bzip2_call(bzip2, failure);
  out->size = out->room - decoder->avail_out;
  bzip2->may_have_output = decoder->avail_out == 0;
  out->is_verified = progress == PROGRESS_AGAIN && !bzip2->may_have_output;
  return progress;
}

static enum progress bzip2_take_input(struct bzip2 *bzip2, struct failure *failure) {
  struct window *input = &bzip2->decompressor.input;
  enum progress progress = decompressor_need(&bzip2->decompressor, 1, failure);
  if (progress != PROGRESS_DONE) return progress;
  bz_stream *decoder = &bzip2->decoder;
  decoder->next_in = (char *)input->data;
  decoder->avail_in = (unsigned)input->size;
  decoder->avail_out = 0;
  progress = bzip2_call(bzip2, failure);
  window_drop(input, input->size - decoder->avail_in);
  bzip2->may_have_output = true;
  return progress;
}

static enum progress bzip2_decode(struct decompressor *decompressor, struct decoded *out,
                                  struct failure *failure) {
  struct bzip2 *bzip2 = (struct bzip2 *)decompressor;
  return bzip2->may_have_output ? bzip2_give_output(bzip2, out, failure)
                                : bzip2_take_input(bzip2, failure);
}

const struct codec bzip2_codec = {
    .name = "bzip2",
    .member = "stream",
    .magics = {"425a683."},  // what follows is left to the library
    .struct_size = sizeof(struct bzip2),
    .begin = bzip2_begin,
    .decode = bzip2_decode,
    .release = bzip2_release,
};
