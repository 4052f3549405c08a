// Packs a set of bytes into eight buckets.
#include "kernels/cpu/nibble_set.h"

#include <stddef.h>

enum { BUCKETS = 8, ALL_MATCHES = MATCH_SELF | MATCH_NEXT | MATCH_PREVIOUS };

// Every byte that is made of one of these low nibbles and one of these high ones.
struct bucket {
  uint16_t lows, highs;
  uint8_t matches;
};

static struct bucket bucket_join(struct bucket a, struct bucket b) {
  return (struct bucket){a.lows | b.lows, a.highs | b.highs, a.matches | b.matches};
}

static int bucket_cost(struct bucket bucket) {
  return __builtin_popcount(bucket.lows) * __builtin_popcount(bucket.highs) *
         __builtin_popcount(bucket.matches);
}

// Puts `added` where that gives the fewest false positives.
static void buckets_add(struct bucket *buckets, struct bucket added) {
  struct bucket *best = NULL;
  int least = INT32_MAX;
  for (struct bucket *bucket = buckets; bucket < buckets + BUCKETS; bucket++) {
    int growth = bucket_cost(bucket_join(*bucket, added)) - bucket_cost(*bucket);
    if (growth < least) {
      least = growth;
      best = bucket;
    }
  }
  if (best) *best = bucket_join(*best, added);
}

void nibble_set_build(struct nibble_set *nibble_set, const uint8_t matches[256]) {
  struct bucket buckets[BUCKETS] = {0};
  for (int high = 0; high < 16; high++) {
    uint16_t lows[ALL_MATCHES + 1] = {0};
    for (int low = 0; low < 16; low++) lows[matches[high * 16 + low]] |= 1U << low;
    for (int kind = 1; kind <= ALL_MATCHES; kind++) {
      if (lows[kind])
        buckets_add(buckets, (struct bucket){lows[kind], 1U << high, kind | MATCH_SELF});
    }
  }

  *nibble_set = (struct nibble_set){0};
  for (int b = 0; b < BUCKETS; b++) {
    for (int nibble = 0; nibble < 16; nibble++) {
      nibble_set->low[nibble] |= (buckets[b].lows >> nibble & 1) << b;
      nibble_set->high[nibble] |= (buckets[b].highs >> nibble & 1) << b;
    }
    if (buckets[b].matches) nibble_set->used |= 1U << b;
    if (buckets[b].matches & MATCH_NEXT) nibble_set->next |= 1U << b;
    if (buckets[b].matches & MATCH_PREVIOUS) nibble_set->previous |= 1U << b;
  }
  for (int byte = 0; byte < 256; byte++) {
    nibble_set->buckets[byte] = nibble_set->low[byte % 16] & nibble_set->high[byte / 16];
  }
}
