// The more frequent a word, the shorter it is. A few of the rare ones end outside ASCII.
#include "tests/bench/words.h"

#include <math.h>
#include <string.h>

#include "tests/bench/measure.h"

enum { WORD_COUNT = 50000, MOST_LETTERS = 12, FIRST_FOREIGN = 200, FOREIGN_STEP = 150 };

// The first few words are much of all text, so the seed sets its mean length.
enum { SEED = 5 };

static struct word {
  char text[MOST_LETTERS + 4];
  uint32_t size;
} words[WORD_COUNT];

static double weights_up_to[WORD_COUNT];

static void word_make(struct word *word, uint32_t rank, struct random *random) {
  static const char LETTERS[] = "eeeetttaaaooiinnsshhrrdlcumwfgypbvk";
  static const char *const FOREIGN[] = {"é", "ü", "ñ", "ß", "’", "中", "😀"};
  uint32_t bits = rank ? 32 - __builtin_clz(rank) : 0;
  word->size = size_min(MOST_LETTERS, 1 + bits / 2 + random_below(random, 3));
  random_fill(random, (uint8_t *)word->text, word->size, LETTERS, sizeof LETTERS - 1);
  if (rank < FIRST_FOREIGN || (rank - FIRST_FOREIGN) % FOREIGN_STEP != 0) return;
  const char *letter = FOREIGN[random_below(random, sizeof FOREIGN / sizeof *FOREIGN)];
  word->size = (char *)mempcpy(word->text + word->size, letter, strlen(letter)) - word->text;
}

void words_prepare(void) {
  struct random random = {SEED};
  double sum = 0;
  for (uint32_t rank = 0; rank < WORD_COUNT; rank++) {
    word_make(&words[rank], rank, &random);
    sum += pow(rank + 2.7, -1.25);
    weights_up_to[rank] = sum;
  }
}

// A binary search with no branch to mispredict.
static const struct word *word_draw(struct random *random) {
  double drawn = random_share(random) * weights_up_to[WORD_COUNT - 1];
  size_t first = 0;
  for (size_t count = WORD_COUNT; count > 1; count -= count / 2) {
    first += (weights_up_to[first + count / 2 - 1] <= drawn) * (count / 2);
  }
  return &words[first];
}

char *words_write(char *at, struct random *random, uint64_t fewest, uint64_t most) {
  for (uint64_t left = random_between(random, fewest, most); left > 0; left--) {
    const struct word *word = word_draw(random);
    memcpy(at, word->text, sizeof word->text);
    at += word->size;
    if (left > 1) *at++ = ' ';
  }
  return at;
}

char *prose_write(char *at, struct random *random, uint64_t sentences) {
  static const char *const ENDS[] = {". ", ". ", ". ", ", ", ", ", ".\n", " \"so\". "};
  for (; sentences > 0; sentences--) {
    at = words_write(at, random, 4, 24);
    at = stpcpy(at, ENDS[random_between(random, 0, sizeof ENDS / sizeof *ENDS - 1)]);
  }
  return at - 1;  // without the last space or line end
}
