#include "daemon/sources/codecs/decompressor.h"

#include <inttypes.h>
#include <string.h>

#include "daemon/sources/codecs/compression.h"
#include "daemon/sources/common.h"

// Starting a member can cost far more than its few bytes suggest.
enum { CALLS_PER_STEP = 512 };

bool decompressor_reserve(struct decompressor *decompressor, uint64_t size) {
  struct reservation *reservation = decompressor->input.reservation;
  if (!reservation_add(reservation, excess(size, decompressor->state_size))) return false;
  reservation_remove(reservation, excess(decompressor->state_size, size));
  decompressor->state_size = size;
  return true;
}

void decompressor_release(struct decompressor *decompressor) {
  decompressor->codec->release(decompressor);
  decompressor_reserve(decompressor, 0);
}

enum progress decompressor_need(struct decompressor *decompressor, size_t size,
                                struct failure *failure) {
  struct window *input = &decompressor->input;
  enum progress progress = window_need(input, size, failure);
  if (progress != PROGRESS_DONE || input->size >= size) return progress;
  return FAIL_STEP(failure, FAILURE_INPUT,
                   "the %s stream is cut off after %" PRIu64 " compressed bytes",
                   decompressor->codec->name, input->position + input->size);
}

enum progress decompressor_read_more(struct decompressor *decompressor, struct failure *failure) {
  enum progress progress = decompressor_need(decompressor, decompressor->input.size + 1, failure);
  return progress == PROGRESS_DONE ? PROGRESS_AGAIN : progress;
}

uint64_t decompressor_max_window(const struct decompressor *decompressor) {
  return decompressor->input.reservation->options->max_zstd_window;
}

enum progress decompressor_fail_as_corrupt(const struct decompressor *decompressor,
                                           const char *cause, struct failure *failure) {
  const struct codec *codec = decompressor->codec;
  return FAIL_STEP(failure, FAILURE_INPUT,
                   "corrupt %s data in the %s at compressed byte %" PRIu64 ": %s", codec->name,
                   codec->member, decompressor->member_offset, cause);
}

enum progress decompressor_fail_for_window(const struct decompressor *decompressor,
                                           struct failure *failure) {
  const struct codec *codec = decompressor->codec;
  return FAIL_STEP(failure, FAILURE_LIMIT,
                   "the %s %s at compressed byte %" PRIu64 " needs a window over %" PRIu64
                   " bytes, the daemon's --max-zstd-window",
                   codec->name, codec->member, decompressor->member_offset,
                   decompressor_max_window(decompressor));
}

static enum progress fail_at_junk(const struct decompressor *decompressor,
                                  struct failure *failure) {
  return FAIL_STEP(failure, FAILURE_INPUT,
                   "trailing junk after the %s stream, at compressed byte %" PRIu64,
                   decompressor->codec->name, decompressor->input.position - decompressor->zeros);
}

// Done once the input is at its end, or at a byte that is not padding.
static enum progress decompressor_skip_padding(struct decompressor *decompressor,
                                               struct failure *failure) {
  struct window *input = &decompressor->input;
  enum padding padding = decompressor->codec->padding;
  enum progress progress = window_need(input, 1, failure);
  if (progress != PROGRESS_DONE || padding == PADDING_NONE) return progress;
  size_t zeros = 0;
  while (zeros < input->size && input->data[zeros] == 0) zeros++;
  window_drop(input, zeros);
  decompressor->zeros += zeros;
  if (zeros > 0) return PROGRESS_AGAIN;

  bool is_allowed = padding == PADDING_IN_FOURS ? decompressor->zeros % 4 == 0
                                                : decompressor->zeros == 0 || input->size == 0;
  return is_allowed ? PROGRESS_DONE : fail_at_junk(decompressor, failure);
}

// Done if a member starts here, or the input ends inside a member's signature.
static enum progress decompressor_find_magic(struct decompressor *decompressor,
                                             struct failure *failure) {
  struct window *input = &decompressor->input;
  const char *const *magics = decompressor->codec->magics;
  enum progress progress = window_need(input, signature_size(magics[0]), failure);
  if (progress != PROGRESS_DONE) return progress;
  bool fits = signature_fits(magics[0], input->data, input->size) ||
              (magics[1] && signature_fits(magics[1], input->data, input->size));
  return fits ? PROGRESS_DONE : fail_at_junk(decompressor, failure);
}

// Done at the end of the input.
static enum progress decompressor_begin_member(struct decompressor *decompressor,
                                               struct failure *failure) {
  struct window *input = &decompressor->input;
  enum progress progress = decompressor_skip_padding(decompressor, failure);
  if (progress != PROGRESS_DONE) return progress;
  if (input->size == 0) {
    decompressor_release(decompressor);  // the job may go on for long, if its results lie unread
    return PROGRESS_DONE;
  }
  decompressor->member_offset = input->position;
  progress = decompressor_find_magic(decompressor, failure);
  if (progress == PROGRESS_DONE) progress = decompressor->codec->begin(decompressor, failure);
  if (progress != PROGRESS_DONE) return progress;
  decompressor->in_member = true;
  decompressor->zeros = 0;
  return PROGRESS_AGAIN;
}

