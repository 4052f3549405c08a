// The references for formats and built-in machines, and the running of any reference on all cores.
#include "tests/bench/reference.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/machine/compile.h"

// The block's size if there is none. Not memmem, for which sanitizers check all the rest each time.
static size_t delimiter_find(const struct pass *pass, size_t from, const char *delimiter) {
  const struct block *block = &pass->block;
  const uint8_t *end = block->data + block->size;
  size_t size = strlen(delimiter);
  for (const uint8_t *at = block->data + from; (at = memchr(at, delimiter[0], end - at)); at++) {
    if ((size_t)(end - at) >= size && memcmp(at, delimiter, size) == 0) return at - block->data;
  }
  return block->size;
}

static void delimited_starts(struct pass *pass) {
  const char *delimiter = pass->content->delimiter;
  for (size_t at = 0; at < pass->block.size;) {
    *pass->marks++ = pass->block.position + at;
    at = delimiter_find(pass, at, delimiter) + strlen(delimiter);
  }
}

const struct reference DELIMITED_STARTS = {.run = delimited_starts};

static void one_start(struct pass *pass) {
  if (pass->block.position == 0) *pass->marks++ = 0;
}

const struct reference ONE_START = {.run = one_start};

static void stripped_records(struct pass *pass) {
  const char *delimiter = pass->content->delimiter;
  for (size_t at = 0; at < pass->block.size;) {
    size_t length = delimiter_find(pass, at, delimiter) - at;
    pass->bytes = mempcpy(pass->bytes, pass->block.data + at, length);
    pass->effect += length;
    *pass->marks++ = pass->entry + pass->effect;
    at += length + strlen(delimiter);
  }
}

static uint64_t sizes_add(uint64_t entry, uint64_t effect) {
  return entry + effect;
}

const struct reference STRIPPED_RECORDS = {stripped_records, sizes_add};

// The input has no stray quotes, so a line starts a row if an even number come before it.
static void csv_starts(struct pass *pass) {
  const uint8_t *data = pass->block.data;
  bool quoted = false;
  for (size_t at = 0; at < pass->block.size;) {
    if (!quoted) *pass->marks++ = pass->block.position + at;
    const uint8_t *end = data + delimiter_find(pass, at, "\n");
    for (const uint8_t *next = data + at; (next = memchr(next, '"', end - next)); next++) {
      quoted = !quoted;
    }
    at = end + 1 - data;
  }
}

const struct reference CSV_STARTS = {.run = csv_starts};

static void log_starts(struct pass *pass) {
  for (size_t at = 0; at < pass->block.size; at = delimiter_find(pass, at, "\n") + 1) {
    if (isdigit(pass->block.data[at])) *pass->marks++ = pass->block.position + at;
  }
}

const struct reference LOG_STARTS = {.run = log_starts};

// Just past the string whose opening quote is at `at`.
static size_t string_end(const uint8_t *data, size_t at) {
  uint8_t quote = data[at++];
  while (data[at] != quote) at += data[at] == '\\' ? 2 : 1;
  return at + 1;
}

static void token_put(struct pass *pass, uint8_t token, size_t at) {
  *pass->bytes++ = token;
  *pass->marks++ = pass->block.position + at;
}

static void json_brackets(struct pass *pass) {
  const uint8_t *data = pass->block.data;
  for (size_t at = 0; at < pass->block.size;) {
    uint8_t byte = data[at];
    if (byte == '{' || byte == '}' || byte == '[' || byte == ']') {
      token_put(pass, byte, at);
    }
    at = byte == '"' ? string_end(data, at) : at + 1;
  }
}

const struct reference JSON_BRACKETS = {.run = json_brackets};

static void jsonl_tokens(struct pass *pass) {
  const uint8_t *data = pass->block.data;
  for (size_t at = 0, end; at < pass->block.size; at = end) {
    uint8_t byte = data[at];
    end = at + 1;
    if (byte == '"') {
      end = string_end(data, at);
      token_put(pass, data[end] == ':' ? 'K' : 'S', at);
      token_put(pass, data[end] == ':' ? 'k' : 's', end - 1);
    } else if (isalnum(byte) || byte == '-') {
      while (data[end] != ',' && data[end] != '}') end++;
      token_put(pass, 'V', at);
      token_put(pass, 'v', end);
    } else if (byte != ' ' && byte != ',' && byte != ':') {
      token_put(pass, byte, at);
    }
  }
}

const struct reference JSONL_TOKENS = {.run = jsonl_tokens};

