// The BGZF reader, with htslib's virtual ranges.
//
// It has two modes. `read` inflates one block, and deals with every edge: the end, damage, a feed
// with nothing more yet. `defer` only walks the headers of a run of ordinary blocks and leaves them
// to another thread. The run's last block is inflated again with the next, for the margins.
// Where plain gzip or padding follows the blocks, the gzip reader takes over.
#include <inttypes.h>
#include <string.h>

#include "daemon/sources/codecs/bgzf_block.h"
#include "daemon/sources/codecs/compression.h"
#include "daemon/sources/codecs/decompressor.h"
#include "daemon/sources/common.h"

enum {
  RUN_MOST_BLOCKS = 1024,
  RUN_LEAST_SIZE = 3 * BGZF_MOST / 2,  // a shorter run is not worth the repeated block
  LEAST_CHUNK = 32 * BGZF_MOST,        // keeps the repeated block to 3%
  END_BLOCK_SIZE = 28,                 // another empty block does not end a file
  INFLATER_SIZE = 32 * 1024,           // libdeflate's tables, at most
  WITHIN_BITS = 16,                    // the low part of a virtual offset
};

struct bgzf {
  struct reader reader;
  struct origin *origin;
  struct reservation *reservation;
  struct libdeflate_decompressor *inflater;
  struct reader *gzip;  // reads the rest, once it is set

  uint64_t position;    // of the next byte that comes out
  uint64_t offset;      // of the next block
  size_t skip;          // how much of its content is not wanted
  size_t held;          // how much of it is in `block`
  uint64_t end_offset;  // the range ends `end_within` bytes into the content of this block
  size_t end_within;
  uint64_t walked_in_vain;  // no run worth deferring starts in front of this offset
  bool started, after_end_block, range_ended;

  size_t given, content_size;
  uint8_t block[BGZF_MOST];
  uint8_t content[BGZF_MOST];
};

static enum progress fail_at_junk(const struct bgzf *bgzf, struct failure *failure) {
  const char *cause = "corrupt BGZF data: no block starts";
  if (bgzf->after_end_block) cause = "trailing junk after the BGZF end block,";
  if (!bgzf->started && bgzf->offset > 0) cause = "--virtual-range: no BGZF block starts";
  return FAIL_STEP(failure, FAILURE_INPUT, "%s at compressed byte %" PRIu64, cause, bgzf->offset);
}

// The input has ended with less than a whole block held.
static enum progress bgzf_judge_end(const struct bgzf *bgzf, struct failure *failure) {
  if (bgzf->held == 0 && bgzf->after_end_block) return PROGRESS_DONE;
  if (bgzf->held == 0 && !bgzf->started) {
    return FAIL_STEP(failure, FAILURE_INPUT, "--virtual-range begins past the last BGZF block");
  }
  if (!signature_fits(BGZF_SIGNATURE, bgzf->block, bgzf->held)) return fail_at_junk(bgzf, failure);
  return FAIL_STEP(failure, FAILURE_INPUT,
                   "the BGZF stream is cut off after %" PRIu64 " compressed bytes%s",
                   bgzf->offset + bgzf->held, bgzf->held ? "" : ": its end block is missing");
}

// Copies the block in, up to `wanted` bytes. Says PROGRESS_AGAIN once they are held.
static enum progress bgzf_gather(struct bgzf *bgzf, size_t wanted, struct failure *failure) {
  if (bgzf->held >= wanted) return PROGRESS_AGAIN;
  size_t got;
  struct failure pending;
  enum progress progress =
      origin_take(bgzf->origin, bgzf->offset + bgzf->held, bgzf->block + bgzf->held,
                  wanted - bgzf->held, &got, &pending);
  bgzf->held += got;
  if (bgzf->held == wanted) return PROGRESS_AGAIN;
  if (progress == PROGRESS_FAILED) *failure = pending;
  return progress == PROGRESS_DONE ? bgzf_judge_end(bgzf, failure) : progress;
}

