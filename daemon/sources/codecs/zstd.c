// zstd frames, skippable ones too, within a limit on the window.
//
// A call of the library that fails does not say what it wrote. So each call here either takes
// input or gives output, and the bytes in front of damage are the same whatever the room.
#define ZSTD_STATIC_LINKING_ONLY  // for a frame's header, and the sizes that follow from it
#include <zstd.h>
#include <zstd_errors.h>

#include "daemon/sources/codecs/compression.h"
#include "daemon/sources/codecs/decompressor.h"
#include "daemon/sources/common.h"

enum {
  LEAST_BUFFERS = 4096,   // the library rounds a tiny window up
  MOST_UNUSED = 8 << 20,  // of the buffers that an earlier frame left
};

struct zstd {
  struct decompressor decompressor;
  ZSTD_DCtx *context;
  bool may_have_output;
};

static enum progress zstd_fail(const struct decompressor *decompressor, size_t result,
                               struct failure *failure) {
  switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_memory_allocation:
      return fail_step_for_memory(failure);
    case ZSTD_error_frameParameter_windowTooLarge:
      return decompressor_fail_for_window(decompressor, failure);
    case ZSTD_error_dstSize_tooSmall:  // which of the two it says depends on earlier frames
      return decompressor_fail_as_corrupt(
          decompressor, ZSTD_getErrorString(ZSTD_error_corruption_detected), failure);
    default:
      return decompressor_fail_as_corrupt(decompressor, ZSTD_getErrorName(result), failure);
  }
}

static enum progress zstd_read_header(struct decompressor *decompressor, ZSTD_frameHeader *header,
                                      struct failure *failure) {
  const struct window *input = &decompressor->input;
  size_t wanted;
  while ((wanted = ZSTD_getFrameHeader(header, input->data, input->size)) != 0) {
    if (ZSTD_isError(wanted)) return zstd_fail(decompressor, wanted, failure);
    enum progress progress = decompressor_need(decompressor, wanted, failure);
    if (progress != PROGRESS_DONE) return progress;
  }
  return PROGRESS_DONE;
}

// The context, one block of input, and the window or the whole content if that is smaller.
static uint64_t zstd_state_size(const ZSTD_frameHeader *header) {
  return ZSTD_estimateDCtxSize() + LEAST_BUFFERS + header->blockSizeMax +
         ZSTD_decodingBufferSize_min(header->windowSize, header->frameContentSize);
}

static enum progress zstd_begin(struct decompressor *decompressor, struct failure *failure) {
  struct zstd *zstd = (struct zstd *)decompressor;
  ZSTD_frameHeader header;
  enum progress progress = zstd_read_header(decompressor, &header, failure);
  if (progress != PROGRESS_DONE) return progress;
  if (smaller(header.windowSize, header.frameContentSize) > decompressor_max_window(decompressor)) {
    return decompressor_fail_for_window(decompressor, failure);
  }
  uint64_t size = zstd_state_size(&header);
  bool is_wasteful =
      header.frameType != ZSTD_skippableFrame && size + MOST_UNUSED < decompressor->state_size;
  if (size <= decompressor->state_size && !is_wasteful) return PROGRESS_DONE;

  // The old window goes first, so that two jobs which both need more never wait for each other.
  decompressor_release(decompressor);
  if (!decompressor_reserve(decompressor, size)) return PROGRESS_BLOCKED;
  zstd->context = ZSTD_createDCtx();
  if (!zstd->context) return fail_step_for_memory(failure);
  ZSTD_DCtx_setParameter(zstd->context, ZSTD_d_windowLogMax, ZSTD_WINDOWLOG_MAX);
  return PROGRESS_DONE;
}

static enum progress zstd_call(struct zstd *zstd, ZSTD_outBuffer *out, ZSTD_inBuffer *in,
                               struct failure *failure) {
  size_t result = ZSTD_decompressStream(zstd->context, out, in);
  if (ZSTD_isError(result)) return zstd_fail(&zstd->decompressor, result, failure);
  zstd->may_have_output = result != 0 && out->pos == out->size;
  return result == 0 ? PROGRESS_DONE : PROGRESS_AGAIN;
}

static enum progress zstd_give_output(struct zstd *zstd, struct decoded *out,
                                      struct failure *failure) {
  ZSTD_inBuffer nothing = {.src = ""};
  ZSTD_outBuffer room = {.dst = out->data, .size = out->room, .pos = out->size};
  enum progress progress = zstd_call(zstd, &room, &nothing, failure);
  out->size = room.pos;
  return progress;
}

// With no room for output, the library stops after one block.
static enum progress zstd_take_input(struct zstd *zstd, struct failure *failure) {
  struct window *input = &zstd->decompressor.input;
  enum progress progress = decompressor_need(&zstd->decompressor, 1, failure);
  if (progress != PROGRESS_DONE) return progress;
  uint8_t unused;
  ZSTD_outBuffer no_room = {.dst = &unused};
  ZSTD_inBuffer in = {.src = input->data, .size = input->size};
  progress = zstd_call(zstd, &no_room, &in, failure);
  window_drop(input, in.pos);
  return progress;
}

static enum progress zstd_decode(struct decompressor *decompressor, struct decoded *out,
                                 struct failure *failure) {
  struct zstd *zstd = (struct zstd *)decompressor;
  return zstd->may_have_output ? zstd_give_output(zstd, out, failure)
                               : zstd_take_input(zstd, failure);
}

static void zstd_release(struct decompressor *decompressor) {
  struct zstd *zstd = (struct zstd *)decompressor;
  ZSTD_freeDCtx(zstd->context);
  zstd->context = NULL;
}

const struct codec zstd_codec = {
    .name = "zstd",
    .member = "frame",
    .magics = {ZSTD_SIGNATURE, ZSTD_SKIPPABLE_SIGNATURE},
    .struct_size = sizeof(struct zstd),
    .begin = zstd_begin,
    .decode = zstd_decode,
    .release = zstd_release,
};
