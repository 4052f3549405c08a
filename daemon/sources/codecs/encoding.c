// The reader that turns another reader's text into UTF-8, through iconv.
#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <string.h>

#include "daemon/sources/common.h"
#include "daemon/sources/window.h"

enum {
  LONGEST_NAME = 64,
  ICONV_FOOTPRINT = 40 * 1024,  // the C library's buffer between its two steps
};

struct encoding {
  struct reader reader;
  struct window input;
  iconv_t converter;
  const char *name;
  size_t unfinished;  // the window holds this many bytes of a character, and no more
};

static enum progress encoding_read(struct reader *reader, uint8_t *to, size_t room, size_t *got,
                                   struct failure *failure) {
  struct encoding *encoding = (struct encoding *)reader;
  struct window *input = &encoding->input;
  *got = 0;
  enum progress progress = window_need(input, encoding->unfinished + 1, failure);
  if (progress != PROGRESS_DONE) return progress;

  // With no input, iconv gives up a letter that it held back in case an accent followed.
  bool at_end = input->size == 0;
  char *in = (char *)input->data;
  char *out = (char *)to;
  size_t in_left = input->size;
  size_t result = iconv(encoding->converter, at_end ? NULL : &in, &in_left, &out, &room);
  int error = result == (size_t)-1 ? errno : 0;
  *got = (size_t)(out - (char *)to);
  window_drop(input, input->size - in_left);

  encoding->unfinished = error == EINVAL ? in_left : 0;
  if (error == EILSEQ) {
    return FAIL_STEP(failure, FAILURE_INPUT,
                     "the input is not valid %s at byte %" PRIu64 ": check --encoding",
                     encoding->name, input->position);
  }
  if (error == EINVAL && input->ended) {
    return FAIL_STEP(failure, FAILURE_INPUT,
                     "the input is cut off inside the %s character at byte %" PRIu64,
                     encoding->name, input->position);
  }
  return at_end ? PROGRESS_DONE : PROGRESS_AGAIN;
}

static size_t encoding_footprint(const struct reader *reader) {
  const struct encoding *encoding = (const struct encoding *)reader;
  return sizeof *encoding + ICONV_FOOTPRINT + encoding->input.capacity;
}

static void encoding_close(struct reader *reader) {
  struct encoding *encoding = (struct encoding *)reader;
  iconv_close(encoding->converter);
  window_free(&encoding->input);
  free(encoding);
}

// Keeps out suffixes such as //IGNORE, the empty name (the daemon's locale), and whatever is not
// fit to stand in a message.
static bool name_is_plain(const char *name) {
  if (!isalnum((unsigned char)name[0]) || strlen(name) > LONGEST_NAME) return false;
  for (; *name; name++) {
    if (!isalnum((unsigned char)*name) && !strchr("-_.:", *name)) return false;
  }
  return true;
}

struct reader *encoding_open(struct reader *encoded, const char *name, struct failure *failure) {
  static const struct reader_type type = {
      .read = encoding_read, .footprint = encoding_footprint, .close = encoding_close};
  if (!name_is_plain(name)) {
    fail(failure, FAILURE_USAGE, "--encoding takes a plain name, such as UTF-16 or CP1252");
    return NULL;
  }
  struct encoding *encoding = allocate(sizeof *encoding, failure);
  if (!encoding) return NULL;
  *encoding = (struct encoding){.reader = {&type},
                                .input = {.reader = encoded},
                                .converter = iconv_open("UTF-8", name),
                                .name = name};
  if ((intptr_t)encoding->converter != -1) return &encoding->reader;
  if (errno == EINVAL) {
    fail(failure, FAILURE_USAGE, "unknown --encoding %s: `iconv -l` lists the names", name);
  } else {
    fail_for_memory(failure);
  }
  free(encoding);
  return NULL;
}
