// gzip as zlib writes it, in each of its ways, and damage to it.
#pragma once

#include "tests/unit/deflate/writer.h"

struct gzip_recipe {
  int level, strategy, memory_level;
  int flush;
  size_t flush_every;
};

enum { RECIPE_USUAL = 2, RECIPE_COUNT = 10 };
extern const struct gzip_recipe RECIPES[RECIPE_COUNT];

// Words, noise, and repeats of every short period.
void writer_fill_content(struct writer *writer, size_t size);

// Replaces the stream by one member with `size` bytes of the content. Says how long that is.
size_t writer_pack(struct writer *writer, struct gzip_recipe recipe, size_t size);

// Changes a few of the stream's first `size` bytes, and says where.
size_t writer_damage(struct writer *writer, size_t size);