// Marks the part of the held block's content that is in the range, and moves past the block.
static enum progress bgzf_accept(struct bgzf *bgzf, struct failure *failure) {
  size_t size = bgzf_content_size(bgzf->block + bgzf->held);
  bgzf->range_ended = bgzf->offset == bgzf->end_offset;
  size_t end = bgzf->range_ended ? bgzf->end_within : size;
  if (bgzf->skip > size || end > size) {
    return FAIL_STEP(failure, FAILURE_INPUT,
                     "--virtual-range points past the %zu bytes of the block at compressed byte "
                     "%" PRIu64,
                     size, bgzf->offset);
  }
  bgzf->given = bgzf->skip;
  bgzf->content_size = end;
  bgzf->after_end_block = size == 0 && bgzf->held == END_BLOCK_SIZE;
  bgzf->offset += bgzf->held;
  bgzf->skip = bgzf->held = 0;
  bgzf->started = true;
  return PROGRESS_AGAIN;
}

// Whether these bytes, where a block would start, are for the gzip reader. In the middle of a file,
// a member with an extra field is more likely a block with a damaged header. A virtual offset
// cannot point into plain gzip, so a range that has an end never gets there.
static bool bgzf_goes_on_as_gzip(const struct bgzf *bgzf, const uint8_t *next, size_t size) {
  enum { FLAGS_OFFSET = 3, FLAG_EXTRA = 4 };
  if (size == 0 || signature_fits(BGZF_SIGNATURE, next, size)) return false;
  if (next[0] == 0) return bgzf->after_end_block;
  return size > FLAGS_OFFSET && signature_fits(GZIP_SIGNATURE, next, size) &&
         (bgzf->after_end_block || !(next[FLAGS_OFFSET] & FLAG_EXTRA)) &&
         bgzf->end_offset == UINT64_MAX >> WITHIN_BITS;
}

static enum progress bgzf_look_for_gzip(struct bgzf *bgzf, struct failure *failure) {
  if (!bgzf->started || bgzf->held > 0) return PROGRESS_DONE;
  uint8_t next[LONGEST_SIGNATURE];
  size_t size;
  enum progress progress =
      origin_peek(bgzf->origin, bgzf->offset, next, sizeof next, &size, failure);
  if (progress != PROGRESS_DONE || !bgzf_goes_on_as_gzip(bgzf, next, size)) return progress;
  return decompressor_open(&gzip_codec, bgzf->origin, bgzf->offset, bgzf->reservation, &bgzf->gzip,
                           failure);
}

// Between blocks.
static void bgzf_offer_checkpoint(const struct bgzf *bgzf) {
  struct checkpoint *checkpoint = bgzf->reader.checkpoint;
  if (!reader_owes_checkpoint(&bgzf->reader)) return;
  checkpoint->is_set = true;
  checkpoint->position = bgzf->position - bgzf->skip;
  checkpoint->offset = checkpoint->member_offset = bgzf->offset;
  checkpoint->place = (struct gzip_place){.part = GZIP_HEADER};
}

static enum progress bgzf_next_block(struct bgzf *bgzf, struct failure *failure) {
  bgzf_offer_checkpoint(bgzf);
  if (bgzf->range_ended) return PROGRESS_DONE;
  if (bgzf->offset == bgzf->end_offset && bgzf->end_within == 0) return PROGRESS_DONE;
  if (bgzf->offset > bgzf->end_offset) {
    return FAIL_STEP(failure, FAILURE_INPUT,
                     "--virtual-range: no BGZF block starts at compressed byte %" PRIu64,
                     bgzf->end_offset);
  }
  enum progress progress = bgzf_look_for_gzip(bgzf, failure);
  if (progress != PROGRESS_DONE) return progress;
  if (bgzf->gzip) return PROGRESS_AGAIN;
  progress = bgzf_gather(bgzf, BGZF_HEADER_SIZE, failure);
  if (progress != PROGRESS_AGAIN) return progress;
  struct bgzf_block block = {bgzf->block, bgzf_block_size(bgzf->block), bgzf->offset};
  if (block.size == 0) return fail_at_junk(bgzf, failure);
  progress = bgzf_gather(bgzf, block.size, failure);
  if (progress != PROGRESS_AGAIN) return progress;
  if (!bgzf_inflate(bgzf->inflater, block, bgzf->content, failure)) return PROGRESS_FAILED;
  return bgzf_accept(bgzf, failure);
}

