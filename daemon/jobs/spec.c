#include "daemon/jobs/spec.h"

#include <inttypes.h>
#include <string.h>

#include "daemon/base/basics.h"
#include "daemon/jobs/shard_spec.h"
#include "daemon/jobs/subject.h"
#include "daemon/jobs/table_spec.h"
#include "kernels/engine.h"

#define MIN_CHUNK_SIZE 64
#define MAX_CHUNK_SIZE (64 * MIB)
#define DEFAULT_MAX_RECORD_SIZE (64 * MIB)

static const char *as_name(struct text text) {
  return (const char *)text.data;
}

static uint64_t number_or(struct number number, uint64_t otherwise) {
  return number.given ? number.value : otherwise;
}

static bool refuse(struct failure *failure, const char *message) {
  return fail(failure, FAILURE_USAGE, "%s", message);
}

static bool vet_numbers(const struct options *options, struct failure *failure) {
  const struct {
    const char *flag;
    struct number number;
    uint64_t least, most;
  } bounds[] = {
      {"--lines-per-record", options->lines_per_record, 1, UINT32_MAX},
      {"--fields", options->fields, 1, UINT32_MAX},
      {"--part-size", options->part_size, 1, UINT64_MAX},
      {"--parts", options->parts, 1, UINT64_MAX},
      {"--max-record-size", options->max_record_size, 1, UINT64_MAX},
      {"--chunk-size", options->chunk_size, MIN_CHUNK_SIZE, MAX_CHUNK_SIZE},
  };
  for (size_t i = 0; i < sizeof bounds / sizeof bounds[0]; i++) {
    if (!bounds[i].number.given) continue;
    uint64_t value = bounds[i].number.value,
             allowed = clamp(value, bounds[i].least, bounds[i].most);
    if (value == allowed) continue;
    return fail(failure, FAILURE_USAGE, "%s must be at %s %" PRIu64, bounds[i].flag,
                value < allowed ? "least" : "most", allowed);
  }
  return true;
}

static bool take_byte(struct text text, const char *flag, int *byte, struct failure *failure) {
  if (!text.data) return true;
  if (text.size != 1) return fail(failure, FAILURE_USAGE, "%s takes one byte", flag);
  *byte = text.data[0];
  return true;
}

static bool take_token(struct text text, const char *flag, struct token *token,
                       struct failure *failure) {
  if (!text.data) return true;
  if (text.size == 0 || text.size > TOKEN_MAX_SIZE) {
    return fail(failure, FAILURE_USAGE, "%s takes 1 to %d bytes", flag, TOKEN_MAX_SIZE);
  }
  token->size = text.size;
  memcpy(token->bytes, text.data, text.size);
  return true;
}

static bool take_dialect(const struct options *options, uint32_t traits, struct spec *spec,
                         struct failure *failure) {
  struct dialect *dialect = &spec->recipe.dialect;
  bool unquoted = !(traits & TRAIT_CSV) || (options->quote.data && options->quote.size == 0);
  *dialect = (struct dialect)DIALECT_DEFAULT;
  if (unquoted) dialect->quote = NO_BYTE;
  dialect->skip_spaces = options->skip_spaces;
  if (spec->version == 1 && (traits & TRAIT_CSV)) dialect->quoting = QUOTING_LOOSE;
  if (options->quoting != QUOTING_NOT_GIVEN) dialect->quoting = options->quoting - 1;
  return take_token(options->separator, "--separator", &dialect->separator, failure) &&
         (unquoted || take_byte(options->quote, "--quote", &dialect->quote, failure)) &&
         take_byte(options->escape, "--escape", &dialect->escape, failure) &&
         take_byte(options->quote_escape, "--quote-escape", &dialect->quote_escape, failure) &&
         take_token(options->comment, "--comment", &dialect->comment, failure);
}

static bool take_recipe(const struct options *options, uint32_t traits, struct spec *spec,
                        struct failure *failure) {
  struct recipe *recipe = &spec->recipe;
  recipe->shape = result_kinds[spec->result].shape;
  recipe->strip = options->strip && recipe->shape != SHAPE_STARTS;
  recipe->empty = options->empty;
  recipe->delimiter = options->delimiter;
  recipe->overlapping = options->overlapping;
  recipe->lines_per_record = (uint32_t)options->lines_per_record.value;
  recipe->starts_with = options->starts_with;
  recipe->ends_with = options->ends_with;
  recipe->one_line = options->one_line;
  spec->blanks_are_nulls =
      (traits & TRAIT_NULLS) && options->empty == EMPTY_DEFAULT && spec->version > 1;

  if (traits & TRAIT_DELIMITER) {
    if (!recipe->delimiter.data) recipe->delimiter = (struct text){(const uint8_t *)"\n", 1};
    if (recipe->delimiter.size == 0 || recipe->delimiter.size > PROGRAM_MAX_DELIMITER) {
      return refuse(failure, "--delimiter takes 1 to 255 bytes");
    }
  }
  if (options->lines_per_record.given + !!recipe->starts_with.data + !!recipe->ends_with.data > 1) {
    return refuse(failure, "give one of --lines-per-record, --starts-with and --ends-with");
  }
  return take_dialect(options, traits, spec, failure);
}

