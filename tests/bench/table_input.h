// A table as text: CSV's header, and pieces of whole rows up to about the wanted size. Writing rows
// is far slower than reading them, so only the first 256 MiB are distinct, and then the pieces
// repeat.
#pragma once

#include "tests/bench/table_content.h"

enum { PIECE_SIZE = 1 << 20, MOST_DISTINCT_PIECES = 256 };

struct piece {
  char *text;
  size_t size;
  struct table_digest digest;
};

// It starts as zeros.
struct table_input {
  const struct table_content *content;
  size_t size;
  struct table_digest digest;

  char header[256];
  size_t piece_size, piece_count;
  struct piece distinct[MOST_DISTINCT_PIECES];
};

// Pieces that the input already has are used again.
void table_input_make(struct table_input *input, const struct table_content *content, size_t size);
void table_input_make_pieces(struct table_input *input, const struct table_content *content,
                             size_t size, size_t piece_size);
void table_input_close(struct table_input *input);

const struct piece *table_input_piece(const struct table_input *input, size_t i);

void table_input_copy(const struct table_input *input, uint8_t *to);

// Gives a descriptor of a file with the text, or -1. With `directory` the file stays there, and one
// of the right size is used again. Else it is in the page cache alone.
int table_input_open_file(const struct table_input *input, const char *directory,
                          struct failure *failure);

// Each fails with a message that says what differs.
bool table_input_check_rows(const struct table_input *input, uint64_t rows,
                            struct failure *failure);
bool table_input_check(const struct table_input *input, const struct table_digest *given,
                       struct failure *failure);
