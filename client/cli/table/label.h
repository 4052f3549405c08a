// A short text that is safe to print on a terminal, and knows how wide it is there.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
  LABEL_MAX_WIDTH = 42,  // the longest decimal takes 41
  LABEL_ROOM = 6 * LABEL_MAX_WIDTH,
};

struct label {
  char text[LABEL_ROOM + 1];
  size_t size;
  int width;
  bool is_cut;  // it ends in dots, and takes no more

  size_t kept_size;  // of the text that would stay in front of the dots
  int kept_width;
};

// Call it once, before the others. If the system has no UTF-8 locale, all but ASCII is escaped.
void labels_prepare(void);

// Adds UTF-8. What is invalid or would not show, such as a control character, is escaped as in C.
void label_add_text(struct label *label, const char *text, size_t size);

// Likewise, but escapes all except ASCII.
void label_add_binary(struct label *label, const char *bytes, size_t size);

void label_add(struct label *label, const char *text);
void label_printf(struct label *label, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