static enum progress decompressor_decode(struct decompressor *decompressor, struct decoded *out,
                                         struct failure *failure) {
  size_t before = out->size;
  out->is_verified = false;
  enum progress progress = decompressor->codec->decode(decompressor, out, failure);
  decompressor->decoded += out->size - before;
  if (progress == PROGRESS_DONE || out->is_verified) decompressor->verified = decompressor->decoded;
  if (progress != PROGRESS_DONE) return progress;
  decompressor->in_member = false;
  return PROGRESS_AGAIN;
}

// One bounded step, which also stops once `enough` bytes are verified.
static enum progress decompressor_run(struct decompressor *decompressor, struct decoded *out,
                                      uint64_t enough, struct failure *failure) {
  struct failure *kept = &decompressor->failure;
  uint64_t stop = decompressor->input.position + READER_STEP;  // padding makes no output
  enum progress progress = kept->kind == FAILURE_NONE ? PROGRESS_AGAIN : PROGRESS_FAILED;
  for (int calls = 0; calls < CALLS_PER_STEP && progress == PROGRESS_AGAIN; calls++) {
    if (out->size == out->room || decompressor->input.position >= stop) break;
    if (decompressor->verified >= enough) break;
    progress = decompressor->in_member ? decompressor_decode(decompressor, out, kept)
                                       : decompressor_begin_member(decompressor, kept);
  }
  if (progress == PROGRESS_FAILED) *failure = *kept;
  return progress;
}

static enum progress decompressor_read(struct reader *reader, uint8_t *to, size_t room, size_t *got,
                                       struct failure *failure) {
  struct decompressor *decompressor = (struct decompressor *)reader;
  struct decoded out = {.room = smaller(room, READER_STEP)};
  out.data = to;
  enum progress progress = decompressor_run(decompressor, &out, UINT64_MAX, failure);
  *got = out.size;
  decompressor->given += out.size;
  return progress;
}

static enum progress decompressor_verify(struct reader *reader, uint64_t unused,
                                         struct failure *failure) {
  struct decompressor *decompressor = (struct decompressor *)reader;
  uint64_t used = excess(decompressor->given, unused);
  if (decompressor->verified >= used) return PROGRESS_DONE;
  uint8_t discarded[READER_STEP];
  struct decoded out = {.data = discarded, .room = sizeof discarded};
  enum progress progress = decompressor_run(decompressor, &out, used, failure);
  return decompressor->verified >= used ? PROGRESS_DONE : progress;
}

void decompressor_seek(struct decompressor *decompressor, uint64_t offset, uint64_t position) {
  struct window *input = &decompressor->input;
  window_drop(input, input->size);
  input->position = decompressor->plain.offset = offset;
  input->ended = false;
  input->failure.kind = FAILURE_NONE;
  decompressor->in_member = false;
  decompressor->zeros = 0;
  decompressor->decoded = decompressor->given = decompressor->verified = position;
}

static enum progress decompressor_resume(struct reader *reader, const struct checkpoint *checkpoint,
                                         struct failure *failure) {
  struct decompressor *decompressor = (struct decompressor *)reader;
  enum progress progress = decompressor->codec->begin(decompressor, failure);
  if (progress != PROGRESS_DONE) return progress;
  decompressor_seek(decompressor, checkpoint->offset, checkpoint->position);
  decompressor->in_member = checkpoint->place.part != GZIP_HEADER;
  if (decompressor->in_member) decompressor->codec->resume(decompressor, checkpoint);
  decompressor->member_offset = checkpoint->member_offset;
  decompressor->verified = checkpoint->position - checkpoint->place.size;
  return PROGRESS_DONE;
}

static uint64_t decompressor_offset(const struct reader *reader) {
  return ((const struct decompressor *)reader)->input.position;
}

static void decompressor_close(struct reader *reader) {
  struct decompressor *decompressor = (struct decompressor *)reader;
  decompressor_release(decompressor);
  window_free(&decompressor->input);
  free(decompressor);
}

enum progress decompressor_open(const struct codec *codec, struct origin *origin, uint64_t offset,
                                struct reservation *reservation, struct reader **reader,
                                struct failure *failure) {
  static const struct reader_type type = {decompressor_read, decompressor_verify,
                                          decompressor_close, .offset = decompressor_offset};
  static const struct reader_type resumable = {decompressor_read, decompressor_verify,
                                               decompressor_close, .resume = decompressor_resume,
                                               .offset = decompressor_offset};
  enum progress progress;
  struct decompressor *decompressor =
      reservation_allocate(reservation, codec->struct_size, &progress, failure);
  if (!decompressor) return progress;
  memset(decompressor, 0, codec->struct_size);
  decompressor->reader.type = codec->resume ? &resumable : &type;
  decompressor->codec = codec;
  decompressor->plain = plain_reader_of(origin, offset);
  decompressor->input = (struct window){
      .reader = &decompressor->plain.reader, .reservation = reservation, .position = offset};
  *reader = &decompressor->reader;
  return PROGRESS_DONE;
}
