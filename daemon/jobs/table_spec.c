#include "daemon/jobs/table_spec.h"

#include <limits.h>
#include <string.h>

#include "daemon/jobs/shard_spec.h"

static bool refuse(struct failure *failure, const char *message) {
  return fail(failure, FAILURE_USAGE, "%s", message);
}

struct flag_use {
  const char *flag;
  bool given;
};

static const char *first_given(const struct flag_use *uses, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (uses[i].given) return uses[i].flag;
  }
  return NULL;
}

static bool refuse_any(const struct flag_use *uses, size_t count, const char *why,
                       struct failure *failure) {
  const char *flag = first_given(uses, count);
  return !flag || fail(failure, FAILURE_USAGE, "%s %s", flag, why);
}

static bool refuse_table_flags(const struct options *options, struct failure *failure) {
  const struct flag_use uses[] = {
      {"--columns", options->columns.data},
      {"--names", options->names.data},
      {"--type", options->types.data},
      {"--null", options->nulls.data},
      {"--no-header", options->no_header && !options_are_for_shards(options)},
      {"--decimal", options->decimal.data},
      {"--thousands", options->thousands},
      {"--date-order", options->date_order.data},
      {"--date-format", options->date_format.data},
      {"--pad", options->pad},
      {"--source-column", options->source_column.data},
      {"`set_step`", options->set_step != SET_NONE},
      {"`known_types`", options->known_types.data},
      {"`no_groups`", options->no_groups},
      {"`only_json`", options->only_json},
      {"`whole`", options->whole},
      {"`on_gpu`", options->on_gpu},
  };
  return refuse_any(uses, sizeof uses / sizeof *uses, "goes with table alone", failure);
}

static bool vet_lists(const struct options *options, struct failure *failure) {
  const struct text lists[] = {options->columns, options->names, options->types, options->nulls,
                               options->known_types};
  for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
    if (lists[i].size > 0 && lists[i].data[lists[i].size - 1] != '\0')
      return refuse(failure, "a NUL must end each text of a list");
  }
  if (options->columns.data && options->columns.size == 0)
    return refuse(failure, "--columns needs a name");
  if (options->names.data && options->names.size == 0)
    return refuse(failure, "--names needs a name");
  if (list_count(options->types) % 2) return refuse(failure, "--type takes NAME=TYPE");
  struct column_type type;
  for (struct text rest = options->types; list_take(&rest);) {
    if (!type_parse(list_take(&rest), &type, failure)) return false;
  }
  return true;
}

static bool is_word(struct text text, const char *word) {
  return text.data && strcmp((const char *)text.data, word) == 0;
}

static bool take_values(const struct options *options, struct value_options *values,
                        struct failure *failure) {
  value_options_init(values, NO_BYTE);
  values->spelling = (struct spelling){MARK_EITHER, ORDER_EITHER, options->thousands};
  if (is_word(options->decimal, ".")) values->spelling.mark = MARK_POINT;
  if (is_word(options->decimal, ",")) values->spelling.mark = MARK_COMMA;
  if (is_word(options->date_order, "dmy")) values->spelling.order = ORDER_DMY;
  if (is_word(options->date_order, "mdy")) values->spelling.order = ORDER_MDY;
  if (options->decimal.data && values->spelling.mark == MARK_EITHER)
    return refuse(failure, "--decimal is . or ,");
  if (options->date_order.data && values->spelling.order == ORDER_EITHER)
    return refuse(failure, "--date-order is dmy or mdy");

  struct text nulls = options->nulls;
  for (const char *text; (text = list_take(&nulls));) {
    if (!value_options_add_null(values, text, failure)) return false;
  }
  // An empty list still takes the place of the built-in words.
  if (nulls.data && values->nulls_size == 0) value_options_add_null(values, "", failure);
  return !options->date_format.data ||
         value_options_set_date_format(values, (const char *)options->date_format.data, failure);
}

static bool take_invalid(const struct options *options, struct check_options *check,
                         struct failure *failure) {
  if (options->invalid >= INVALID_CHOICES)
    return refuse(failure, "--invalid is fail, skip or null");
  *check =
      (struct check_options){options->invalid == INVALID_KEEP ? INVALID_FAIL : options->invalid,
                             .rejects = options->rejects, .explain = options->explain};
  const struct flag_use uses[] = {{"--rejects", check->rejects}, {"--explain", check->explain}};
  return check->invalid != INVALID_FAIL ||
         refuse_any(uses, sizeof uses / sizeof *uses, "goes with --invalid skip or null", failure);
}

