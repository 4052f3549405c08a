// What kernels/inflate/inflate.cu does, with a loop for each launch. Segments go last to first
// where the GPU has no order, so that none can lean on an earlier one by mistake.
#include <stdlib.h>
#include <string.h>

#include "kernels/inflate/chain.h"
#include "kernels/inflate/crc.h"
#include "kernels/inflate/find.h"
#include "kernels/inflate/resolve.h"
#include "kernels/inflate/segment.h"
#include "tests/unit/inflation/compare.h"

static void *junk(size_t size) {
  void *memory = malloc(size ? size : 1);
  if (!memory) abort();
  return memset(memory, 0xa5, size);
}

static void decode(const struct decoding *decoding) {
  uint8_t claims[1 << CLAIM_BITS];
  for (uint32_t i = 0; i < sizeof claims; i++) claims[i] = precode_claim_of(i);
  struct finder *finder = junk(sizeof *finder);
  struct decoder *decoder = junk(sizeof *decoder);
  for (uint32_t cell = 0; cell < decoding->cell_count; cell++)
    decoding->starts[cell] = cell_find_start(finder, decoding, claims, cell);
  for (uint32_t cell = decoding->cell_count; cell-- > 0;) cell_decode(decoder, decoding, cell);
  free(finder);
  free(decoder);
}

static void resolve(const struct writing *writing, uint32_t link,
                    void (*step)(const struct writing *, struct link, uint32_t)) {
  for (uint32_t thread = 0; thread < RESOLVE_THREADS; thread++)
    step(writing, writing->links[link], thread);
}

static void write_through_symbols(struct writing writing) {
  const uint32_t count = writing.link_count, group = writing.group_links;
  writing.symbols = junk(writing.size * sizeof *writing.symbols);
  for (uint32_t i = count; i-- > 0;) link_copy(&writing, writing.links[i], true);
  for (uint32_t step = 0; step < group; step++) {
    for (uint32_t i = step; i < count; i += group) resolve(&writing, i, link_resolve_tail);
  }
  for (uint32_t i = 0; i < count; i += group) resolve(&writing, i, group_resolve_tail);
  for (uint32_t i = count; i-- > 0;) resolve(&writing, i, link_resolve_rest);
  free(writing.symbols);
}

static void write_bytes(struct writing writing) {
  if (writing.has_references) {
    write_through_symbols(writing);
  } else {
    for (uint32_t i = writing.link_count; i-- > 0;) link_copy(&writing, writing.links[i], false);
  }
  uint32_t table[CRC_TABLE_SIZE];
  for (uint32_t i = 0; i < CRC_TABLE_SIZE; i++) table[i] = crc_table_entry(i);
  for (uint32_t span = 0; span <= writing.size / CRC_SPAN + 1; span++)
    span_sum(&writing, table, span);
}

static bool host_inflate(void *context, struct inflation *inflation, struct failure *failure) {
  (void)context;
  struct decoding decoding = decoding_of(inflation);
  (void)failure;
  uint32_t trailer_count = 0, *words = calloc(decoding_word_count(&decoding), sizeof *words);
  if (!words) abort();
  decoding.words = memcpy(words, inflation->input, inflation->input_size);
  decoding.starts = junk(decoding.cell_count * sizeof *decoding.starts);
  decoding.tokens = junk(decoding_token_room(&decoding) * sizeof *decoding.tokens);
  decoding.segments = junk(decoding.cell_count * sizeof *decoding.segments);
  decoding.trailers = junk(decoding.trailer_room * sizeof *decoding.trailers);
  decoding.trailer_count = &trailer_count;
  decode(&decoding);
  struct chain chain;
  trailer_count = least(trailer_count, decoding.trailer_room);
  if (!chain_open(&chain, &decoding, trailer_count)) abort();
  memcpy(chain.segments, decoding.segments, decoding.cell_count * sizeof *chain.segments);
  memcpy(chain.trailers, decoding.trailers, trailer_count * sizeof *chain.trailers);
  struct writing writing = chain_link(&chain, &decoding, trailer_count, inflation);
  if (writing.size > 0) write_bytes(writing);
  chain_conclude(&chain, &writing, inflation);
  free(decoding.starts);
  free(decoding.segments);
  free(decoding.trailers);
  free(decoding.tokens);
  free(words);
  chain_close(&chain);
  return true;
}

static uint8_t *host_allocate(void *context, size_t size) {
  (void)context;
  return junk(size);
}

static void host_free(void *context, uint8_t *memory, size_t size) {
  (void)context;
  (void)size;
  free(memory);
}

static bool host_copy(void *context, void *to, const void *from, size_t size,
                      struct failure *failure) {
  (void)context;
  (void)failure;
  memcpy(to, from, size);
  return true;
}

const struct offloader DEVICE_ON_HOST = {host_allocate, host_free, host_copy,
                                         .inflate = host_inflate};
