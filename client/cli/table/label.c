#include "client/cli/table/label.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

static const char DOTS[] = "...";

enum { DOTS_SIZE = sizeof DOTS - 1 };

void labels_prepare(void) {
  setlocale(LC_CTYPE, "C.UTF-8");
}

static bool label_has_room(const struct label *label, size_t size, int width) {
  return label->size + size <= LABEL_ROOM && label->width + width <= LABEL_MAX_WIDTH;
}

// Adds one character or escape, whole or not at all.
static void label_put(struct label *label, const char *text, size_t size, int width) {
  if (label->is_cut) return;
  if (!label_has_room(label, size, width)) {
    label->size = label->kept_size;
    label->width = label->kept_width;
    label->is_cut = true;
    text = DOTS;
    size = width = DOTS_SIZE;
  }
  memcpy(label->text + label->size, text, size);
  label->size += size;
  label->text[label->size] = '\0';
  label->width += width;
  if (!label_has_room(label, DOTS_SIZE, DOTS_SIZE)) return;
  label->kept_size = label->size;
  label->kept_width = label->width;
}

static void label_put_escape(struct label *label, const char *format, unsigned code) {
  char text[sizeof "\\U0010ffff"];
  int size = snprintf(text, sizeof text, format, code);
  label_put(label, text, (size_t)size, size);
}

static void label_put_byte(struct label *label, unsigned char byte) {
  static const char BYTES[] = "\t\n\r", NAMES[] = "tnr";
  const char *named = byte ? strchr(BYTES, byte) : NULL;
  if (named) {
    label_put_escape(label, "\\%c", NAMES[named - BYTES]);
  } else {
    label_put_escape(label, byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x", byte);
  }
}

// The C library gives these a width of 0, but they turn the rest of the line round, or hide in it.
static bool character_misleads(wchar_t code) {
  return code == 0x61c || code == 0x200b || code == 0x200e || code == 0x200f || code == 0xfeff ||
         (code >= 0x202a && code <= 0x202e) || (code >= 0x2060 && code <= 0x2069);
}

// Returns how many bytes it took.
static size_t label_put_character(struct label *label, const char *text, size_t room) {
  wchar_t code;
  size_t size = mbrtowc(&code, text, room, &(mbstate_t){0});
  if (size < 2 || size > room) {
    label_put_byte(label, (unsigned char)*text);
    return 1;
  }
  int width = character_misleads(code) ? -1 : wcwidth(code);
  if (width >= 0) {
    label_put(label, text, size, width);
  } else {
    label_put_escape(label, code > 0xffff ? "\\U%08x" : "\\u%04x", (unsigned)code);
  }
  return size;
}

void label_add_text(struct label *label, const char *text, size_t size) {
  size_t at = 0;
  while (at < size && !label->is_cut) at += label_put_character(label, text + at, size - at);
}

void label_add_binary(struct label *label, const char *bytes, size_t size) {
  for (size_t i = 0; i < size && !label->is_cut; i++) {
    label_put_byte(label, (unsigned char)bytes[i]);
  }
}

void label_add(struct label *label, const char *text) {
  label_add_text(label, text, strlen(text));
}

void label_printf(struct label *label, const char *format, ...) {
  char text[LABEL_ROOM];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  label_add(label, text);
}