static const char *first_csv_flag(const struct options *options) {
  const struct flag_use uses[] = {
      {"--header", options->header},
      {"--no-header", options->no_header},
      {"--names", options->names.data},
      {"--fields", options->fields.given},
      {"--pad", options->pad},
      {"--null", options->nulls.data},
      {"--decimal", options->decimal.data},
      {"--thousands", options->thousands},
      {"--empty", options->empty != EMPTY_DEFAULT},
      {"--separator", options->separator.data},
      {"--quote", options->quote.data},
      {"--escape", options->escape.data},
      {"--quote-escape", options->quote_escape.data},
      {"--quoting", options->quoting != QUOTING_NOT_GIVEN},
      {"--skip-spaces", options->skip_spaces},
      {"--comment", options->comment.data},
  };
  return first_given(uses, sizeof uses / sizeof *uses);
}

static bool take_source(const struct options *options, struct source_options *source,
                        struct failure *failure) {
  size_t name_count = list_count(options->names);
  source->csv_flag = first_csv_flag(options);
  if (source->csv_flag && (source->traits & TRAIT_JSON))
    return fail(failure, FAILURE_USAGE, "%s does not go with a table from JSON", source->csv_flag);
  if (options->header && options->no_header)
    return refuse(failure, "give one of --header and --no-header");
  if (name_count > 0 && source->fields > 0 && name_count != source->fields)
    return refuse(failure, "--fields differs from the number of --names");
  source->is_for_table = source->count_fields = true;
  source->only_splits = false;
  source->header = !options->no_header && (source->traits & TRAIT_CSV);
  source->pads = options->pad;
  if (options->no_header && name_count > 0) source->fields = (uint32_t)name_count;
  source->max_record_size = smaller(source->max_record_size, TABLE_MOST_BYTES);
  return true;
}

static bool vet_set(const struct options *options, struct failure *failure) {
  if (options->set_step >= SET_STEPS) return refuse(failure, "`set_step` is of no known kind");
  return !options->known_types.data || options->set_step != SET_NONE ||
         refuse(failure, "`known_types` goes with `set_step`");
}

static bool take_source_column(const struct options *options, struct table_options *table,
                               struct failure *failure) {
  struct text column = options->source_column;
  if (!column.data) return true;
  struct text name = options->name.data ? options->name : (struct text){(const uint8_t *)"-", 1};
  if (column.size == 0 || !slice_is_utf8((struct slice){column.data, column.data + column.size}))
    return refuse(failure, "--source-column needs a name in UTF-8");
  if (name.size > PATH_MAX || !slice_is_utf8((struct slice){name.data, name.data + name.size}))
    return fail(failure, FAILURE_INPUT, "--source-column needs a file name in UTF-8");
  table->source_column = (const char *)column.data;
  table->source_name = name;
  return true;
}

bool table_spec_take(const struct options *options, struct spec *spec, struct failure *failure) {
  if (!spec_makes_table(spec)) return refuse_table_flags(options, failure);
  if (options->strip) return refuse(failure, "--strip does not go with table");
  spec->recipe.empty = EMPTY_SKIP;  // to a table, `--empty keep` is about rows of bare separators
  spec->blanks_are_nulls = options->empty != EMPTY_SKIP;
  spec->table = (struct table_options){
      .columns = options->columns,
      .names = options->names,
      .types = options->types,
      .says_header = options->header || options->no_header,
      .says_fields = options->fields.given,
      .range_end = spec->range_end,
      .pads = options->pad,
      .keeps_empty = options->empty == EMPTY_KEEP,
      .refuses_groups = options->no_groups,
      .is_whole = options->whole,
      .on_gpu = options->on_gpu && spec->result == RESULT_TABLE,
      .is_for_schema = spec->result == RESULT_SCHEMA || options->set_step == SET_SURVEY,
      .step = options->set_step,
      .known = options->known_types,
  };
  return vet_lists(options, failure) && vet_set(options, failure) &&
         take_source_column(options, &spec->table, failure) &&
         take_values(options, &spec->table.values, failure) &&
         take_invalid(options, &spec->check, failure) &&
         take_source(options, &spec->source, failure);
}
