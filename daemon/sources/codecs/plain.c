// The reader that gives an origin's bytes as they are.
#include "daemon/sources/codecs/reader.h"

static enum progress plain_read(struct reader *reader, uint8_t *to, size_t room, size_t *got,
                                struct failure *failure) {
  struct plain_reader *plain = (struct plain_reader *)reader;
  enum progress progress = origin_take(plain->origin, plain->offset, to, room, got, failure);
  plain->offset += *got;
  return progress;
}

struct plain_reader plain_reader_of(struct origin *origin, uint64_t offset) {
  static const struct reader_type type = {.read = plain_read};
  return (struct plain_reader){.reader = {&type}, .origin = origin, .offset = offset};
}
