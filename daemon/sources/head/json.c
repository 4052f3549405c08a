// The stage of a JSON head: it chooses the format where a name left that open, and refuses input
// that the format would cut in the wrong places. It follows strings and brackets, and checks no
// more.
#include "daemon/sources/head/json.h"

#include <string.h>

#include "daemon/sources/common.h"
#include "daemon/sources/head/census.h"
#include "daemon/sources/head/head.h"

enum { RECORD_SEPARATOR = 0x1e };

static bool is_one_of(uint8_t byte, const char *bytes) {
  return byte && strchr(bytes, byte);
}

// Whether a line that starts with `byte` carries on the open value. One of JSON Lines after a line
// that is cut off does so only by chance, and then the next one does not.
static bool json_look_joins(const struct json_look *look, uint8_t byte) {
  if (!is_one_of(look->last, "[{,")) return look->joins > 0 && is_one_of(byte, ",]}");
  return look->objects & 1 ? is_one_of(byte, "\"}") : byte != '}';
}

static void json_look_close(struct json_look *look) {
  bool was_object = look->objects & 1;
  look->objects >>= 1;
  if (--look->depth > 0 || look->joins == 0) return;
  // An object that is only broken in two is a bad record.
  look->layout = look->is_indented || !was_object ? JSON_DOCUMENT : JSON_OTHER;
}

static void json_look_token(struct json_look *look, uint8_t byte) {
  if (look->depth == 0 && look->last) {
    bool goes_on = !look->after_space && !is_one_of(look->last, "\"]}") && !is_one_of(byte, "\"[{");
    if (!goes_on) look->layout = JSON_OTHER;
    if (look->after_cr && is_one_of(look->last, "]}") && is_one_of(byte, "[{"))
      look->layout = JSON_CR_LINES;
  } else if (look->after_line_end) {
    look->is_indented = look->after_space;
    if (!json_look_joins(look, byte)) {
      look->layout = JSON_OTHER;
    } else if (++look->joins == 2) {
      look->layout = JSON_DOCUMENT;
    }
  }
  if (look->layout != JSON_UNDECIDED) return;
  look->last = byte;
  look->in_string = byte == '"';
  look->after_line_end = look->after_cr = look->after_space = false;
  if (byte == '[' || byte == '{') {
    look->depth++;
    look->objects = look->objects << 1 | (byte == '{');
  } else if ((byte == ']' || byte == '}') && look->depth > 0) {
    json_look_close(look);
  }
}

static void json_look_add(struct json_look *look, uint8_t byte) {
  bool is_space = is_one_of(byte, " \t\r\n");
  look->at++;
  if (!look->has_begun) {
    if (is_space) return;
    look->has_begun = true;
    look->begin = look->at - 1;
  }
  if (look->layout != JSON_UNDECIDED) {
    look->has_more |= !is_space;
  } else if (look->in_string) {
    if (byte == '\n') look->layout = JSON_OTHER;
    look->in_string = look->escaped || byte != '"';
    look->escaped = !look->escaped && byte == '\\';
  } else if (is_space) {
    if (byte == '\n' && look->depth == 0) look->layout = JSON_LINES;
    look->after_line_end |= byte == '\n';
    look->after_cr |= byte == '\r';
    look->after_space = byte != '\n';
  } else {
    json_look_token(look, byte);
  }
}

// Gives the look the window's next byte.
static void probe_look(struct probe *probe) {
  struct json_look *look = &probe->json;
  uint8_t byte = probe->window->data[look->at];
  bool is_prefix = probe->options->is_for_table && !look->has_begun &&
                   (byte == RECORD_SEPARATOR || byte == '\0');
  look->has_prefix |= is_prefix;
  json_look_add(look, is_prefix ? ' ' : byte);
}

static bool has_seen_enough(const struct probe *probe) {
  const struct json_look *look = &probe->json;
  if (look->at == SAMPLE_SIZE) return true;
  if (!probe->chooses_json) {
    return strcmp(probe->head.format, "jsonl") == 0 ? look->layout != JSON_UNDECIDED
                                                    : look->has_begun;
  }
  return look->layout == JSON_LINES ? look->has_more : look->layout != JSON_UNDECIDED;
}

static enum progress settle_format(struct probe *probe, struct failure *failure) {
  const struct json_look *look = &probe->json;
  struct head *head = &probe->head;
  uint8_t first = look->has_begun ? probe->window->data[look->begin] : 0;
  const char *of_document = first == '[' && look->layout != JSON_CR_LINES ? "json-array" : "json";
  if (first == RECORD_SEPARATOR) {
    return FAIL_STEP(failure, FAILURE_INPUT,
                     "the byte RS at %s starts a JSON text sequence: give --format delimited "
                     "--delimiter '\\x1e' --empty skip",
                     probe_place(probe, look->begin).text);
  }
  if (probe->chooses_json) {
    bool has_lines = look->has_prefix ? look->layout != JSON_DOCUMENT
                                      : look->layout == JSON_LINES && look->has_more;
    head->format = has_lines ? "jsonl" : of_document;
  } else if (look->layout == JSON_DOCUMENT) {
    return FAIL_STEP(failure, FAILURE_INPUT,
                     "the value at %s goes on over several lines, so this is not JSON Lines: give "
                     "--format %s",
                     probe_place(probe, look->begin).text, of_document);
  } else if (look->layout == JSON_CR_LINES) {
    return FAIL_STEP(failure, FAILURE_INPUT,
                     "the value at %s ends in a lone CR, and JSON Lines end in LF or CRLF: give "
                     "--format json",
                     probe_place(probe, look->begin).text);
  }
  return PROGRESS_DONE;
}

static enum progress turn_to_json(struct probe *probe, struct failure *failure) {
  if (probe->options->csv_flag) {
    return FAIL_STEP(failure, FAILURE_USAGE,
                     "%s does not go with JSON, and the input starts as JSON does: if it is CSV, "
                     "give --format csv",
                     probe->options->csv_flag);
  }
  probe->head.format = "jsonl";
  probe->traits = format_find(probe->head.format)->traits;
  probe->chooses_json = true;
  probe->json = (struct json_look){0};
  return PROGRESS_DONE;
}

enum progress probe_csv_or_json(struct probe *probe, struct failure *failure) {
  struct window *window = probe->window;
  struct json_look *look = &probe->json;
  if (!probe->options->may_be_json) return PROGRESS_DONE;
  enum progress progress = window_need(window, look->at + 1, failure);
  if (progress != PROGRESS_DONE && window->failure.kind == FAILURE_NONE) return progress;
  if (look->at == smaller(window->size, SAMPLE_SIZE)) return PROGRESS_DONE;
  probe_look(probe);
  if (!look->has_begun) return PROGRESS_AGAIN;
  return is_one_of(look->last, "[{") ? turn_to_json(probe, failure) : PROGRESS_DONE;
}

enum progress probe_json(struct probe *probe, struct failure *failure) {
  struct window *window = probe->window;
  struct json_look *look = &probe->json;
  probe->head.is_json = true;
  if (probe->options->resumes_version_1) return PROGRESS_DONE;
  enum progress progress = window_need(window, look->at + 1, failure);
  if (progress != PROGRESS_DONE && window->failure.kind == FAILURE_NONE) return progress;
  if (look->at == window->size) return settle_format(probe, failure);  // a fault is met later

  while (look->at < window->size) {
    probe_look(probe);
    if (has_seen_enough(probe)) return settle_format(probe, failure);
  }
  return PROGRESS_AGAIN;
}
