// Packs a set of bytes into eight buckets.
#include "kernels/cpu/sieve.h"

#include <stddef.h>

enum { BUCKETS = 8, ALL_PICKS = PICK_SELF | PICK_NEXT | PICK_PREVIOUS };

// Every byte that is made of one of these low nibbles and one of these high ones.
struct bucket {
  uint16_t lows, highs;
  uint8_t picks;
};

static struct bucket bucket_join(struct bucket a, struct bucket b) {
  return (struct bucket){a.lows | b.lows, a.highs | b.highs, a.picks | b.picks};
}

static int bucket_cost(struct bucket bucket) {
  return __builtin_popcount(bucket.lows) * __builtin_popcount(bucket.highs) *
         __builtin_popcount(bucket.picks);
}

// Puts `added` where that picks the fewest bytes that nobody asked for.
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

void sieve_build(struct sieve *sieve, const uint8_t picks[256]) {
  struct bucket buckets[BUCKETS] = {0};
  for (int high = 0; high < 16; high++) {
    uint16_t lows[ALL_PICKS + 1] = {0};
    for (int low = 0; low < 16; low++) lows[picks[high * 16 + low]] |= 1U << low;
    for (int kind = 1; kind <= ALL_PICKS; kind++) {
      if (lows[kind])
        buckets_add(buckets, (struct bucket){lows[kind], 1U << high, kind | PICK_SELF});
    }
  }

  *sieve = (struct sieve){0};
  for (int b = 0; b < BUCKETS; b++) {
    for (int nibble = 0; nibble < 16; nibble++) {
      sieve->low[nibble] |= (buckets[b].lows >> nibble & 1) << b;
      sieve->high[nibble] |= (buckets[b].highs >> nibble & 1) << b;
    }
    if (buckets[b].picks) sieve->used |= 1U << b;
    if (buckets[b].picks & PICK_NEXT) sieve->next |= 1U << b;
    if (buckets[b].picks & PICK_PREVIOUS) sieve->previous |= 1U << b;
  }
  for (int byte = 0; byte < 256; byte++) {
    sieve->buckets[byte] = sieve->low[byte % 16] & sieve->high[byte / 16];
  }
}