static enum progress bgzf_read(struct reader *reader, uint8_t *to, size_t room, size_t *got,
                               struct failure *failure) {
  struct bgzf *bgzf = (struct bgzf *)reader;
  if (bgzf->gzip) return bgzf->gzip->type->read(bgzf->gzip, to, room, got, failure);
  enum progress progress = PROGRESS_AGAIN;
  if (bgzf->given == bgzf->content_size) progress = bgzf_next_block(bgzf, failure);
  *got = smaller(room, bgzf->content_size - bgzf->given);
  memcpy(to, bgzf->content + bgzf->given, *got);
  bgzf->given += *got;
  bgzf->position += *got;
  return progress;
}

// A block is checked before any of its bytes are given.
static enum progress bgzf_verify(struct reader *reader, uint64_t unused, struct failure *failure) {
  struct reader *gzip = ((struct bgzf *)reader)->gzip;
  return gzip ? gzip->type->verify(gzip, unused, failure) : PROGRESS_DONE;
}

// Where each block of a run starts, and where the run ends, counted from its first block.
struct run {
  size_t count;
  uint32_t packed[RUN_MOST_BLOCKS + 1];
  uint32_t content[RUN_MOST_BLOCKS + 1];
};

// Walks the blocks that fit in `room`. It stops short of anything odd, for `read` to report.
static void bgzf_walk(const struct bgzf *bgzf, size_t room, struct run *run) {
  const struct origin *origin = bgzf->origin;
  uint64_t arrived = smaller(origin_extent(origin).size, origin->size);
  uint8_t
      seam[BGZF_TRAILER_SIZE + BGZF_HEADER_SIZE];  // one read gives a trailer and the next header
  uint8_t *header = seam + BGZF_TRAILER_SIZE;
  struct failure ignored;
  run->count = run->packed[0] = run->content[0] = 0;
  if (bgzf->offset + BGZF_HEADER_SIZE > arrived) return;
  if (!origin_read(origin, bgzf->offset, header, BGZF_HEADER_SIZE, &ignored)) return;

  for (size_t i = 0; i < RUN_MOST_BLOCKS; i++) {
    size_t block_size = bgzf_block_size(header);
    size_t packed = run->packed[i] + block_size;
    uint64_t end = bgzf->offset + packed;
    if (block_size == 0 || end > bgzf->end_offset || end + BGZF_HEADER_SIZE > arrived) return;
    if (!origin_read(origin, end - BGZF_TRAILER_SIZE, seam, sizeof seam, &ignored)) return;
    size_t content_size = bgzf_content_size(header);
    size_t content = run->content[i] + content_size;
    if (content_size > BGZF_MOST || content < bgzf->skip) return;
    if (content - bgzf->skip + (bgzf_needs_copy(origin) ? packed : 0) > room) return;
    run->packed[i + 1] = (uint32_t)packed;
    run->content[i + 1] = (uint32_t)content;
    run->count = i + 1;
  }
}

