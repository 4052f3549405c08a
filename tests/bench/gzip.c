// Each piece is deflated alone and flushed to a whole byte, so the pieces join into one stream.
#include "tests/bench/gzip.h"

#include <endian.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "tests/bench/digest.h"

enum { LEVEL = 6, MEMORY_LEVEL = 8 };  // gzip's defaults

static const uint8_t HEADER[] = {31, 139, 8, 0, 0, 0, 0, 0, 0, 255};
static const uint8_t LAST_BLOCK[] = {3, 0};

struct packing {
  const struct table_input *table;
  struct {
    uint8_t *data;
    size_t size;
    struct digest content;
  } parts[MOST_DISTINCT_PIECES];
};

static void piece_deflate(void *context, size_t i) {
  struct packing *packing = context;
  const struct piece *piece = &packing->table->distinct[i];
  size_t room = 2 * compressBound(piece->size);
  packing->parts[i].data = must_have(malloc(room));
  z_stream zlib = {.next_in = (uint8_t *)piece->text,
                   .avail_in = piece->size,
                   .next_out = packing->parts[i].data,
                   .avail_out = room};
  if (deflateInit2(&zlib, LEVEL, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY)) abort();
  if (deflate(&zlib, Z_SYNC_FLUSH) != Z_OK) abort();
  packing->parts[i].size = zlib.total_out;
  packing->parts[i].content = digest_of(piece->text, piece->size);
  deflateEnd(&zlib);
}

static void member_write(const struct packing *packing, uint8_t *out) {
  struct digest content = {0};
  out = mempcpy(out, HEADER, sizeof HEADER);
  for (size_t i = 0; i < packing->table->piece_count; i++) {
    out = mempcpy(out, packing->parts[i].data, packing->parts[i].size);
    content = digest_join(content, packing->parts[i].content);
  }
  uint32_t trailer[] = {htole32(content.crc), htole32(content.size)};
  memcpy(mempcpy(out, LAST_BLOCK, sizeof LAST_BLOCK), trailer, sizeof trailer);
}

bool gzip_pack(const struct table_input *table, const char *directory, struct input *packed,
               struct failure *failure) {
  struct packing packing = {.table = table};
  parallel_for(table->piece_count, piece_deflate, &packing);
  size_t size = sizeof HEADER + sizeof LAST_BLOCK + 2 * sizeof(uint32_t);
  for (size_t i = 0; i < table->piece_count; i++) size += packing.parts[i].size;
  bool ok = input_open_file(packed, size, directory, failure);
  if (ok) {
    member_write(&packing, packed->data);
    fsync(packed->fd);
  }
  for (size_t i = 0; i < table->piece_count; i++) free(packing.parts[i].data);
  return ok;
}

size_t gzip_inflate_with_zlib(const struct input *packed) {
  enum { GZIP_WRAPPER = 16 };
  uint8_t content[64 << 10];
  z_stream zlib = {.next_in = packed->data, .avail_in = packed->size};
  int result = inflateInit2(&zlib, MAX_WBITS + GZIP_WRAPPER);
  while (result == Z_OK) {
    zlib.next_out = content;
    zlib.avail_out = sizeof content;
    result = inflate(&zlib, Z_NO_FLUSH);
  }
  size_t size = result == Z_STREAM_END ? zlib.total_out : 0;
  inflateEnd(&zlib);
  return size;
}
