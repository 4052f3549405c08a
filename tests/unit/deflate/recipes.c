#include "tests/unit/deflate/recipes.h"

#include <string.h>
#include <zlib.h>

#include "daemon/base/basics.h"

const struct gzip_recipe RECIPES[RECIPE_COUNT] = {
    {0, Z_DEFAULT_STRATEGY, 8, 0, 0},
    {1, Z_DEFAULT_STRATEGY, 1, 0, 0},
    {6, Z_DEFAULT_STRATEGY, 9, 0, 0},
    {6, Z_FIXED, 8, 0, 0},
    {6, Z_HUFFMAN_ONLY, 8, 0, 0},
    {6, Z_RLE, 8, 0, 0},
    {6, Z_DEFAULT_STRATEGY, 8, Z_SYNC_FLUSH, 777},
    {6, Z_DEFAULT_STRATEGY, 8, Z_FULL_FLUSH, 5000},
    {6, Z_DEFAULT_STRATEGY, 8, Z_PARTIAL_FLUSH, 31},
    {6, Z_DEFAULT_STRATEGY, 8, Z_BLOCK, 100},
};

static size_t below(struct writer *writer, size_t bound) {
  return random_below(&writer->random, bound);
}

void writer_fill_content(struct writer *writer, size_t size) {
  for (size_t at = 0, run; at < size; at += run) {
    run = smaller(1 + below(writer, 3000), size - at);
    size_t kind = below(writer, 4), period = 1 + below(writer, 40);
    random_fill(&writer->random, writer->content + at, run, kind ? "eeettaoin  \n" : NULL, 12);
    for (size_t i = period; kind == 1 && i < run; i++) {
      writer->content[at + i] = writer->content[at + i - period];
    }
  }
}

size_t writer_pack(struct writer *writer, struct gzip_recipe recipe, size_t size) {
  z_stream zlib = {
      .next_in = writer->content, .next_out = writer->packed, .avail_out = WRITER_ROOM};
  if (deflateInit2(&zlib, recipe.level, Z_DEFLATED, 31, recipe.memory_level, recipe.strategy)) {
    abort();
  }
  while (recipe.flush && size - zlib.total_in > recipe.flush_every) {
    zlib.avail_in = (uInt)recipe.flush_every;
    if (deflate(&zlib, recipe.flush) != Z_OK) abort();
  }
  zlib.avail_in = (uInt)(size - zlib.total_in);
  if (deflate(&zlib, Z_FINISH) != Z_STREAM_END) abort();
  deflateEnd(&zlib);
  return zlib.total_out;
}

size_t writer_damage(struct writer *writer, size_t size) {
  size_t at = below(writer, below(writer, 2) ? size : smaller(size, 100));
  size_t run = smaller(1 + below(writer, 12), size - at);
  size_t kind = below(writer, 8);
  if (kind == 0) memset(writer->packed + at, below(writer, 2) ? 0 : 255, run);
  if (kind == 1) random_fill(&writer->random, writer->packed + at, run, NULL, 0);
  if (kind > 1) writer->packed[at] ^= 1 << below(writer, 8);
  return at;
}
