// Digests, by libdeflate's fast CRC and zlib's way to join two.
#include "tests/bench/digest.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <zlib.h>

enum { PIECES = 64 };

struct digest digest_of(const void *data, size_t size) {
  return (struct digest){size, size ? libdeflate_crc32(0, data, size) : 0};
}

struct digest digest_join(struct digest first, struct digest second) {
  return (struct digest){first.size + second.size,
                         (uint32_t)crc32_combine(first.crc, second.crc, (z_off_t)second.size)};
}

struct pieces {
  const uint8_t *data;
  size_t size;
  struct digest digests[PIECES];
};

static void piece_digest(void *context, size_t i) {
  struct pieces *pieces = context;
  size_t begin = pieces->size * i / PIECES, end = pieces->size * (i + 1) / PIECES;
  pieces->digests[i] = digest_of(pieces->data + begin, end - begin);
}

struct digest digest_on_all_cores(const void *data, size_t size) {
  struct pieces pieces = {.data = data, .size = size};
  parallel_for(PIECES, piece_digest, &pieces);
  struct digest whole = {0};
  for (size_t i = 0; i < PIECES; i++) whole = digest_join(whole, pieces.digests[i]);
  return whole;
}

struct answer answer_join(struct answer first, struct answer second) {
  return (struct answer){digest_join(first.bytes, second.bytes),
                         digest_join(first.marks, second.marks)};
}

bool answer_check_sizes(struct answer right, uint64_t bytes, uint64_t marks,
                        struct failure *failure) {
  uint64_t right_marks = right.marks.size / sizeof(uint64_t);
  if (bytes == right.bytes.size && marks == right_marks) return true;
  return fail(failure, FAILURE_INPUT,
              "wrong result: %" PRIu64 " bytes and %" PRIu64 " marks, not %" PRIu64 " and %" PRIu64,
              bytes, marks, right.bytes.size, right_marks);
}

bool answer_check(struct answer right, struct answer given, struct failure *failure) {
  if (!answer_check_sizes(right, given.bytes.size, given.marks.size / sizeof(uint64_t), failure)) {
    return false;
  }
  if (given.bytes.crc == right.bytes.crc && given.marks.crc == right.marks.crc) return true;
  return fail(failure, FAILURE_INPUT, "wrong result: the sizes are right, but the %s differ",
              given.bytes.crc == right.bytes.crc ? "marks" : "bytes");
}