// Each line is one byte of the array's own, and then an element.
static void element_starts(struct pass *pass) {
  for (size_t at = 0; at < pass->block.size; at = delimiter_find(pass, at, "\n") + 1) {
    *pass->marks++ = pass->block.position + at + 1;
  }
}

const struct reference ELEMENT_STARTS = {.run = element_starts};

// The flaw is the input's only capital letter.
static void flawed_lines(struct pass *pass) {
  const uint8_t *data = pass->block.data;
  for (size_t at = 0; (at = delimiter_find(pass, at, "T")) < pass->block.size; at++) {
    const uint8_t *line_end = memrchr(data, '\n', at);
    token_put(pass, FAULT_SYNTAX, line_end ? line_end + 1 - data : 0);
  }
}

const struct reference FLAWED_LINES = {.run = flawed_lines};

static uint8_t *string_requote(uint8_t *out, const uint8_t *inside, const uint8_t *end) {
  *out++ = '"';
  for (; inside < end; inside++) {
    if (*inside == '\\') {
      if (*++inside != '\'') *out++ = '\\';
    } else if (*inside == '"') {
      *out++ = '\\';
    }
    *out++ = *inside;
  }
  *out++ = '"';
  return out;
}

// Copies the block, with single-quoted strings rewritten and, if asked, no spaces between tokens.
static void json_rewrite(struct pass *pass, bool keep_spaces) {
  const uint8_t *data = pass->block.data;
  uint8_t *out = pass->bytes;
  for (size_t at = 0, end; at < pass->block.size; at = end) {
    uint8_t byte = data[at];
    end = byte == '"' || byte == '\'' ? string_end(data, at) : at + 1;
    if (byte == '"') {
      out = mempcpy(out, data + at, end - at);
    } else if (byte == '\'') {
      out = string_requote(out, data + at + 1, data + end - 1);
    } else if (keep_spaces || byte != ' ') {
      *out++ = byte;
    }
  }
  pass->bytes = out;
}

static void jsonl_quotes(struct pass *pass) {
  json_rewrite(pass, true);
}

static void jsonl_minify(struct pass *pass) {
  json_rewrite(pass, false);
}

const struct reference JSONL_QUOTES = {.run = jsonl_quotes};
const struct reference JSONL_MINIFY = {.run = jsonl_minify};

// Blocks are dealt out in runs, so that a task's scratch memory is paged in once for many.
enum { BLOCKS_IN_TASK = 16, LARGEST_BLOCK = 2 * BLOCK_SIZE };

struct block_result {
  uint64_t entry, effect;
  struct answer answer;
};

struct work {
  const struct reference *reference;
  const struct input *input;
  size_t count;
  struct block_result *results;
};

static void blocks_run(void *context, size_t task) {
  struct work *work = context;
  uint8_t *bytes = must_have(malloc(2 * LARGEST_BLOCK));
  uint64_t *marks = must_have(malloc(LARGEST_BLOCK * sizeof *marks));
  size_t end = size_min((task + 1) * BLOCKS_IN_TASK, work->count);
  for (size_t i = task * BLOCKS_IN_TASK; i < end; i++) {
    struct block_result *result = &work->results[i];
    struct pass pass = {.block = input_block(work->input, i),
                        .content = work->input->content,
                        .entry = result->entry,
                        .bytes = bytes,
                        .marks = marks};
    work->reference->run(&pass);
    result->effect = pass.effect;
    result->answer.bytes = digest_of(bytes, pass.bytes - bytes);
    result->answer.marks = digest_of(marks, (pass.marks - marks) * sizeof *marks);
  }
  free(bytes);
  free(marks);
}

struct answer reference_answer(const struct reference *reference, const struct input *input) {
  size_t count = input_block_count(input);
  struct block_result *results = must_have(calloc(count, sizeof *results));
  struct work work = {reference, input, count, results};
  parallel_for(pieces_in(count, BLOCKS_IN_TASK), blocks_run, &work);
  if (reference->advance) {
    for (size_t i = 1; i < count; i++) {
      results[i].entry = reference->advance(results[i - 1].entry, results[i - 1].effect);
    }
    parallel_for(pieces_in(count, BLOCKS_IN_TASK), blocks_run, &work);
  }
  struct answer whole = {0};
  for (size_t i = 0; i < count; i++) whole = answer_join(whole, results[i].answer);
  free(results);
  return whole;
}

struct answer reference_client_answer(const struct reference *reference,
                                      const struct input *input) {
  struct answer answer = reference_answer(reference, input);
  uint64_t end = input->size;
  bool is_offsets = answer.marks.size > 0 && answer.bytes.size == 0;
  if (is_offsets) answer.marks = digest_join(answer.marks, digest_of(&end, sizeof end));
  return answer;
}
