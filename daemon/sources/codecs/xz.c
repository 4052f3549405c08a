// xz streams: a header, blocks, an index of the blocks, and a footer.
//
// liblzma is given one part at a time. Its decoder for whole streams would hide where a block's
// checksum has held, and old versions of it cannot wait for the memory of a dictionary.
#include <lzma.h>

#include "daemon/sources/codecs/compression.h"
#include "daemon/sources/codecs/decompressor.h"
#include "daemon/sources/common.h"

enum xz_part { XZ_BLOCK_HEADER, XZ_BLOCK, XZ_INDEX, XZ_FOOTER };

struct xz {
  struct decompressor decompressor;
  enum xz_part next;
  lzma_stream_flags flags;
  lzma_index_hash *index;  // of the blocks so far
  lzma_block block;
  lzma_stream decoder;
};

// `cause` describes plain damage in the part that was being read.
static enum progress xz_fail(const struct xz *xz, lzma_ret result, const char *cause,
                             struct failure *failure) {
  if (result == LZMA_MEM_ERROR) return fail_step_for_memory(failure);
  if (result == LZMA_OPTIONS_ERROR) cause = "it uses an unknown filter or option";
  return decompressor_fail_as_corrupt(&xz->decompressor, cause, failure);
}

static enum progress xz_begin(struct decompressor *decompressor, struct failure *failure) {
  struct xz *xz = (struct xz *)decompressor;
  enum progress progress = decompressor_need(decompressor, LZMA_STREAM_HEADER_SIZE, failure);
  if (progress != PROGRESS_DONE) return progress;
  lzma_ret result = lzma_stream_header_decode(&xz->flags, decompressor->input.data);
  if (result == LZMA_OK && !lzma_check_is_supported(xz->flags.check)) result = LZMA_OPTIONS_ERROR;
  if (result != LZMA_OK) return xz_fail(xz, result, "its header is damaged", failure);
  window_drop(&decompressor->input, LZMA_STREAM_HEADER_SIZE);
  xz->next = XZ_BLOCK_HEADER;
  xz->index = lzma_index_hash_init(xz->index, NULL);
  return xz->index ? PROGRESS_DONE : fail_step_for_memory(failure);
}

// Returns the dictionary's size. It need be no larger than a block that states its own.
static uint32_t block_fit_dictionary(const lzma_block *block) {
  const lzma_filter *filter = block->filters;
  while (filter->id != LZMA_FILTER_LZMA2 && filter->id != LZMA_VLI_UNKNOWN) filter++;
  if (filter->id != LZMA_FILTER_LZMA2) return 0;
  lzma_options_lzma *options = filter->options;
  options->dict_size = (uint32_t)smaller(options->dict_size, block->uncompressed_size);
  return options->dict_size;
}

static enum progress xz_start_decoder(struct xz *xz, struct failure *failure) {
  struct decompressor *decompressor = &xz->decompressor;
  if (block_fit_dictionary(&xz->block) > decompressor_max_window(decompressor)) {
    return decompressor_fail_for_window(decompressor, failure);
  }
  uint64_t size = lzma_raw_decoder_memusage(xz->block.filters);
  if (size == UINT64_MAX) return xz_fail(xz, LZMA_OPTIONS_ERROR, "", failure);
  if (size != decompressor->state_size) {
    lzma_end(&xz->decoder);
    // Two jobs that both need more must not wait for each other.
    if (size > decompressor->state_size) decompressor_reserve(decompressor, 0);
    if (!decompressor_reserve(decompressor, size)) return PROGRESS_BLOCKED;
  }
  lzma_ret result = lzma_block_decoder(&xz->decoder, &xz->block);
  if (result != LZMA_OK) return xz_fail(xz, result, "a block's header is damaged", failure);
  window_drop(&decompressor->input, xz->block.header_size);
  xz->next = XZ_BLOCK;
  return PROGRESS_AGAIN;
}

static enum progress xz_read_block_header(struct xz *xz, struct failure *failure) {
  const struct window *input = &xz->decompressor.input;
  enum progress progress = decompressor_need(&xz->decompressor, 1, failure);
  if (progress != PROGRESS_DONE) return progress;
  if (input->data[0] == 0) {
    xz->next = XZ_INDEX;
    return PROGRESS_AGAIN;
  }
  uint32_t size = lzma_block_header_size_decode(input->data[0]);
  progress = decompressor_need(&xz->decompressor, size, failure);
  if (progress != PROGRESS_DONE) return progress;