static bool take_width(const struct options *options, struct spec *spec, struct failure *failure) {
  uint64_t bits = number_or(options->offset_width, 64);
  if (bits != 32 && bits != 64) return refuse(failure, "--offset-width is 32 or 64");
  spec->width = bits / 8;
  if (!layout_has_values(spec->layout) || engine_has_width(spec->width)) return true;
  return fail(failure, FAILURE_UNAVAILABLE,
              "this cleaved was built without %d-bit offsets: give --offset-width %d", (int)bits,
              bits == 32 ? 64 : 32);
}

static bool take_result(const struct options *options, struct spec *spec, struct failure *failure) {
  enum result result = spec->result;
  spec->has_range = options->range_offset.given || options->range_size.given;
  spec->range_begin = options->range_offset.value;
  spec->range_end = capped_sum(spec->range_begin, number_or(options->range_size, UINT64_MAX));
  spec->part_size = options->part_size.value;
  spec->parts = options->parts.value;

  if (options->strip &&
      (spec->transduces || layout_has_closing_offset(spec->layout) || result == RESULT_CHECK)) {
    return refuse(failure, "--strip goes with --spans or --records");
  }
  if (options->one_line && result != RESULT_RECORDS && result != RESULT_SUMMARY &&
      result != RESULT_SHARDS) {
    return refuse(failure, "--one-line goes with --records");
  }
  if (spec->has_range && spec->transduces) return refuse(failure, "--range goes with split alone");
  int part_flags = options->part_size.given + options->parts.given;
  if (result == RESULT_PARTS && part_flags != 1) {
    return refuse(failure, "give one of --part-size and --parts");
  }
  if (result != RESULT_PARTS && !options_are_for_shards(options) && part_flags != 0) {
    return refuse(failure, "--part-size and --parts go with no other result");
  }
  return take_width(options, spec, failure);
}

static bool take_invalid(const struct options *options, struct spec *spec,
                         struct failure *failure) {
  enum result result = spec->result;
  if (spec_makes_table(spec)) return true;  // it has its own rules
  if (options->invalid >= INVALID_NULL) return refuse(failure, "--invalid is fail or skip");
  if (result == RESULT_SUMMARY) return true;  // it serves ranges that are checked, too
  spec->check.invalid = options->invalid;
  spec->check.rejects = options->rejects;
  spec->check.explain = options->explain;
  spec->check.lists = result == RESULT_CHECK;
  if (spec->check.invalid != INVALID_KEEP) spec->operator_kind = &operator_check;
  if (spec->check.invalid != INVALID_KEEP && (spec->transduces || result == RESULT_CHECK)) {
    return refuse(failure, "--invalid goes with split alone");
  }
  if (spec->check.invalid == INVALID_SKIP && layout_has_closing_offset(spec->layout)) {
    return refuse(failure,
                  "--invalid skip goes with --spans, --count or --records: offsets cannot show a "
                  "gap");
  }
  if (spec->check.rejects && spec->check.invalid != INVALID_SKIP && result != RESULT_CHECK) {
    return refuse(failure, "--rejects goes with --invalid skip, or with check");
  }
  if (spec->check.explain && spec->check.invalid != INVALID_SKIP && result != RESULT_CHECK) {
    return refuse(failure, "--explain goes with --invalid skip, or with check");
  }
  return true;
}

// The starts that a check lists only name its bad records.
static bool spec_gives_positions(const struct spec *spec) {
  return layout_has_values(spec->layout) && !layout_has_records(spec->layout) && !spec->check.lists;
}

static bool take_source(const struct options *options, const struct settings *settings,
                        uint32_t traits, struct spec *spec, struct failure *failure) {
  struct source_options *source = &spec->source;
  *source = (struct source_options){
      .detect_compression = options->compression == COMPRESSION_AUTO,
      .encoding = as_name(options->encoding),
      .has_virtual_range = options->virtual_begin.given || options->virtual_end.given,
      .virtual_begin = options->virtual_begin.value,
      .virtual_end = number_or(options->virtual_end, UINT64_MAX),
      .max_zstd_window = settings->max_zstd_window,
      .is_piece = options->more,
      .gives_positions = spec_gives_positions(spec) || spec->has_range,
      .traits = traits,
      .format = spec->recipe.format,
      .chooses_json = source->chooses_json,
      .path = as_name(options->path),
      .may_be_json = source->may_be_json,
      .default_delimiter = (traits & TRAIT_DELIMITER) && !options->delimiter.data,
      .has_quote = options->quote.data,
      .only_splits = !spec_checks(spec) && !spec->transduces,
      .resumes_version_1 = spec->version == 1,
      .skip_lines = options->skip_lines.value,
      .header = options->header,
      .fields = (uint32_t)options->fields.value,
      .count_fields = spec_checks(spec) || spec->blanks_are_nulls,
      .dialect = spec->recipe.dialect,
      .max_record_size = number_or(options->max_record_size, DEFAULT_MAX_RECORD_SIZE),
  };
  if (source->encoding && !*source->encoding) return refuse(failure, "--encoding needs a name");
  if (source->path && !source_vet_path(source->path, failure)) return false;
  if (source->virtual_begin > source->virtual_end) {
    return refuse(failure, "--virtual-range ends before it begins");
  }
  if (source->has_virtual_range && !source->detect_compression) {
    return refuse(failure, "--virtual-range does not go with --compression none");
  }
  return true;
}

