// From the caller's options to the wire's.
#include "client/lib/options.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

// Each struct as its first release had it. Members added since are zero for an older caller. A
// struct must end with no padding, where such a caller would leave a later member unset.
#define SIZE_THROUGH(type, member) (offsetof(type, member) + sizeof((type){0}.member))
enum {
  FIRST_OPTIONS_SIZE = SIZE_THROUGH(struct cleave_options, context),
  FIRST_INPUT_SIZE = SIZE_THROUGH(struct cleave_input, size),
  FIRST_TABLE_OPTIONS_SIZE = SIZE_THROUGH(struct cleave_table_options, source_column),
  FIRST_SHARD_OPTIONS_SIZE = SIZE_THROUGH(struct cleave_shard_options, part_records),
};

static bool struct_import(const void *given, void *ours, size_t size, size_t first_size,
                          const char *name, struct cleave_error *error) {
  size_t given_size = *(const size_t *)given;
  if (given_size < first_size) {
    return error_set(error, CLEAVE_ERROR_USAGE, "struct_size is not set in the %s", name);
  }
  for (size_t i = size; i < given_size; i++) {
    if (((const uint8_t *)given)[i] == 0) continue;
    return error_set(error, CLEAVE_ERROR_USAGE, "a member of the %s is newer than libcleave %s",
                     name, CLEAVE_VERSION);
  }
  memcpy(ours, given, MIN(size, given_size));
  return true;
}

bool options_import(const struct cleave_options *given, struct cleave_options *options,
                    struct cleave_error *error) {
  *options = (struct cleave_options){0};
  if (given &&
      !struct_import(given, options, sizeof *options, FIRST_OPTIONS_SIZE, "options", error)) {
    return false;
  }
  options->struct_size = sizeof *options;
  return true;
}

bool input_import(const struct cleave_input *given, struct cleave_input *input,
                  struct cleave_error *error) {
  *input = (struct cleave_input){0};
  if (!given) return error_set(error, CLEAVE_ERROR_USAGE, "the input is NULL");
  return struct_import(given, input, sizeof *input, FIRST_INPUT_SIZE, "input", error);
}

bool table_options_import(const struct cleave_table_options *given,
                          struct cleave_table_options *options, struct cleave_error *error) {
  *options = (struct cleave_table_options){0};
  return !given || struct_import(given, options, sizeof *options, FIRST_TABLE_OPTIONS_SIZE,
                                 "table's options", error);
}

bool shard_options_import(const struct cleave_shard_options *given,
                          struct cleave_shard_options *options, struct cleave_error *error) {
  *options = (struct cleave_shard_options){0};
  return !given || struct_import(given, options, sizeof *options, FIRST_SHARD_OPTIONS_SIZE,
                                 "shards' options", error);
}

Cleave__Wire__Options *wire_options_copy(const Cleave__Wire__Options *options) {
  uint8_t *packed = malloc(cleave__wire__options__get_packed_size(options) + 1);
  if (!packed) return NULL;
  size_t size = cleave__wire__options__pack(options, packed);
  Cleave__Wire__Options *copy = cleave__wire__options__unpack(NULL, size, packed);
  free(packed);
  return copy;
}

bool options_give_one_stream(const struct cleave_options *options) {
  return !options->rejects && !options->explain && !options->supply && !options->output.data &&
         !options->output.values;
}

static void wire_set_bytes(protobuf_c_boolean *has, ProtobufCBinaryData *field,
                           struct cleave_bytes bytes) {
  *has = bytes.data != NULL;
  if (*has) *field = (ProtobufCBinaryData){bytes.size, (uint8_t *)bytes.data};
}

static void wire_set_32(protobuf_c_boolean *has, uint32_t *field, uint32_t value) {
  *has = value != 0;
  *field = value;
}

static void wire_set_64(protobuf_c_boolean *has, uint64_t *field, uint64_t value) {
  *has = value != 0;
  *field = value;
}

static void wire_set_program(Cleave__Wire__Options *wire, const struct cleave_options *options) {
  wire->format = (char *)options->format;
  wire->machine = (char *)options->machine;
  wire_set_bytes(&wire->has_machine_text, &wire->machine_text, options->machine_text);
  wire_set_bytes(&wire->has_delimiter, &wire->delimiter, options->delimiter);
  wire_set_bytes(&wire->has_starts_with, &wire->starts_with, options->starts_with);
  wire_set_bytes(&wire->has_ends_with, &wire->ends_with, options->ends_with);
  wire_set_bytes(&wire->has_comment, &wire->comment, options->comment);
  wire_set_bytes(&wire->has_separator, &wire->separator, options->separator);
  wire_set_bytes(&wire->has_quote, &wire->quote, options->quote);
  wire_set_bytes(&wire->has_escape, &wire->escape, options->escape);
  wire_set_bytes(&wire->has_quote_escape, &wire->quote_escape, options->quote_escape);
  wire->has_quoting = options->quoting != CLEAVE_QUOTING_DEFAULT;
  wire->quoting = (Cleave__Wire__Quoting)options->quoting;
  wire->has_skip_spaces = wire->skip_spaces = options->skip_spaces;
  wire_set_32(&wire->has_lines_per_record, &wire->lines_per_record, options->lines_per_record);
  wire->has_empty = options->empty != CLEAVE_EMPTY_DEFAULT;
  wire->empty = (Cleave__Wire__EmptyRecords)options->empty;
  wire->has_overlapping = wire->overlapping = options->overlapping;
  wire->has_strip = wire->strip = options->strip;
  wire->has_one_line = wire->one_line = options->one_line;
}