static bool bgzf_defer(struct reader *reader, uint8_t *to, size_t room, size_t overlap,
                       struct deferred *deferred) {
  struct bgzf *bgzf = (struct bgzf *)reader;
  bool between_blocks = !bgzf->gzip && bgzf->held == 0 && bgzf->given == bgzf->content_size;
  if (!between_blocks || room < RUN_LEAST_SIZE || bgzf->offset < bgzf->walked_in_vain) return false;

  bgzf_offer_checkpoint(bgzf);
  struct run run;
  bgzf_walk(bgzf, room, &run);
  struct deferred found = {.size = excess(run.content[run.count], bgzf->skip),
                           .offset = bgzf->offset,
                           .packed_size = run.packed[run.count],
                           .skip = bgzf->skip};
  struct failure ignored;
  if (found.size < RUN_LEAST_SIZE ||
      (bgzf_needs_copy(bgzf->origin) &&
       !origin_read(bgzf->origin, found.offset, to + found.size, found.packed_size, &ignored))) {
    bgzf->walked_in_vain = found.offset + found.packed_size;
    return false;
  }

  size_t resume = run.content[run.count] - overlap;
  size_t block = run.count;
  while (block > 0 && run.content[block] > resume) block--;
  bgzf->position += found.size - overlap;
  bgzf->offset += run.packed[block];
  bgzf->skip = resume - run.content[block];
  bgzf->started = true;
  bgzf->after_end_block = false;
  origin_release(bgzf->origin, bgzf->offset);
  *deferred = found;
  return true;
}

static bool bgzf_complete(const struct reader *reader, const struct deferred *deferred, uint8_t *to,
                          size_t *got, struct failure *failure) {
  return bgzf_inflate_deferred(((const struct bgzf *)reader)->origin, deferred, to, got, failure);
}

// A block starts at the checkpoint.
static enum progress bgzf_resume(struct reader *reader, const struct checkpoint *checkpoint,
                                 struct failure *failure) {
  (void)failure;
  struct bgzf *bgzf = (struct bgzf *)reader;
  if (bgzf->gzip) bgzf->gzip->type->close(bgzf->gzip);
  bgzf->gzip = NULL;
  bgzf->position = checkpoint->position;
  bgzf->offset = checkpoint->offset;
  bgzf->skip = bgzf->held = bgzf->given = bgzf->content_size = 0;
  bgzf->started = true;
  bgzf->after_end_block = false;
  return PROGRESS_DONE;
}

static void bgzf_close(struct reader *reader) {
  struct bgzf *bgzf = (struct bgzf *)reader;
  if (bgzf->gzip) bgzf->gzip->type->close(bgzf->gzip);
  libdeflate_free_decompressor(bgzf->inflater);
  free(bgzf);
}

enum progress bgzf_open(struct origin *origin, struct reservation *reservation,
                        struct reader **reader, struct failure *failure) {
  static const struct reader_type type = {.read = bgzf_read,
                                          .verify = bgzf_verify,
                                          .close = bgzf_close,
                                          .defer = bgzf_defer,
                                          .complete = bgzf_complete,
                                          .least_chunk = LEAST_CHUNK,
                                          .resume = bgzf_resume,
                                          .is_bgzf = true};
  const struct source_options *options = reservation->options;
  uint64_t begin = options->has_virtual_range ? options->virtual_begin : 0;
  uint64_t end = options->has_virtual_range ? options->virtual_end : UINT64_MAX;
  if (begin > end)
    return FAIL_STEP(failure, FAILURE_USAGE, "--virtual-range ends before it begins");
  if (!reservation_add(reservation, sizeof(struct bgzf) + INFLATER_SIZE)) return PROGRESS_BLOCKED;
  struct bgzf *bgzf = allocate(sizeof *bgzf, failure);
  if (!bgzf) return PROGRESS_FAILED;
  memset(bgzf, 0, offsetof(struct bgzf, block));
  bgzf->reader.type = &type;
  bgzf->origin = origin;
  bgzf->reservation = reservation;
  bgzf->offset = begin >> WITHIN_BITS;
  bgzf->skip = (uint16_t)begin;
  bgzf->end_offset = end >> WITHIN_BITS;
  bgzf->end_within = (uint16_t)end;
  bgzf->inflater = libdeflate_alloc_decompressor();
  *reader = &bgzf->reader;
  return bgzf->inflater ? PROGRESS_DONE : fail_step_for_memory(failure);
}
