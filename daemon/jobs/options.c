#include "daemon/jobs/options.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/jobs/basics.h"
#include "daemon/jobs/format_name.h"
#include "kernels/engine.h"

#define MIN_CHUNK_SIZE 64
#define MAX_CHUNK_SIZE (64 * MIB)
#define DEFAULT_MAX_RECORD_SIZE (64 * MIB)

static const enum shape shape_of[RESULT_KINDS] = {
    [RESULT_OFFSETS] = SHAPE_STARTS,
    [RESULT_SPANS] = SHAPE_SPANS,
    [RESULT_COUNT] = SHAPE_STARTS,
    [RESULT_RECORDS] = SHAPE_RECORDS,
    [RESULT_PARTS] = SHAPE_STARTS,
    [RESULT_SUMMARY] = SHAPE_STARTS,
    [RESULT_OUTPUT_BYTES] = SHAPE_BYTES,
    [RESULT_OUTPUT_INDEXES] = SHAPE_INDEXES,
    [RESULT_OUTPUT_BYTES_AND_INDEXES] = SHAPE_BYTES_AND_INDEXES,
    [RESULT_OUTPUT_COUNT] = SHAPE_BYTES,
    [RESULT_CHECK] = SHAPE_STARTS,
};

void *options_copy_texts(struct options *options) {
  struct text *texts[] = {
      &options->format,    &options->builtin,     &options->machine,   &options->encoding,
      &options->delimiter, &options->starts_with, &options->ends_with, &options->comment,
      &options->separator, &options->quote,       &options->escape,    &options->quote_escape,
      &options->name,
  };
  size_t count = sizeof texts / sizeof texts[0], size = count;
  for (size_t i = 0; i < count; i++) size += texts[i]->size;
  uint8_t *block = malloc(size), *at = block;
  for (size_t i = 0; block && i < count; i++) {
    if (!texts[i]->data) continue;
    texts[i]->data = memcpy(at, texts[i]->data, texts[i]->size);
    at += texts[i]->size;
    *at++ = '\0';
  }
  return block;
}

static const char *as_name(struct text text) {
  return (const char *)text.data;
}

static uint64_t number_or(struct number number, uint64_t otherwise) {
  return number.given ? number.value : otherwise;
}

static bool refuse(struct failure *failure, const char *message) {
  return fail(failure, FAILURE_USAGE, "%s", message);
}

static void refuse_format(const char *name, struct failure *failure) {
  char names[128] = "";
  for (size_t i = 0, size = 0; format_at(i) && size < sizeof names; i++) {
    size += snprintf(names + size, sizeof names - size, i ? ", %s" : "%s", format_at(i)->name);
  }
  fail(failure, FAILURE_USAGE, "--format: no format is named '%.64s'; there are %s", name, names);
}

// What a user who gave an option of that trait most likely meant.
static const char *relevance_hint(uint32_t trait, const struct entry *entry) {
  if (trait == TRAIT_DELIMITER && (entry->traits & TRAIT_CSV)) return ": fields end at --separator";
  if (!(entry->traits & TRAIT_DELIMITER)) return "";
  if (trait == TRAIT_CSV) return ": give --format csv";
  return trait == TRAIT_LINE_GROUPS ? ": give --format lines" : "";
}

static bool has_csv_flag(const struct options *options) {
  return options->separator.data || options->quote.data || options->escape.data ||
         options->quote_escape.data || options->quoting != QUOTING_NOT_GIVEN ||
         options->skip_spaces || options->header || options->fields.given;
}

// The format of a job that names none. `chooses_json` leaves it to the head which JSON it is.
static const char *default_format(const struct options *options, struct order *order) {
  if (options->delimiter.data || options->overlapping || order->version == 1) return "delimited";
  const char *format = options->name.data ? format_by_name(as_name(options->name)) : NULL;
  if (!format) return has_csv_flag(options) ? "csv" : "delimited";
  if (strcmp(format, "json") != 0) return format;
  if (options->skip_lines.value > 0 || options->empty != EMPTY_DEFAULT) return "jsonl";
  order->chooses_json = true;
  return format;
}

