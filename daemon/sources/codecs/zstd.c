// The zstd reader: any number of frames, skippable ones too, within a limit on the window.
//
// A call of the library that fails does not say what it wrote. So each call here either takes
// input or gives output, and the bytes in front of a fault are the same whatever the room.
#include <inttypes.h>
#define ZSTD_STATIC_LINKING_ONLY  // for ZSTD_getFrameHeader
#include <zstd.h>
#include <zstd_errors.h>

#include "daemon/sources/codecs/compression.h"
#include "daemon/sources/common.h"
#include "daemon/sources/window.h"

enum { MAGIC_SIZE = 4 };

struct zstd {
  struct reader reader;
  struct plain_reader plain;
  struct window input;
  const struct source_options *options;
  ZSTD_DCtx *context;
  int window_log;
  bool in_frame;
  bool may_have_output;
  uint64_t frame_offset;
};

// A header that is cut off, damaged or over the limit is left for the decoder to report.
static enum progress zstd_await_window(struct zstd *zstd, struct failure *failure) {
  struct window *input = &zstd->input;
  const struct source_options *options = zstd->options;
  ZSTD_frameHeader header;
  size_t wanted;
  while ((wanted = ZSTD_getFrameHeader(&header, input->data, input->size)) != 0) {
    if (ZSTD_isError(wanted)) return PROGRESS_DONE;
    enum progress progress = window_need(input, wanted, failure);
    if (progress != PROGRESS_DONE || input->size < wanted) return progress;
  }
  if (!options->take_window || header.windowSize > 1ULL << zstd->window_log) return PROGRESS_DONE;
  uint64_t size = smaller(header.windowSize, header.frameContentSize);
  return options->take_window(options->context, size) ? PROGRESS_DONE : PROGRESS_STARVED;
}

// Leaves `in_frame` unset at the end of the input.
static enum progress zstd_begin_frame(struct zstd *zstd, struct failure *failure) {
  struct window *input = &zstd->input;
  enum progress progress = window_need(input, MAGIC_SIZE, failure);
  if (progress != PROGRESS_DONE || input->size == 0) return progress;
  if (!signature_fits(ZSTD_SIGNATURE, input->data, input->size) &&
      !signature_fits(ZSTD_SKIPPABLE_SIGNATURE, input->data, input->size)) {
    return FAIL_STEP(failure, FAILURE_INPUT,
                     "trailing junk after the zstd stream, at compressed byte %" PRIu64,
                     input->position);
  }
  progress = zstd_await_window(zstd, failure);
  if (progress != PROGRESS_DONE) return progress;
  zstd->in_frame = true;
  zstd->frame_offset = input->position;
  return PROGRESS_DONE;
}

static enum progress zstd_call(struct zstd *zstd, ZSTD_outBuffer *out, ZSTD_inBuffer *in,
                               struct failure *failure) {
  size_t result = ZSTD_decompressStream(zstd->context, out, in);
  switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error:
      zstd->in_frame = result != 0;
      return PROGRESS_AGAIN;
    case ZSTD_error_memory_allocation:
      fail_for_memory(failure);
      return PROGRESS_FAILED;
    case ZSTD_error_frameParameter_windowTooLarge:
      return FAIL_STEP(failure, FAILURE_LIMIT,
                       "the zstd frame at compressed byte %" PRIu64
                       " needs a window over %llu bytes, the daemon's --max-zstd-window",
                       zstd->frame_offset, 1ULL << zstd->window_log);
    default:
      return FAIL_STEP(failure, FAILURE_INPUT,
                       "corrupt zstd data in the frame at compressed byte %" PRIu64 ": %s",
                       zstd->frame_offset, ZSTD_getErrorName(result));
  }
}

static enum progress zstd_give_output(struct zstd *zstd, ZSTD_outBuffer *out,
                                      struct failure *failure) {
  ZSTD_inBuffer nothing = {.src = ""};
  enum progress progress = zstd_call(zstd, out, &nothing, failure);
  zstd->may_have_output = zstd->in_frame && out->pos == out->size;
  return progress;
}

// With no room for output, the library stops after one block.
static enum progress zstd_take_input(struct zstd *zstd, struct failure *failure) {
  struct window *input = &zstd->input;
  enum progress progress = window_need(input, 1, failure);
  if (progress != PROGRESS_DONE) return progress;
  if (input->size == 0) {
    return FAIL_STEP(failure, FAILURE_INPUT,
                     "the zstd stream is cut off after %" PRIu64 " compressed bytes",
                     input->position);
  }
  uint8_t unused;
  ZSTD_outBuffer no_room = {.dst = &unused};
  ZSTD_inBuffer in = {.src = input->data, .size = input->size};
  progress = zstd_call(zstd, &no_room, &in, failure);
  window_drop(input, in.pos);
  zstd->may_have_output = zstd->in_frame;
  return progress;
}

static enum progress zstd_step(struct zstd *zstd, ZSTD_outBuffer *out, struct failure *failure) {
  if (zstd->may_have_output) return zstd_give_output(zstd, out, failure);
  if (!zstd->in_frame) {
    enum progress progress = zstd_begin_frame(zstd, failure);
    if (!zstd->in_frame) return progress;
  }
  return zstd_take_input(zstd, failure);
}

static enum progress zstd_read(struct reader *reader, uint8_t *to, size_t room, size_t *got,
                               struct failure *failure) {
  struct zstd *zstd = (struct zstd *)reader;
  ZSTD_outBuffer out = {.size = smaller(room, READER_STEP)};
  out.dst = to;
  uint64_t stop = zstd->input.position + READER_STEP;  // skipped frames make no output
  enum progress progress = PROGRESS_AGAIN;
  while (progress == PROGRESS_AGAIN && out.pos < out.size && zstd->input.position < stop) {
    progress = zstd_step(zstd, &out, failure);
  }
  *got = out.pos;
  return progress;
}

static size_t zstd_footprint(const struct reader *reader) {
  const struct zstd *zstd = (const struct zstd *)reader;
  return sizeof *zstd + ZSTD_sizeof_DCtx(zstd->context) + zstd->input.capacity;
}

static void zstd_close(struct reader *reader) {
  struct zstd *zstd = (struct zstd *)reader;
  ZSTD_freeDCtx(zstd->context);
  window_free(&zstd->input);
  free(zstd);
}

// The library takes the limit as a power of two.
static int window_log_within(uint64_t limit) {
  ZSTD_bounds bounds = ZSTD_dParam_getBounds(ZSTD_d_windowLogMax);
  int log = bounds.lowerBound;
  while (log < bounds.upperBound && (2ULL << log) <= limit) log++;
  return log;
}

struct reader *zstd_open(struct origin *origin, const struct source_options *options,
                         struct failure *failure) {
  static const struct reader_type type = {
      .read = zstd_read, .footprint = zstd_footprint, .close = zstd_close};
  struct zstd *zstd = allocate(sizeof *zstd, failure);
  if (!zstd) return NULL;
  *zstd = (struct zstd){.reader = {&type},
                        .plain = plain_reader_of(origin),
                        .options = options,
                        .context = ZSTD_createDCtx(),
                        .window_log = window_log_within(options->max_zstd_window)};
  zstd->input.reader = &zstd->plain.reader;
  if (!zstd->context) {
    free(zstd);
    fail_for_memory(failure);
    return NULL;
  }
  ZSTD_DCtx_setParameter(zstd->context, ZSTD_d_windowLogMax, zstd->window_log);
  return &zstd->reader;
}
