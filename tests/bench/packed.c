#include "tests/bench/packed.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

enum { LEVEL = 6, MEMORY_LEVEL = 8, BLOCK_ROOM = 65536, TRAILER_SIZE = 8 };

static const uint8_t HEADER[] = {31, 139, 8, 0, 0, 0, 0, 0, 0, 255};
static const uint8_t LAST_BLOCK[] = {3, 0};
static const uint8_t BGZF_HEADER[BGZF_SIZE_OFFSET] = {31, 139, 8, 4, 0,   0,   0, 0,
                                                      0,  255, 6, 0, 'B', 'C', 2, 0};

static uint8_t *put_deflated(uint8_t *out, const char *text, size_t size, int flush) {
  z_stream zlib = {.next_in = (const uint8_t *)text, .avail_in = size, .next_out = out};
  zlib.avail_out = 2 * compressBound(size);
  if (deflateInit2(&zlib, LEVEL, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY)) abort();
  if (deflate(&zlib, flush) < 0) abort();
  deflateEnd(&zlib);
  return zlib.next_out;
}

static uint8_t *put_trailer(uint8_t *out, struct digest content) {
  uint32_t trailer[] = {htole32(content.crc), htole32(content.size)};
  return mempcpy(out, trailer, sizeof trailer);
}

// With no text it is the block that ends a file.
static uint8_t *put_bgzf_block(uint8_t *out, const char *text, size_t size) {
  uint8_t *stated = mempcpy(out, BGZF_HEADER, sizeof BGZF_HEADER);
  uint8_t *end = put_deflated(stated + sizeof(uint16_t), text, size, Z_FINISH);
  end = put_trailer(end, digest_of(text, size));
  uint16_t last = htole16(end - out - 1);
  memcpy(stated, &last, sizeof last);
  return end;
}

// A flush ends it on a whole byte, so that pieces join into one stream.
static void piece_pack(void *context, size_t i) {
  struct packer *packer = context;
  const struct piece *piece = &packer->table->distinct[i];
  struct packed_piece *packed = &packer->pieces[i];
  if (packed->data) return;
  uint8_t *out = packed->data = must_have(malloc(2 * compressBound(piece->size) + BLOCK_ROOM));
  if (packer->packing == AS_ONE_MEMBER)
    out = put_deflated(out, piece->text, piece->size, Z_SYNC_FLUSH);
  for (size_t at = 0; packer->packing == AS_BGZF && at < piece->size; at += BGZF_CONTENT_SIZE)
    out = put_bgzf_block(out, piece->text + at, size_min(BGZF_CONTENT_SIZE, piece->size - at));
  packed->size = out - packed->data;
  packed->content = digest_of(piece->text, piece->size);
}

void packer_close(struct packer *packer) {
  for (size_t i = 0; i < MOST_DISTINCT_PIECES; i++) free(packer->pieces[i].data);
  *packer = (struct packer){0};
}

void packer_make(struct packer *packer, const struct table_input *table, enum packing packing) {
  if (packer->packing != packing || packer->piece_size != table->piece_size) packer_close(packer);
  packer->table = table;
  packer->packing = packing;
  packer->piece_size = table->piece_size;
  parallel_for(size_min(table->piece_count, MOST_DISTINCT_PIECES), piece_pack, packer);
}

static const struct packed_piece *packer_piece(const struct packer *packer, size_t i) {
  return &packer->pieces[i % MOST_DISTINCT_PIECES];
}

static struct digest packer_digest(const struct packer *packer, size_t begin, size_t end) {
  struct digest content = {0};
  for (size_t i = begin; i < end; i++)
    content = digest_join(content, packer_piece(packer, i)->content);
  return content;
}

struct digest packer_content(const struct packer *packer) {
  return packer_digest(packer, 0, packer->table->piece_count);
}

bool packer_write(const struct packer *packer, size_t begin, size_t end, const char *directory,
                  struct input *file, struct failure *failure) {
  bool is_bgzf = packer->packing == AS_BGZF;
  uint8_t ending[128],
      *ending_end = is_bgzf ? put_bgzf_block(ending, "", 0)
                            : put_trailer(mempcpy(ending, LAST_BLOCK, sizeof LAST_BLOCK),
                                          packer_digest(packer, begin, end));
  size_t header_size = is_bgzf ? 0 : sizeof HEADER, size = header_size + (ending_end - ending);
  for (size_t i = begin; i < end; i++) size += packer_piece(packer, i)->size;
  if (!input_open_file(file, size, directory, failure)) return false;
  uint8_t *out = mempcpy(file->data, HEADER, header_size);
  for (size_t i = begin; i < end; i++)
    out = mempcpy(out, packer_piece(packer, i)->data, packer_piece(packer, i)->size);
  memcpy(out, ending, ending_end - ending);
  fsync(file->fd);
  return true;
}