static void wire_set_source(Cleave__Wire__Options *wire, const struct cleave_options *options) {
  wire->name = (char *)options->name;
  wire->path = (char *)options->path;
  wire->encoding = (char *)options->encoding;
  wire->has_compression = options->compression != CLEAVE_COMPRESSION_AUTO;
  wire->compression = (Cleave__Wire__Compression)options->compression;
  wire->has_header = wire->header = options->header;
  wire->has_more = wire->more = options->more;
  wire_set_64(&wire->has_skip_lines, &wire->skip_lines, options->skip_lines);
  wire_set_32(&wire->has_fields, &wire->fields, options->fields);
  wire_set_bytes(&wire->has_carry, &wire->carry, options->carry);
  if (options->range) {
    wire->has_range_offset = true;
    wire->range_offset = options->range->offset;
    wire->has_range_size = options->range->size != CLEAVE_TO_END;
    wire->range_size = options->range->size;
  }
  if (options->virtual_range) {
    wire->has_virtual_begin = wire->has_virtual_end = true;
    wire->virtual_begin = options->virtual_range->begin;
    wire->virtual_end = options->virtual_range->end;
  }
}

Cleave__Wire__Options options_to_wire(const struct cleave_options *options) {
  Cleave__Wire__Options wire = CLEAVE__WIRE__OPTIONS__INIT;
  wire_set_program(&wire, options);
  wire_set_source(&wire, options);
  wire.has_result = options->result != CLEAVE_OFFSETS;
  wire.result = (Cleave__Wire__Result)options->result;
  wire.has_engine = options->engine != CLEAVE_ENGINE_AUTO;
  wire.engine = (Cleave__Wire__Engine)options->engine;
  wire_set_32(&wire.has_offset_width, &wire.offset_width, options->offset_width);
  wire_set_64(&wire.has_part_size, &wire.part_size, options->part_size);
  wire_set_64(&wire.has_parts, &wire.parts, options->parts);
  wire_set_64(&wire.has_max_record_size, &wire.max_record_size, options->max_record_size);
  wire_set_64(&wire.has_chunk_size, &wire.chunk_size, options->chunk_size);
  wire_set_64(&wire.has_deadline_ms, &wire.deadline_ms, options->deadline_ms);
  wire.has_invalid = options->invalid != CLEAVE_INVALID_KEEP;
  wire.invalid = (Cleave__Wire__Invalid)options->invalid;
  wire.has_rejects = wire.rejects = options->rejects;
  wire.has_explain = wire.explain = options->explain;
  return wire;
}

static size_t list_size(const char *const *list) {
  size_t size = 0;
  while (list && *list) size += strlen(*list++) + 1;
  return size;
}

// Writes the texts at `room`, and returns their end.
static char *wire_set_list(protobuf_c_boolean *has, ProtobufCBinaryData *field,
                           const char *const *list, char *room) {
  *has = list != NULL;
  *field = (ProtobufCBinaryData){list_size(list), (uint8_t *)room};
  while (list && *list) room = stpcpy(room, *list++) + 1;
  return room;
}

bool table_options_to_wire(const struct cleave_table_options *options, Cleave__Wire__Options *wire,
                           char **lists, struct cleave_error *error) {
  if (options->place != CLEAVE_ON_HOST && options->place != CLEAVE_ON_GPU) {
    return error_set(error, CLEAVE_ERROR_USAGE, "the table's place is of no known kind");
  }
  char *room = malloc(list_size(options->columns) + list_size(options->names) +
                      list_size(options->types) + list_size(options->nulls) + 1);
  if (!room) return error_no_memory(error);
  *lists = room;
  room = wire_set_list(&wire->has_columns, &wire->columns, options->columns, room);
  room = wire_set_list(&wire->has_names, &wire->names, options->names, room);
  room = wire_set_list(&wire->has_types, &wire->types, options->types, room);
  wire_set_list(&wire->has_nulls, &wire->nulls, options->nulls, room);
  wire->source_column = (char *)options->source_column;
  wire->decimal = (char *)options->decimal;
  wire->date_order = (char *)options->date_order;
  wire->date_format = (char *)options->date_format;
  wire->has_no_header = wire->no_header = options->no_header;
  wire->has_thousands = wire->thousands = options->thousands;
  wire->has_no_groups = wire->no_groups = options->no_groups;
  wire->has_pad = wire->pad = options->pad;
  wire->has_only_json = wire->only_json = options->only_json;
  wire->has_whole = wire->whole = options->whole;
  wire->has_on_gpu = wire->on_gpu = options->place == CLEAVE_ON_GPU;
  return true;
}
