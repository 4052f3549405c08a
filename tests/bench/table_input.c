// Makes a table's pieces on all cores, and lays them out in memory or in a file.
#include "tests/bench/table_input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/bench/input.h"
#include "tests/bench/measure.h"
#include "tests/bench/words.h"

static void piece_make(void *context, size_t i) {
  struct table_input *input = context;
  struct piece *piece = &input->distinct[i];
  if (piece->text) return;
  piece->text = must_have(malloc(input->piece_size + LONGEST_ROW));
  struct random seeds = {i};
  struct row_writer writer = {.at = piece->text, .random = {random_next(&seeds)}};
  while (writer.at < piece->text + input->piece_size) table_write_row(input->content, &writer);
  piece->size = writer.at - piece->text;
  piece->digest = writer.digest;
}

const struct piece *table_input_piece(const struct table_input *input, size_t i) {
  return &input->distinct[i % MOST_DISTINCT_PIECES];
}

static void header_write(const struct table_content *content, char *at) {
  for (const struct table_column *column = content->columns; column->name; column++) {
    at = stpcpy(stpcpy(at, column->name), column[1].name ? "," : "\n");
  }
}

void table_input_make_pieces(struct table_input *input, const struct table_content *content,
                             size_t size, size_t piece_size) {
  piece_size = size_min(size, piece_size);
  if (input->content != content || input->piece_size != piece_size) {
    table_input_close(input);
    input->content = content;
    input->piece_size = piece_size;
    if (table_is_csv(content)) header_write(content, input->header);
    words_prepare();
  }
  input->piece_count = size / piece_size;
  parallel_for(size_min(input->piece_count, MOST_DISTINCT_PIECES), piece_make, input);
  input->size = strlen(input->header);
  input->digest = (struct table_digest){0};
  for (size_t i = 0; i < input->piece_count; i++) {
    input->size += table_input_piece(input, i)->size;
    table_digest_append(&input->digest, &table_input_piece(input, i)->digest);
  }
}

void table_input_make(struct table_input *input, const struct table_content *content, size_t size) {
  table_input_make_pieces(input, content, size, PIECE_SIZE);
}

void table_input_close(struct table_input *input) {
  for (size_t i = 0; i < MOST_DISTINCT_PIECES; i++) free(input->distinct[i].text);
  memset(input, 0, sizeof *input);
}

struct copying {
  const struct table_input *input;
  uint8_t **targets;  // one for each piece
};

static void piece_copy(void *context, size_t i) {
  const struct copying *copying = context;
  const struct piece *piece = table_input_piece(copying->input, i);
  memcpy(copying->targets[i], piece->text, piece->size);
}

void table_input_copy(const struct table_input *input, uint8_t *to) {
  struct copying copying = {input, must_have(calloc(input->piece_count, sizeof to))};
  to = mempcpy(to, input->header, strlen(input->header));
  for (size_t i = 0; i < input->piece_count; to += table_input_piece(input, i++)->size) {
    copying.targets[i] = to;
  }
  parallel_for(input->piece_count, piece_copy, &copying);
  free(copying.targets);
}

static int nameless_file_open(const struct table_input *input, struct failure *failure) {
  struct input file;
  if (!input_open_file(&file, input->size, NULL, failure)) return -1;
  table_input_copy(input, file.data);
  int fd = fcntl(file.fd, F_DUPFD_CLOEXEC, 0);
  if (fd < 0) fail(failure, FAILURE_IO, "cannot keep the file open: %s", strerror(errno));
  input_close(&file);
  return fd;
}

// In order, so that a file that was left unfinished has the wrong size.
static bool named_file_write(const struct table_input *input, const char *path) {
  FILE *file = fopen(path, "we");
  if (!file) return false;
  fputs(input->header, file);
  for (size_t i = 0; i < input->piece_count; i++) {
    fwrite(table_input_piece(input, i)->text, 1, table_input_piece(input, i)->size, file);
  }
  return !(ferror(file) | fclose(file));
}

int table_input_open_file(const struct table_input *input, const char *directory,
                          struct failure *failure) {
  if (!directory) return nameless_file_open(input, failure);
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", directory, input->content->file_name);
  mkdir(directory, 0777);  // if that fails, so does the write
  struct stat status;
  bool is_there = stat(path, &status) == 0 && (size_t)status.st_size == input->size;
  int fd = is_there || named_file_write(input, path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (fd < 0) fail(failure, FAILURE_IO, "%s: %s", path, strerror(errno));
  return fd;
}

bool table_input_check_rows(const struct table_input *input, uint64_t rows,
                            struct failure *failure) {
  return rows == input->digest.rows ||
         fail(failure, FAILURE_INPUT, "wrong result: %" PRIu64 " rows, not %" PRIu64, rows,
              input->digest.rows);
}

bool table_input_check(const struct table_input *input, const struct table_digest *given,
                       struct failure *failure) {
  if (!table_input_check_rows(input, given->rows, failure)) return false;
  for (size_t i = 0; i < MOST_COLUMNS; i++) {
    if (given->hashes[i] == input->digest.hashes[i]) continue;
    const char *name = input->content->columns[i].name;
    return name ? fail(failure, FAILURE_INPUT, "wrong result: column '%s' differs", name)
                : fail(failure, FAILURE_INPUT, "wrong result: too many columns");
  }
  return true;
}