// Settles what runs, and gives its entry. A machine file takes none of the formats' options.
static const struct entry *check_subject(const struct options *options,
                                         const struct settings *settings, struct order *order,
                                         struct failure *failure) {
  struct recipe *recipe = &order->recipe;
  static const struct entry machine_file = {.name = "a machine file"};
  bool transduces = result_is_transduced(options->result);
  const struct entry *entry = NULL;
  if (!!options->format.data + !!options->builtin.data + !!options->machine.data > 1) {
    refuse(failure, "give one of --format and --machine");
  } else if (options->machine.size > settings->max_machine) {
    fail(failure, FAILURE_USAGE,
         "the machine file is over the limit of %" PRIu64 " bytes (cleaved --max-machine)",
         settings->max_machine);
  } else if (options->machine.data) {
    recipe->machine = options->machine;
    entry = &machine_file;
  } else if (options->builtin.data) {
    recipe->builtin = as_name(options->builtin);
    entry = builtin_find(recipe->builtin);
    if (!entry) {
      fail(failure, FAILURE_USAGE, "no built-in machine is named '%.64s': see cleave machine list",
           recipe->builtin);
    } else if (!transduces) {
      fail(failure, FAILURE_USAGE, "--machine %s makes no cuts: use it with transduce",
           entry->name);
      entry = NULL;
    }
  } else if (transduces) {
    refuse(failure, "transduce needs --machine");
  } else {
    recipe->format =
        options->format.data ? as_name(options->format) : default_format(options, order);
    entry = format_find(recipe->format);
    if (!entry) refuse_format(recipe->format, failure);
  }
  return entry;
}

// An option that would be ignored is refused, since the user expected something of it.
static bool check_relevance(const struct options *options, const struct entry *entry,
                            struct failure *failure) {
  const struct {
    const char *flag;
    bool given;
    uint32_t trait;
  } uses[] = {
      {"--delimiter", options->delimiter.data, TRAIT_DELIMITER},
      {"--overlapping", options->overlapping, TRAIT_DELIMITER},
      {"--empty", options->empty != EMPTY_DEFAULT, TRAIT_EMPTY},
      {"--lines-per-record", options->lines_per_record.given, TRAIT_LINE_GROUPS},
      {"--starts-with", options->starts_with.data, TRAIT_LINE_GROUPS},
      {"--ends-with", options->ends_with.data, TRAIT_LINE_GROUPS},
      {"--comment", options->comment.data, TRAIT_COMMENT},
      {"--skip-lines", options->skip_lines.value > 0, TRAIT_SKIP_LINES},
      {"--separator", options->separator.data, TRAIT_CSV},
      {"--quote", options->quote.data, TRAIT_CSV},
      {"--escape", options->escape.data, TRAIT_CSV},
      {"--quote-escape", options->quote_escape.data, TRAIT_CSV},
      {"--quoting", options->quoting != QUOTING_NOT_GIVEN, TRAIT_CSV},
      {"--skip-spaces", options->skip_spaces, TRAIT_CSV},
      {"--header", options->header, TRAIT_CSV},
      {"--fields", options->fields.given, TRAIT_CSV},
  };
  for (size_t i = 0; i < sizeof uses / sizeof uses[0]; i++) {
    if (!uses[i].given || (entry->traits & uses[i].trait)) continue;
    bool is_format = !options->builtin.data && !options->machine.data;
    return fail(failure, FAILURE_USAGE, "%s does not go with %s%s%s", uses[i].flag,
                is_format ? "--format " : "", entry->name, relevance_hint(uses[i].trait, entry));
  }
  return true;
}