// What the flags leave open. Where they differ from the first piece's, so will the fingerprint.
static void dialect_resume(struct dialect *dialect, const struct spec *spec) {
  const struct dialect *chosen = &spec->carry.dialect;
  if (dialect->separator.size == 0) dialect->separator = chosen->separator;
  if (spec->version == 1) return;
  if (!spec->source.has_quote) dialect->quote = chosen->quote;
  if (dialect->quote_escape == NO_BYTE) dialect->quote_escape = chosen->quote_escape;
  dialect->skip_spaces |= chosen->skip_spaces;
  dialect->spare_field_after = chosen->spare_field_after;
}

// A later piece of a stream has no head: the first piece has settled what the head would.
static bool take_next_piece(struct spec *spec, struct failure *failure) {
  struct dialect *dialect = &spec->recipe.dialect;
  if (spec->source.traits & TRAIT_CSV) dialect_resume(dialect, spec);
  spec->source = (struct source_options){
      .dialect = *dialect,
      .fields = spec->carry.one_column,
      .max_record_size = spec->source.max_record_size,
  };
  return spec->carry.carry.position <= INT64_MAX / 2 || refuse(failure, "the carry is damaged");
}

static bool take_carry(const struct options *options, struct spec *spec, struct failure *failure) {
  spec->carry = options->carry;
  spec->more = options->more;
  uint64_t position = spec->carry.carry.position;
  if (!spec->transduces) {
    if (spec->more) return refuse(failure, "only a transduce job goes on in another piece");
    if (!spec->carry.given) return true;
    if (spec->result == RESULT_SUMMARY) return refuse(failure, "a summary takes no carry");
    if (position == spec->range_begin) return true;
    return fail(failure, FAILURE_USAGE,
                "the carry is for byte %" PRIu64 ", but --range starts at byte %" PRIu64, position,
                spec->range_begin);
  }
  if (!spec->more && !spec->carry.given) return true;
  if (spec->source.encoding || spec->source.has_virtual_range) {
    return refuse(failure, "a stream in pieces takes no --encoding or --virtual-range");
  }
  if (position == 0) spec->carry.given = false;  // the head is still to come
  return !spec->carry.given || take_next_piece(spec, failure);
}

// All the ranges or pieces of one input must be read alike, whether they come with a carry or not.
static uint32_t stored_version(const struct options *options) {
  if (options->carry.given) return options->carry.version;
  bool is_range =
      options->result == RESULT_SUMMARY || options->range_offset.given || options->range_size.given;
  return (is_range || options->more) && options->stores_version_1 ? 1 : STORED_VERSION;
}

bool spec_from_options(const struct options *options, const struct settings *settings,
                       struct spec *spec, struct failure *failure) {
  if (options->result >= RESULT_KINDS) return refuse(failure, "this cleaved has no such result");
  if (options->engine >= ENGINE_CHOICES) return refuse(failure, "--engine is auto, cuda or cpu");
  if (options->empty > EMPTY_SKIP) return refuse(failure, "--empty is keep or skip");
  if (options->quoting >= QUOTING_CHOICES)
    return refuse(failure, "--quoting is strict, line or loose");
  if (options->compression >= COMPRESSION_CHOICES)
    return refuse(failure, "--compression takes auto or none");
  const struct result_kind *kind = &result_kinds[options->result];
  *spec = (struct spec){
      .layout = kind->layout,
      .operator_kind = kind->operator_kind,
      .transduces = kind->shape >= SHAPE_BYTES,
      .version = stored_version(options),
      .result = options->result,
      .engine = options->engine,
      .chunk_size = options->chunk_size.value,
      .set_size = options->set_size.value,
  };
  const struct entry *entry = subject_choose(options, settings, spec, failure);
  return entry && vet_numbers(options, failure) &&
         take_recipe(options, entry->traits, spec, failure) &&
         take_result(options, spec, failure) && take_invalid(options, spec, failure) &&
         take_source(options, settings, entry->traits, spec, failure) &&
         table_spec_take(options, spec, failure) && shard_spec_take(options, spec, failure) &&
         take_carry(options, spec, failure);
}
