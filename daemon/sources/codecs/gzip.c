// gzip members, inflated and checked by `deflate/`.
#include "daemon/sources/codecs/compression.h"
#include "daemon/sources/codecs/decompressor.h"
#include "daemon/sources/codecs/deflate/member.h"
#include "daemon/sources/common.h"

struct gzip {
  struct decompressor decompressor;
  struct member *member;
};

static enum progress gzip_begin(struct decompressor *decompressor, struct failure *failure) {
  struct gzip *gzip = (struct gzip *)decompressor;
  if (!gzip->member) {
    if (!decompressor_reserve(decompressor, sizeof *gzip->member)) return PROGRESS_BLOCKED;
    gzip->member = malloc(sizeof *gzip->member);
    if (!gzip->member) return fail_step_for_memory(failure);
    member_init(gzip->member);
  }
  member_start(gzip->member);
  return PROGRESS_DONE;
}

static void gzip_offer_checkpoint(const struct gzip *gzip) {
  const struct decompressor *decompressor = &gzip->decompressor;
  const struct member *member = gzip->member;
  bool is_at_header = member->header.field == 0;
  if (!is_at_header && !member_is_at_block(member)) return;
  struct checkpoint *checkpoint = decompressor->reader.checkpoint;
  checkpoint->is_set = true;
  checkpoint->position = decompressor->decoded;
  checkpoint->offset = decompressor->input.position;
  checkpoint->member_offset = decompressor->member_offset;
  checkpoint->place =
      (struct gzip_place){is_at_header ? GZIP_HEADER : GZIP_BLOCK, member->inflater.used_bits,
                          member->crc, decompressor->decoded - decompressor->verified};
  inflater_copy_history(&member->inflater, checkpoint->history + INFLATION_HISTORY);
}

static void gzip_resume(struct decompressor *decompressor, const struct checkpoint *checkpoint) {
  struct member *member = ((struct gzip *)decompressor)->member;
  struct gzip_place place = checkpoint->place;
  member_resume(member, place.crc, (uint32_t)place.size);
  inflater_resume(&member->inflater, place.bit, checkpoint->history + INFLATION_HISTORY,
                  smaller(place.size, INFLATION_HISTORY), place.part == GZIP_TRAILER);
}

static enum progress gzip_decode(struct decompressor *decompressor, struct decoded *out,
                                 struct failure *failure) {
  struct window *input = &decompressor->input;
  if (reader_owes_checkpoint(&decompressor->reader))
    gzip_offer_checkpoint((struct gzip *)decompressor);
  struct inflate_io io = {input->data, input->size, out->data + out->size, out->room - out->size};
  enum inflate_status status = member_step(((struct gzip *)decompressor)->member, &io);
  window_drop(input, input->size - io.in_size);
  out->size = out->room - io.room;

  switch (status) {
    case INFLATE_OK:
      return PROGRESS_AGAIN;
    case INFLATE_ENDED:
      return PROGRESS_DONE;
    case INFLATE_NEEDS_INPUT:
      return decompressor_read_more(decompressor, failure);
    default:
      return decompressor_fail_as_corrupt(decompressor, inflate_damage(status), failure);
  }
}

static void gzip_release(struct decompressor *decompressor) {
  struct gzip *gzip = (struct gzip *)decompressor;
  free(gzip->member);
  gzip->member = NULL;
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
    .resume = gzip_resume,
};
