// A table of JSON Lines as gzip, at gzip's usual level. Each distinct piece is packed once and
// alone, on all cores, and files are put together from those.
#pragma once

#include "tests/bench/digest.h"
#include "tests/bench/input.h"
#include "tests/bench/table_input.h"

// The last two are for folder.h alone.
enum packing { AS_ONE_MEMBER, AS_BGZF, AS_ZSTD, AS_PLAIN };

// It starts as zeros.
struct packer {
  const struct table_input *table;
  enum packing packing;
  size_t piece_size;
  struct packed_piece {
    uint8_t *data;
    size_t size;
    struct digest content;
  } pieces[MOST_DISTINCT_PIECES];
};

// Pieces that it already has are used again, so all calls must have the same content.
void packer_make(struct packer *packer, const struct table_input *table, enum packing packing);
void packer_close(struct packer *packer);

// Opens `file` as input_open_file does, with the table's pieces from `begin` to `end`.
bool packer_write(const struct packer *packer, size_t begin, size_t end, const char *directory,
                  struct input *file, struct failure *failure);

struct digest packer_content(const struct packer *packer);

// unpack.c. Each inflates a file and drops the result, and returns how many bytes came out with
// the right checksum. BGZF is read as fast as libdeflate goes on all cores.
size_t bgzf_inflate_all(const struct input *packed);
size_t gzip_inflate_with_zlib(const struct input *packed);

enum { BGZF_SIZE_OFFSET = 16, BGZF_CONTENT_SIZE = 65280 };
