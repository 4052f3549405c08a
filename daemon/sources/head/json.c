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
    *look = (struct json_look){.at = look->at, .has_begun = true, .begin = look->at - 1};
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

static bool has_seen_enough(const struct probe *probe) {
  const struct json_look *look = &probe->json;
  if (look->at == SAMPLE_SIZE) return true;
  if (!probe->options->chooses_json) {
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
  if (probe->options->chooses_json) {
    head->format = look->layout == JSON_LINES && look->has_more ? "jsonl" : of_document;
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

static enum progress refuse_json(struct probe *probe, struct failure *failure) {
  struct window *window = probe->window;
  struct json_look *look = &probe->json;
  enum progress progress = window_need(window, look->at + 1, failure);
  if (progress != PROGRESS_DONE && window->failure.kind == FAILURE_NONE) return progress;
  if (look->at == smaller(window->size, SAMPLE_SIZE)) return PROGRESS_DONE;
  json_look_add(look, window->data[look->at]);
  if (!look->has_begun) return PROGRESS_AGAIN;
  if (!is_one_of(look->last, "[{")) return PROGRESS_DONE;
  return FAIL_STEP(failure, FAILURE_INPUT,
                   "the input starts as JSON does, and tables are made only from CSV: if it is "
                   "CSV, give --format csv");
}

enum progress probe_json(struct probe *probe, struct failure *failure) {
  struct window *window = probe->window;
  struct json_look *look = &probe->json;
  const char *format = probe->head.format;
  if (probe->options->may_be_json) return refuse_json(probe, failure);
  if (!format || strncmp(format, "json", 4) != 0 || probe->options->resumes_version_1) {
    return PROGRESS_DONE;
  }
  enum progress progress = window_need(window, look->at + 1, failure);
  if (progress != PROGRESS_DONE && window->failure.kind == FAILURE_NONE) return progress;
  if (look->at == window->size) return settle_format(probe, failure);  // a fault is met later

  while (look->at < window->size) {
    json_look_add(look, window->data[look->at]);
    if (has_seen_enough(probe)) return settle_format(probe, failure);
  }
  return PROGRESS_AGAIN;
}