  lzma_filter filters[LZMA_FILTERS_MAX + 1];
  xz->block = (lzma_block){.header_size = size, .check = xz->flags.check, .filters = filters};
  lzma_ret result = lzma_block_header_decode(&xz->block, NULL, input->data);
  progress = result == LZMA_OK ? xz_start_decoder(xz, failure)
                               : xz_fail(xz, result, "a block's header is damaged", failure);
  for (size_t i = 0; result == LZMA_OK && filters[i].id != LZMA_VLI_UNKNOWN; i++) {
    free(filters[i].options);
  }
  xz->block.filters = NULL;
  return progress;
}

static enum progress xz_read_block(struct xz *xz, struct decoded *out, struct failure *failure) {
  struct window *input = &xz->decompressor.input;
  lzma_stream *decoder = &xz->decoder;
  decoder->next_in = input->data;
  decoder->avail_in = input->size;
  decoder->next_out = out->data + out->size;
  decoder->avail_out = out->room - out->size;
  lzma_ret result = lzma_code(decoder, LZMA_RUN);
  window_drop(input, input->size - decoder->avail_in);
  out->size = out->room - decoder->avail_out;
  if (result == LZMA_OK) return PROGRESS_AGAIN;
  if (result == LZMA_BUF_ERROR) return decompressor_read_more(&xz->decompressor, failure);

  if (result == LZMA_STREAM_END) {
    result = lzma_index_hash_append(xz->index, lzma_block_unpadded_size(&xz->block),
                                    xz->block.uncompressed_size);
  }
  if (result != LZMA_OK) {
    return xz_fail(xz, result, "a block does not decode, or its checksum is wrong", failure);
  }
  out->is_verified = true;
  xz->next = XZ_BLOCK_HEADER;
  return PROGRESS_AGAIN;
}

static enum progress xz_read_index(struct xz *xz, struct failure *failure) {
  struct window *input = &xz->decompressor.input;
  enum progress progress = decompressor_need(&xz->decompressor, 1, failure);
  if (progress != PROGRESS_DONE) return progress;
  size_t used = 0;
  lzma_ret result = lzma_index_hash_decode(xz->index, input->data, &used, input->size);
  window_drop(input, used);
  if (result == LZMA_STREAM_END) xz->next = XZ_FOOTER;
  if (result == LZMA_STREAM_END || result == LZMA_OK) return PROGRESS_AGAIN;
  return xz_fail(xz, result, "its index does not match its blocks", failure);
}

static enum progress xz_read_footer(struct xz *xz, struct failure *failure) {
  enum progress progress = decompressor_need(&xz->decompressor, LZMA_STREAM_HEADER_SIZE, failure);
  if (progress != PROGRESS_DONE) return progress;
  lzma_stream_flags footer;
  if (lzma_stream_footer_decode(&footer, xz->decompressor.input.data) != LZMA_OK ||
      lzma_stream_flags_compare(&xz->flags, &footer) != LZMA_OK ||
      footer.backward_size != lzma_index_hash_size(xz->index)) {
    return xz_fail(xz, LZMA_DATA_ERROR, "its footer is damaged", failure);
  }
  window_drop(&xz->decompressor.input, LZMA_STREAM_HEADER_SIZE);
  return PROGRESS_DONE;
}

static enum progress xz_decode(struct decompressor *decompressor, struct decoded *out,
                               struct failure *failure) {
  struct xz *xz = (struct xz *)decompressor;
  switch (xz->next) {
    case XZ_BLOCK_HEADER:
      return xz_read_block_header(xz, failure);
    case XZ_BLOCK:
      return xz_read_block(xz, out, failure);
    case XZ_INDEX:
      return xz_read_index(xz, failure);
    default:
      return xz_read_footer(xz, failure);
  }
}

static void xz_release(struct decompressor *decompressor) {
  struct xz *xz = (struct xz *)decompressor;
  lzma_end(&xz->decoder);
  lzma_index_hash_end(xz->index, NULL);
  xz->index = NULL;
}

const struct codec xz_codec = {
    .name = "xz",
    .member = "stream",
    .magics = {XZ_SIGNATURE},
    .padding = PADDING_IN_FOURS,
    .struct_size = sizeof(struct xz),
    .begin = xz_begin,
    .decode = xz_decode,
    .release = xz_release,
};
