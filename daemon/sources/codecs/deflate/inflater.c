#include "daemon/sources/codecs/deflate/inflater.h"

#include "daemon/base/basics.h"

void inflater_init(struct inflater *inflater) {
  symbol_tables_init(&inflater->tables);
  inflater->has_fixed_tables = false;
}

void inflater_start(struct inflater *inflater) {
  inflater->state = INFLATER_AT_HEADER;
  inflater->used_bits = 0;
  inflater->given = inflater->made = 0;
}

void inflater_copy_history(const struct inflater *inflater, uint8_t *end) {
  size_t size = smaller(inflater->made, DEFLATE_HISTORY);
  memcpy(end - size, inflater->buffer + inflater->made - size, size);
}

void inflater_resume(struct inflater *inflater, unsigned used_bits, const uint8_t *history_end,
                     size_t history_size, bool is_at_end) {
  inflater->state = is_at_end ? INFLATER_AT_END : INFLATER_AT_HEADER;
  inflater->used_bits = used_bits;
  inflater->given = inflater->made = history_size;
  memcpy(inflater->buffer, history_end - history_size, history_size);
}

// Fixed blocks can be ten bits long, so a run of them shares its tables.
static void inflater_build_tables(struct inflater *inflater) {
  struct block_header *header = &inflater->header;
  bool is_fixed = header->type == BLOCK_FIXED;
  if (is_fixed && inflater->has_fixed_tables) return;
  if (is_fixed) block_codes_fixed(&header->codes);
  symbol_tables_build(&inflater->tables, &header->codes);
  inflater->has_fixed_tables = is_fixed;
}

static enum inflate_status inflater_begin_block(struct inflater *inflater, struct bits *bits) {
  enum inflate_status status = block_header_read(&inflater->header, bits);
  if (status != INFLATE_OK) return status;
  bool is_stored = inflater->header.type == BLOCK_STORED;
  if (!is_stored) inflater_build_tables(inflater);
  inflater->state = is_stored ? INFLATER_IN_STORED : INFLATER_IN_SYMBOLS;
  return INFLATE_OK;
}

static enum inflate_status inflater_copy_stored(struct inflater *inflater, struct bits *bits,
                                                size_t wanted) {
  uint32_t *left = &inflater->header.stored_size;
  if (*left == 0) return INFLATE_ENDED;
  size_t at = bits->position / 8;
  size_t size = smaller(smaller(*left, wanted), bits->size - at);
  if (size == 0) return INFLATE_NEEDS_INPUT;
  memcpy(inflater->buffer + inflater->made, bits->data + at, size);
  inflater->made += size;
  bits->position += (uint64_t)8 * size;
  *left -= (uint32_t)size;
  return *left == 0 ? INFLATE_ENDED : INFLATE_OK;
}

static enum inflate_status inflater_decode(struct inflater *inflater, struct bits *bits,
                                           size_t wanted) {
  uint8_t *next = inflater->buffer + inflater->made;
  struct symbol_output output = {.first = inflater->buffer, .next = next, .limit = next + wanted};
  enum inflate_status status = symbols_decode(&inflater->tables, bits, &output);
  inflater->made += (size_t)(output.next - next);
  return status;
}

// Says how many bytes fit the buffer. All that it holds must have been given.
static size_t inflater_make_room(struct inflater *inflater) {
  if (inflater->made >= INFLATER_BUFFER) {
    memcpy(inflater->buffer, inflater->buffer + inflater->made - DEFLATE_HISTORY, DEFLATE_HISTORY);
    inflater->given = inflater->made = DEFLATE_HISTORY;
  }
  return INFLATER_BUFFER - inflater->made;
}

static enum inflate_status inflater_make(struct inflater *inflater, struct bits *bits,
                                         size_t room) {
  if (inflater->state == INFLATER_AT_END) return INFLATE_ENDED;
  enum inflate_status status = INFLATE_OK;
  if (inflater->state == INFLATER_AT_HEADER) status = inflater_begin_block(inflater, bits);
  if (status != INFLATE_OK) return status;

  size_t wanted = smaller(room, inflater_make_room(inflater));
  status = inflater->state == INFLATER_IN_STORED ? inflater_copy_stored(inflater, bits, wanted)
                                                 : inflater_decode(inflater, bits, wanted);
  if (status != INFLATE_ENDED) return status;
  if (!inflater->header.is_final) {
    inflater->state = INFLATER_AT_HEADER;
    return INFLATE_OK;
  }
  bits_align(bits);
  inflater->state = INFLATER_AT_END;
  return INFLATE_ENDED;
}

enum inflate_status inflater_step(struct inflater *inflater, struct inflate_io *io) {
  enum inflate_status status = INFLATE_OK;
  if (inflater->given == inflater->made) {
    struct bits bits = {io->in, io->in_size, inflater->used_bits};
    status = inflater_make(inflater, &bits, io->room);
    inflate_io_skip(io, bits.position / 8);
    inflater->used_bits = bits.position % 8;
  }
  size_t size = smaller(io->room, inflater->made - inflater->given);
  memcpy(io->out, inflater->buffer + inflater->given, size);
  io->out += size;
  io->room -= size;
  inflater->given += size;
  // What stopped this step has used no input, so a later one meets it again.
  return inflater->given < inflater->made ? INFLATE_OK : status;
}
