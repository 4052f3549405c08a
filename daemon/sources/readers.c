#include "daemon/sources/readers.h"

#include "daemon/sources/codecs/compression.h"
#include "daemon/sources/codecs/encoding.h"
#include "daemon/sources/codecs/sniff.h"
#include "daemon/sources/common.h"

void readers_init(struct readers *readers, struct origin *origin, struct reservation *reservation) {
  *readers = (struct readers){.plain = plain_reader_of(origin, 0),
                              .window = {.reservation = reservation, .origin = origin}};
}

void readers_close(struct readers *readers) {
  window_free(&readers->window);
  if (readers->decoder) readers->decoder->type->close(readers->decoder);
  if (readers->decompressor) readers->decompressor->type->close(readers->decompressor);
}

static enum progress readers_open_first(struct readers *readers, struct head *head,
                                        struct failure *failure) {
  struct origin *origin = readers->plain.origin;
  struct reservation *reservation = readers->window.reservation;
  if (!origin_start(origin, failure)) return PROGRESS_FAILED;
  const struct compression *compression;
  enum progress progress = compression_detect(origin, reservation->options, &compression, failure);
  if (progress == PROGRESS_DONE && compression) {
    progress = compression_open(compression, origin, reservation, &readers->decompressor, failure);
  }
  if (progress != PROGRESS_DONE) return progress;
  readers->window.reader = compression ? readers->decompressor : &readers->plain.reader;
  head->compression = compression ? compression->name : "none";
  return PROGRESS_DONE;
}

static enum progress choose_encoding_by_mark(struct window *window, const char **encoding,
                                             struct failure *failure) {
  const struct source_options *options = window->reservation->options;
  bool is_text =
      (options->traits & TRAIT_TEXT) || (options->default_delimiter && options->detect_compression);
  enum progress progress = is_text ? sniff_encoding(window, encoding, failure) : PROGRESS_DONE;
  if (!*encoding) return progress;
  if (options->is_piece) {
    return FAIL_STEP(failure, FAILURE_INPUT,
                     "the input begins with a %s byte-order mark, and a stream in pieces cannot be "
                     "decoded: feed it as one job, or convert it to UTF-8",
                     *encoding);
  }
  if (options->gives_positions) {  // they would count other bytes than the user expects
    return FAIL_STEP(failure, FAILURE_INPUT,
                     "the input begins with a %s byte-order mark: add --encoding %s", *encoding,
                     *encoding);
  }
  return PROGRESS_DONE;
}

// A machine file has no traits. It sees every byte, which is how a buffer is loaded with any data.
static enum progress readers_judge_content(struct readers *readers, struct head *head,
                                           struct failure *failure) {
  struct window *window = &readers->window;
  const struct source_options *options = window->reservation->options;
  head->encoding = options->encoding;
  if (options->traits == 0 || options->virtual_begin > 0) return PROGRESS_DONE;

  enum progress progress = PROGRESS_DONE;
  if (options->detect_compression) {
    const char *outer = readers->decompressor ? head->compression : NULL;
    progress = sniff_refuse_packed(window, outer, failure);
  }
  if (progress == PROGRESS_DONE && !head->encoding) {
    progress = choose_encoding_by_mark(window, &head->encoding, failure);
  }
  window->fell_short = false;  // content too short for a signature is simply something else
  return progress;
}

enum progress readers_choose(struct readers *readers, struct head *head, struct failure *failure) {
  if (readers->are_chosen) return PROGRESS_DONE;
  struct window *window = &readers->window;
  enum progress progress = PROGRESS_DONE;
  if (!window->reader) progress = readers_open_first(readers, head, failure);
  if (progress == PROGRESS_DONE) progress = readers_judge_content(readers, head, failure);
  if (progress == PROGRESS_DONE && head->encoding) {
    progress = encoding_open(window, head->encoding, &readers->decoder, failure);
  }
  if (progress != PROGRESS_DONE) return progress;

  const struct origin *origin = readers->plain.origin;
  head->least_chunk = window->reader->type->least_chunk;
  head->file_positions = window->reader == &readers->plain.reader;
  head->size = head->file_positions ? origin->size : SIZE_UNKNOWN;
  head->seekable = head->file_positions && origin_is_seekable(origin);
  head->in_place = head->seekable && origin->in_memory;
  readers->are_chosen = true;
  return PROGRESS_DONE;
}
