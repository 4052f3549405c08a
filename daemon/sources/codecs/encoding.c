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
  ICONV_STATE_SIZE = 40 * 1024,  // the C library's buffer between its two steps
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

// It covers all that was converted, which can be a step more than was used.
static enum progress encoding_verify(struct reader *reader, uint64_t unused,
                                     struct failure *failure) {
  (void)unused;
  struct window *input = &((struct encoding *)reader)->input;
  return window_verify(input, input->position, failure);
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

enum progress encoding_open(struct reader *encoded, const char *name,
                            struct reservation *reservation, struct reader **reader,
                            struct failure *failure) {
  static const struct reader_type type = {
      .read = encoding_read, .verify = encoding_verify, .close = encoding_close};
  if (!name_is_plain(name)) {
    return FAIL_STEP(failure, FAILURE_USAGE,
                     "--encoding takes a plain name, such as UTF-16 or CP1252");
  }
  if (!reservation_add(reservation, sizeof(struct encoding) + ICONV_STATE_SIZE)) {
    return PROGRESS_STARVED;
  }
  struct encoding *encoding = allocate(sizeof *encoding, failure);
  if (!encoding) return PROGRESS_FAILED;
  *encoding = (struct encoding){.reader = {&type},
                                .input = {.reader = encoded, .reservation = reservation},
                                .converter = iconv_open("UTF-8", name),
                                .name = name};
  if ((intptr_t)encoding->converter != -1) {
    *reader = &encoding->reader;
    return PROGRESS_DONE;
  }
  bool is_unknown = errno == EINVAL;
  free(encoding);
  if (!is_unknown) return fail_step_for_memory(failure);
  return FAIL_STEP(failure, FAILURE_USAGE, "unknown --encoding %s: `iconv -l` lists the names",
                   name);
}
