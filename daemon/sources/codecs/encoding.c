#include "daemon/sources/codecs/encoding.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "daemon/sources/common.h"

enum {
  LONGEST_NAME = 64,
  LONGEST_CHARACTER = 8,
  ICONV_STATE_SIZE = 40 * 1024,  // the C library's buffer between its two steps
};

struct encoding {
  struct reader reader;
  struct window input;
  iconv_t converter;
  const char *name;
  size_t unfinished;  // the window holds this many bytes of a character, and no more
  uint64_t line;      // of the next character, from 1
  bool after_cr;
};

// A line ends at each CR, and at each LF that does not follow one.
static void encoding_count_lines(struct encoding *encoding, const uint8_t *text, size_t size) {
  if (size == 0) return;
  const uint8_t *end = text + size;
  for (const uint8_t *at = text; (at = memchr(at, '\r', (size_t)(end - at))); at++)
    encoding->line++;
  for (const uint8_t *at = text; (at = memchr(at, '\n', (size_t)(end - at))); at++) {
    encoding->line += !(at > text ? at[-1] == '\r' : encoding->after_cr);
  }
  encoding->after_cr = end[-1] == '\r';
}

// The fewest bytes that show the next character to be bad, whatever else has arrived.
static size_t encoding_bad_size(struct encoding *encoding) {
  size_t size = 1;
  for (; size < smaller(encoding->input.size, LONGEST_CHARACTER); size++) {
    char unused[4 * LONGEST_CHARACTER];
    char *in = (char *)encoding->input.data, *out = unused;
    size_t in_left = size, room = sizeof unused;
    if (iconv(encoding->converter, &in, &in_left, &out, &room) != (size_t)-1) break;
    if (errno != EINVAL) break;
  }
  return size;
}

static enum progress encoding_fail(struct encoding *encoding, bool is_cut_off,
                                   struct failure *failure) {
  const struct window *input = &encoding->input;
  size_t size = is_cut_off ? smaller(input->size, LONGEST_CHARACTER) : encoding_bad_size(encoding);
  enum { SHOWN_SIZE = sizeof " 0x00" - 1 };
  char found[LONGEST_CHARACTER * SHOWN_SIZE + 1] = "";
  for (size_t i = 0; i < size; i++) {
    snprintf(found + i * SHOWN_SIZE, SHOWN_SIZE + 1, " 0x%02x", input->data[i]);
  }
  return FAIL_STEP(
      failure, FAILURE_INPUT,
      "the input is %s %s at line %" PRIu64 " (byte %" PRIu64 "): expected a character, found%s%s",
      is_cut_off ? "cut off, and so not valid" : "not valid", encoding->name, encoding->line,
      input->position, found, is_cut_off ? " and the end" : "; check --encoding");
}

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
  encoding_count_lines(encoding, to, *got);

  encoding->unfinished = error == EINVAL ? in_left : 0;
  bool is_cut_off = error == EINVAL && input->ended;
  if (error == EILSEQ || is_cut_off) return encoding_fail(encoding, is_cut_off, failure);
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

enum progress encoding_open(struct window *window, const char *name, struct reader **reader,
                            struct failure *failure) {
  struct reservation *reservation = window->reservation;
  static const struct reader_type type = {
      .read = encoding_read, .verify = encoding_verify, .close = encoding_close};
  if (!name_is_plain(name)) {
    return FAIL_STEP(failure, FAILURE_USAGE,
                     "--encoding takes a plain name, such as UTF-16 or CP1252");
  }
  if (!reservation_add(reservation, sizeof(struct encoding) + ICONV_STATE_SIZE)) {
    return PROGRESS_BLOCKED;
  }
  struct encoding *encoding = allocate(sizeof *encoding, failure);
  if (!encoding) return PROGRESS_FAILED;
  const char *iconv_name = strcasecmp(name, "latin-1") == 0 ? "ISO-8859-1" : name;
  *encoding = (struct encoding){.reader = {&type},
                                .input = *window,
                                .converter = iconv_open("UTF-8", iconv_name),
                                .name = name,
                                .line = 1};
  if ((intptr_t)encoding->converter != -1) {
    *reader = &encoding->reader;
    *window = (struct window){.reader = *reader, .reservation = reservation};
    return PROGRESS_DONE;
  }
  bool is_unknown = errno == EINVAL;
  free(encoding);
  if (!is_unknown) return fail_step_for_memory(failure);
  return FAIL_STEP(failure, FAILURE_USAGE, "unknown --encoding %s: `iconv -l` lists the names",
                   name);
}
