// What a command's flags mean together. Only what the command itself uses is checked here; the
// daemon checks whether a job's options go together.
#include "client/cli/command.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

bool command_runs_job(const struct command *command) {
  bool is_job =
      command->verb & (VERB_SPLIT | VERB_CHECK | VERB_TRANSDUCE | VERB_TABLE | VERB_SHARD);
  return is_job && !command->help && !command->version;
}

const char *command_input_path(const struct command *command, size_t file) {
  const char *path = file < command->operands.count ? command->operands.texts[file] : NULL;
  return path && strcmp(path, "-") != 0 ? path : NULL;
}

static bool command_has_numbers(const struct command *command) {
  return command->verb == VERB_SPLIT ? !command->records : command->indexes || command->count;
}

static bool command_choose_result(struct command *command, struct cleave_error *error) {
  struct cleave_options *options = &command->options;
  int asked = command->spans + command->count + command->records + command->indexes +
              (options->parts > 0) + (options->part_size > 0);
  if (asked > 1) {
    return error_set(error, CLEAVE_ERROR_USAGE, "choose only one of %s",
                     command->verb == VERB_SPLIT
                         ? "--spans, --count, --records, --parts and --part-size"
                         : "--indexes and --count");
  }
  if (command->verb == VERB_CHECK) {
    options->result = CLEAVE_CHECK;
  } else if (command->verb == VERB_TABLE) {
    options->result = command->schema ? CLEAVE_SCHEMA : CLEAVE_TABLE;
  } else if (command->verb == VERB_TRANSDUCE) {
    options->result = command->count ? CLEAVE_OUTPUT_COUNT : CLEAVE_OUTPUT_BYTES;
    if (command->indexes) options->result = CLEAVE_OUTPUT_INDEXES;
  } else {
    if (command->spans) options->result = CLEAVE_SPANS;
    if (command->count) options->result = CLEAVE_COUNT;
    if (command->records) options->result = CLEAVE_RECORDS;
    if (options->parts || options->part_size) options->result = CLEAVE_PARTS;
  }
  return true;
}

const char *command_files_fault(const struct command *command) {
  if (command->verb == VERB_TRANSDUCE) return "give one input file at most";
  if (command->verb == VERB_SPLIT && !command->count && !command->records)
    return "offsets, spans and parts need one input file: with many, give --count or --records";
  if (command->options.range || command->options.virtual_range)
    return "a range needs one input file";
  for (size_t i = 0; i < command->operands.count; i++) {
    if (!command_input_path(command, i)) return "among many files, name stdin as /dev/stdin";
  }
  return NULL;
}

// A file that exists is no URL, whatever its name.
static bool path_is_url(const char *path) {
  size_t scheme = strspn(path, "abcdefghijklmnopqrstuvwxyz0123456789+.-");
  return scheme > 0 && strncmp(path + scheme, "://", 3) == 0 && access(path, F_OK) != 0;
}

static const char *url_fetcher(const char *url) {
  if (strncmp(url, "s3:", 3) == 0) return "aws s3 cp URL -";
  return strncmp(url, "gs:", 3) == 0 ? "gcloud storage cat URL" : "curl -fsSL URL";
}

static bool command_refuse_urls(const struct command *command, struct cleave_error *error) {
  for (size_t i = 0; i < command->operands.count; i++) {
    const char *path = command->operands.texts[i];
    if (!path_is_url(path)) continue;
    return error_set(error, CLEAVE_ERROR_USAGE,
                     "%.200s is a URL: pipe it in, as in '%s | cleave ... -', or give it to the "
                     "Python package",
                     path, url_fetcher(path));
  }
  return true;
}

// Whether the name promises a format that a table is not written in, perhaps compressed.
static bool name_is_of_other_format(const char *name) {
  static const char *const endings[] = {".parquet", ".pq", ".csv", ".tsv", ".json", ".jsonl",
                                        ".ndjson",  ".gz", ".zst", ".xz",  ".bz2"};
  const char *ending = strrchr(name, '.');
  for (size_t i = 0; ending && i < sizeof endings / sizeof *endings; i++) {
    if (strcasecmp(ending, endings[i]) == 0) return true;
  }
  return false;
}

// What is wrong with a job's flags, or NULL.
static const char *command_job_fault(const struct command *command) {
  const char *output = command->output ? command->output : "-";
  const char *fault = command_has_many_files(command) ? command_files_fault(command) : NULL;
  if (fault) return fault;
  if (command->verb == VERB_TRANSDUCE && !command->machine) {
    return "transduce needs --machine NAME or FILE: see cleave machine list";
  }
  if (command->verb == VERB_SHARD && !command->shard.output)
    return "shard needs a name for its pieces, such as -o 'out/part-{}.csv'";
  if (command->binary && !command_has_numbers(command)) {
    return "--binary is for numbers, and this result is bytes";
  }
  if (command->nul && !command->records) return NUL_RULE;
  if (command->rejects && strcmp(command->rejects, "-") == 0 && strcmp(output, "-") == 0) {
    return "--rejects needs a file of its own";
  }
  if (command->schema && (command->rejects || command->options.explain)) {
    return "--schema gives no rows, so it takes neither --rejects nor --explain";
  }
  if (command->verb == VERB_TABLE && !command->schema && name_is_of_other_format(output)) {
    return "table writes uncompressed Arrow IPC, so name the output .arrow; for other formats, "
           "see \"Shards to Parquet\" in docs/recipes.md";
  }
  if (command->options.explain && command->no_explain) {
    return "choose only one of --explain and --no-explain";
  }
  return NULL;
}

static const struct cleave_table_options *command_settle_table(struct command *command) {
  struct cleave_table_options *table = &command->table;
  table->struct_size = sizeof *table;
  table->no_header = command->no_header;
  table->columns = command->columns.texts;
  table->names = command->names.texts;
  table->types = command->types.texts;
  table->nulls = command->nulls.texts;
  return table;
}

// The library writes the pieces, and the command's own output is their names.
static void command_settle_shard(struct command *command) {
  command->shard.struct_size = sizeof command->shard;
  command->shard.no_header = command->no_header;
  command->shard.output = command->output;
  command->output = NULL;
  command->options.shard = &command->shard;
  command->options.result = CLEAVE_SHARDS;
}

bool command_settle(struct command *command, struct cleave_error *error) {
  if (command->verb == VERB_STATUS &&
      (command->operands.count > 0 || (command->json && command->prometheus))) {
    return error_set(error, CLEAVE_ERROR_USAGE, "status takes --json, --prometheus or neither");
  }
  if (!command_runs_job(command)) return true;
  if (!command_refuse_urls(command, error)) return false;
  if (command->verb == VERB_SHARD) command_settle_shard(command);
  const char *fault = command_job_fault(command);
  if (fault) return error_set(error, CLEAVE_ERROR_USAGE, "%s", fault);

  struct cleave_options *options = &command->options;
  options->rejects = command->rejects != NULL;
  options->name = command_input_path(command, 0);
  if (command->verb == VERB_TABLE) options->table = command_settle_table(command);
  return command->verb == VERB_SHARD || command_choose_result(command, error);
}