static bool check_numbers(const struct options *options, struct failure *failure) {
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

static bool check_byte(struct text text, const char *flag, int *byte, struct failure *failure) {
  if (!text.data) return true;
  if (text.size != 1) return fail(failure, FAILURE_USAGE, "%s takes one byte", flag);
  *byte = text.data[0];
  return true;
}

static bool check_token(struct text text, const char *flag, struct token *token,
                        struct failure *failure) {
  if (!text.data) return true;
  if (text.size == 0 || text.size > TOKEN_MAX_SIZE) {
    return fail(failure, FAILURE_USAGE, "%s takes 1 to %d bytes", flag, TOKEN_MAX_SIZE);
  }
  token->size = text.size;
  memcpy(token->bytes, text.data, text.size);
  return true;
}

static bool check_dialect(const struct options *options, uint32_t traits, struct order *order,
                          struct failure *failure) {
  struct dialect *dialect = &order->recipe.dialect;
  bool unquoted = !(traits & TRAIT_CSV) || (options->quote.data && options->quote.size == 0);
  *dialect = (struct dialect)DIALECT_DEFAULT;
  if (unquoted) dialect->quote = NO_BYTE;
  dialect->skip_spaces = options->skip_spaces;
  if (order->version == 1 && (traits & TRAIT_CSV)) dialect->quoting = QUOTING_LOOSE;
  if (options->quoting != QUOTING_NOT_GIVEN) dialect->quoting = options->quoting - 1;
  return check_token(options->separator, "--separator", &dialect->separator, failure) &&
         (unquoted || check_byte(options->quote, "--quote", &dialect->quote, failure)) &&
         check_byte(options->escape, "--escape", &dialect->escape, failure) &&
         check_byte(options->quote_escape, "--quote-escape", &dialect->quote_escape, failure) &&
         check_token(options->comment, "--comment", &dialect->comment, failure);
}

static bool check_recipe(const struct options *options, uint32_t traits, struct order *order,
                         struct failure *failure) {
  struct recipe *recipe = &order->recipe;
  recipe->shape = shape_of[options->result];
  recipe->strip = options->strip && recipe->shape != SHAPE_STARTS;
  recipe->empty = options->empty;
  recipe->delimiter = options->delimiter;
  recipe->overlapping = options->overlapping;
  recipe->lines_per_record = (uint32_t)options->lines_per_record.value;
  recipe->starts_with = options->starts_with;
  recipe->ends_with = options->ends_with;

  if (traits & TRAIT_DELIMITER) {
    if (!recipe->delimiter.data) recipe->delimiter = (struct text){(const uint8_t *)"\n", 1};
    if (recipe->delimiter.size == 0 || recipe->delimiter.size > PROGRAM_MAX_DELIMITER) {
      return refuse(failure, "--delimiter takes 1 to 255 bytes");
    }
  }
  if (options->lines_per_record.given + !!recipe->starts_with.data + !!recipe->ends_with.data > 1) {
    return refuse(failure, "give one of --lines-per-record, --starts-with and --ends-with");
  }
  return check_dialect(options, traits, order, failure);
}

static bool check_width(const struct options *options, struct order *order,
                        struct failure *failure) {
  uint64_t bits = number_or(options->offset_width, 64);
  if (bits != 32 && bits != 64) return refuse(failure, "--offset-width is 32 or 64");
  order->width = bits / 8;
  if (!result_has_values(order->result) || engine_has_width(order->width)) return true;
  return fail(failure, FAILURE_UNAVAILABLE,
              "this cleaved was built without %d-bit offsets: give --offset-width %d", (int)bits,
              bits == 32 ? 64 : 32);
}

static bool check_result(const struct options *options, struct order *order,
                         struct failure *failure) {
  enum result result = order->result;
  bool transduces = result_is_transduced(result);
  order->has_range = options->range_offset.given || options->range_size.given;
  order->range_begin = options->range_offset.value;
  order->range_end = capped_sum(order->range_begin, number_or(options->range_size, UINT64_MAX));
  order->part_size = options->part_size.value;
  order->parts = options->parts.value;

  if (options->strip &&
      (transduces || result_has_closing_offset(result) || result == RESULT_CHECK)) {
    return refuse(failure, "--strip goes with --spans or --records");
  }
  if (order->has_range && transduces) return refuse(failure, "--range goes with split alone");
  int part_flags = options->part_size.given + options->parts.given;
  if (result == RESULT_PARTS && part_flags != 1) {
    return refuse(failure, "give one of --part-size and --parts");
  }
  if (result != RESULT_PARTS && part_flags != 0) {
    return refuse(failure, "--part-size and --parts go with no other result");
  }
  return check_width(options, order, failure);
}

static bool check_invalid(const struct options *options, struct order *order,
                          struct failure *failure) {
  enum result result = order->result;
  if (options->invalid >= INVALID_CHOICES) return refuse(failure, "--invalid is fail or skip");
  if (result == RESULT_SUMMARY) return true;  // it serves ranges that are checked, too
  order->invalid = options->invalid;
  order->rejects = options->rejects;
  order->explain = options->explain;
  if (order->invalid != INVALID_KEEP && (result_is_transduced(result) || result == RESULT_CHECK)) {
    return refuse(failure, "--invalid goes with split alone");
  }
  if (order->invalid == INVALID_SKIP && result_has_closing_offset(result)) {
    return refuse(failure,
                  "--invalid skip goes with --spans, --count or --records: offsets cannot show a "
                  "gap");
  }
  if (order->rejects && order->invalid != INVALID_SKIP && result != RESULT_CHECK) {
    return refuse(failure, "--rejects goes with --invalid skip, or with check");
  }
  if (order->explain && order->invalid != INVALID_SKIP && result != RESULT_CHECK) {
    return refuse(failure, "--explain goes with --invalid skip, or with check");
  }
  return true;
}

static bool check_source(const struct options *options, const struct settings *settings,
                         uint32_t traits, struct order *order, struct failure *failure) {
  struct source_options *source = &order->source;
  *source = (struct source_options){
      .detect_compression = !options->no_decompression,
      .encoding = as_name(options->encoding),
      .has_virtual_range = options->virtual_begin.given || options->virtual_end.given,
      .virtual_begin = options->virtual_begin.value,
      .virtual_end = number_or(options->virtual_end, UINT64_MAX),
      .max_zstd_window = settings->max_zstd_window,
      .is_piece = options->more,
      .gives_positions = result_gives_positions(order->result) || order->has_range,
      .traits = traits,
      .format = order->recipe.format,
      .chooses_json = order->chooses_json,
      .has_quote = options->quote.data,
      .only_splits = !order_checks(order) && !result_is_transduced(order->result),
      .resumes_version_1 = order->version == 1,
      .skip_lines = options->skip_lines.value,
      .header = options->header,
      .fields = (uint32_t)options->fields.value,
      .count_fields =
          order_checks(order) || ((traits & TRAIT_NULLS) && options->empty == EMPTY_DEFAULT),
      .dialect = order->recipe.dialect,
      .max_record_size = number_or(options->max_record_size, DEFAULT_MAX_RECORD_SIZE),
  };
  if (source->encoding && !*source->encoding) return refuse(failure, "--encoding needs a name");
  if (source->virtual_begin > source->virtual_end) {
    return refuse(failure, "--virtual-range ends before it begins");
  }
  if (source->has_virtual_range && options->no_decompression) {
    return refuse(failure, "--virtual-range does not go with --compression none");
  }
  return true;
}

// What the flags leave open. Where they differ from the first piece's, so will the fingerprint.
static void dialect_resume(struct dialect *dialect, const struct order *order) {
  const struct dialect *chosen = &order->carry.dialect;
  if (dialect->separator.size == 0) dialect->separator = chosen->separator;
  if (order->version == 1) return;
  if (!order->source.has_quote) dialect->quote = chosen->quote;
  if (dialect->quote_escape == NO_BYTE) dialect->quote_escape = chosen->quote_escape;
  dialect->skip_spaces |= chosen->skip_spaces;
  dialect->spare_field_after = chosen->spare_field_after;
}

// A later piece of a stream has no head: the first piece has settled what the head would.
static bool check_next_piece(struct order *order, struct failure *failure) {
  struct dialect *dialect = &order->recipe.dialect;
  if (order->source.traits & TRAIT_CSV) dialect_resume(dialect, order);
  order->source = (struct source_options){
      .dialect = *dialect,
      .fields = order->carry.one_column,
      .max_record_size = order->source.max_record_size,
  };
  return order->carry.carry.position <= INT64_MAX / 2 || refuse(failure, "the carry is damaged");
}

static bool check_carry(const struct options *options, struct order *order,
                        struct failure *failure) {
  order->carry = options->carry;
  order->more = options->more;
  uint64_t position = order->carry.carry.position;
  if (!result_is_transduced(order->result)) {
    if (order->more) return refuse(failure, "only a transduce job goes on in another piece");
    if (!order->carry.given) return true;
    if (order->result == RESULT_SUMMARY) return refuse(failure, "a summary takes no carry");
    if (position == order->range_begin) return true;
    return fail(failure, FAILURE_USAGE,
                "the carry is for byte %" PRIu64 ", but --range starts at byte %" PRIu64, position,
                order->range_begin);
  }
  if (!order->more && !order->carry.given) return true;
  if (order->source.encoding || order->source.has_virtual_range) {
    return refuse(failure, "a stream in pieces takes no --encoding or --virtual-range");
  }
  if (position == 0) order->carry.given = false;  // the head is still to come
  return !order->carry.given || check_next_piece(order, failure);
}

static uint32_t stored_version(const struct options *options) {
  if (options->carry.given) return options->carry.version;
  return options->result == RESULT_SUMMARY && options->summarizes_version_1 ? 1 : STORED_VERSION;
}

bool options_check(const struct options *options, const struct settings *settings,
                   struct order *order, struct failure *failure) {
  if (options->result >= RESULT_KINDS) return refuse(failure, "this cleaved has no such result");
  if (options->engine >= ENGINE_CHOICES) return refuse(failure, "--engine is auto, cuda or cpu");
  if (options->empty > EMPTY_SKIP) return refuse(failure, "--empty is keep or skip");
  if (options->quoting >= QUOTING_CHOICES)
    return refuse(failure, "--quoting is strict, line or loose");
  *order = (struct order){
      .version = stored_version(options),
      .result = options->result,
      .engine = options->engine,
      .chunk_size = options->chunk_size.value,
  };
  const struct entry *entry = check_subject(options, settings, order, failure);
  return entry && check_relevance(options, entry, failure) && check_numbers(options, failure) &&
         check_recipe(options, entry->traits, order, failure) &&
         check_result(options, order, failure) && check_invalid(options, order, failure) &&
         check_source(options, settings, entry->traits, order, failure) &&
         check_carry(options, order, failure);
}
