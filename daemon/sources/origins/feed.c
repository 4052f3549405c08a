// A feed as a source. The client can rewrite the circle at any time, so bytes are copied out
// before anything relies on them.
#include <string.h>

#include "daemon/sources/common.h"
#include "daemon/sources/origins/origin.h"

struct fed_origin {
  struct origin origin;
  struct feed *feed;
};

static struct feed *feed_of(const struct origin *origin) {
  return ((const struct fed_origin *)origin)->feed;
}

static bool feed_read(const struct origin *origin, uint64_t offset, uint8_t *to, size_t size,
                      struct failure *failure) {
  (void)failure;
  const struct feed *feed = feed_of(origin);
  for (size_t done = 0; done < size;) {
    size_t at = (offset + done) % feed->size;
    size_t part = smaller(size - done, feed->size - at);
    memcpy(to + done, feed->memory + at, part);
    done += part;
  }
  return true;
}

static struct extent feed_extent(const struct origin *origin) {
  struct feed *feed = feed_of(origin);
  bool ended = atomic_load(&feed->ended);  // first, so that a count that follows it is final
  return (struct extent){.size = atomic_load(&feed->written), .ended = ended};
}

static void feed_release(struct origin *origin, uint64_t offset) {
  atomic_store(&feed_of(origin)->taken, offset);
}

struct source *source_open_feed(struct feed *feed, uint64_t size_or_unknown,
                                const struct source_options *options, struct failure *failure) {
  static const struct origin_type type = {
      .read = feed_read, .extent = feed_extent, .release = feed_release};
  struct fed_origin *fed = origin_create(sizeof *fed, &type, size_or_unknown, failure);
  if (!fed) return NULL;
  fed->feed = feed;
  return source_create(&fed->origin, options, failure);
}
