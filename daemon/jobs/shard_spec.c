#include "daemon/jobs/shard_spec.h"

static const char *shard_fault(const struct options *options, const struct spec *spec) {
  if (spec->result != RESULT_SHARDS && spec->result != RESULT_SUMMARY)
    return "`for_shards` goes with a summary";
  if (options->strip) return "--strip does not go with shard";
  if (options->header && options->no_header) return "give one of --header and --no-header";
  if (options->no_header && !(spec->source.traits & TRAIT_CSV))
    return "--no-header goes with --format csv alone";
  return NULL;
}

// CSV has a header by a table's rule, which takes the types of the sample.
bool shard_spec_take(const struct options *options, struct spec *spec, struct failure *failure) {
  if (!options_are_for_shards(options)) return true;
  const char *fault = shard_fault(options, spec);
  if (fault) return fail(failure, FAILURE_USAGE, "%s", fault);
  struct source_options *source = &spec->source;
  source->only_splits = options->invalid == INVALID_KEEP;
  source->count_fields = true;
  source->header = (source->traits & TRAIT_CSV) && !options->no_header;
  source->is_for_table = source->header && !options->header && spec->result == RESULT_SHARDS;
  // Blank lines may be nulls to a table of the shards.
  spec->blanks_are_nulls = (source->traits & TRAIT_CSV) && options->empty == EMPTY_DEFAULT;
  // Else each range would be read from byte 0, and the client does better with one job.
  spec->needs_seekable = spec->result == RESULT_SUMMARY;
  spec->table = (struct table_options){
      .says_fields = options->fields.given, .range_end = UINT64_MAX, .drops_names = true};
  value_options_init(&spec->table.values, NO_BYTE);
  spec->table.values.spelling = (struct spelling){MARK_EITHER, ORDER_EITHER, false};
  return true;
}
