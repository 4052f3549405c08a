#include "daemon/jobs/subject.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "daemon/jobs/format_name.h"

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
  if (trait == TRAIT_CSV && (entry->traits & TRAIT_JSON))
    return ": if it is CSV, give --format csv";
  if (!(entry->traits & TRAIT_DELIMITER)) return "";
  if (trait == TRAIT_CSV) return ": give --format csv";
  return trait == TRAIT_LINE_GROUPS ? ": give --format lines" : "";
}

static bool has_csv_flag(const struct options *options) {
  return options->separator.data || options->quote.data || options->escape.data ||
         options->quote_escape.data || options->quoting != QUOTING_NOT_GIVEN ||
         options->skip_spaces || options->header || options->no_header || options->fields.given;
}

// The format of a job that names none. `chooses_json` leaves it to the head which JSON it is.
static const char *default_format(const struct options *options, struct spec *spec) {
  if (options->path.data) return "json-array";
  bool is_delimited = options->delimiter.data || options->overlapping || spec->version == 1;
  if (is_delimited && !spec_makes_table(spec)) return "delimited";
  const char *format = options->name.data ? format_by_name((const char *)options->name.data) : NULL;
  if (format && options->only_json && strcmp(format, "csv") == 0) format = NULL;
  if (!format && (options->one_line || options->only_json)) format = "json";
  spec->source.may_be_json = spec_makes_table(spec) && !format;
  if (!format) return has_csv_flag(options) || spec_makes_table(spec) ? "csv" : "delimited";
  spec->source.chooses_json = strcmp(format, "json") == 0;
  return spec->source.chooses_json ? "jsonl" : format;  // which takes the flags of all three
}

// A machine file takes none of the formats' options.
static const struct entry *take_subject(const struct options *options,
                                        const struct settings *settings, struct spec *spec,
                                        struct failure *failure) {
  struct recipe *recipe = &spec->recipe;
  static const struct entry machine_file = {.name = "a machine file"};
  const struct entry *entry = NULL;
  if (!!options->format.data + !!options->machine.data + !!options->machine_text.data > 1) {
    fail(failure, FAILURE_USAGE, "give one of --format and --machine");
  } else if (spec_makes_table(spec) && (options->machine.data || options->machine_text.data)) {
    fail(failure, FAILURE_USAGE, "--machine does not go with table");
  } else if (options->machine_text.size > settings->max_machine) {
    fail(failure, FAILURE_USAGE,
         "the machine file is over the limit of %" PRIu64 " bytes (cleaved --max-machine)",
         settings->max_machine);
  } else if (options->machine_text.data) {
    recipe->machine = options->machine_text;
    entry = &machine_file;
  } else if (options->machine.data) {
    recipe->builtin = (const char *)options->machine.data;
    entry = builtin_find(recipe->builtin);
    if (!entry) {
      fail(failure, FAILURE_USAGE, "no built-in machine is named '%.64s': see cleave machine list",
           recipe->builtin);
    } else if (!spec->transduces) {
      fail(failure, FAILURE_USAGE, "--machine %s makes no cuts: use it with transduce",
           entry->name);
      entry = NULL;
    }
  } else if (spec->transduces) {
    fail(failure, FAILURE_USAGE, "transduce needs --machine");
  } else {
    recipe->format =
        options->format.data ? (const char *)options->format.data : default_format(options, spec);
    if (options->path.data && strcmp(recipe->format, "json") == 0) recipe->format = "json-array";
    entry = format_find(recipe->format);
    if (!entry) refuse_format(recipe->format, failure);
  }
  return entry;
}

// An option that would be ignored is refused, since the user expected something of it.
static bool vet_relevance(const struct options *options, const struct entry *entry,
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
      {"--path", options->path.data, TRAIT_PATH},
      {"--one-line", options->one_line, TRAIT_JSON},
      {"`only_json`", options->only_json, TRAIT_JSON},
  };
  for (size_t i = 0; i < sizeof uses / sizeof uses[0]; i++) {
    if (!uses[i].given || (entry->traits & uses[i].trait)) continue;
    bool is_format = !options->machine.data && !options->machine_text.data;
    return fail(failure, FAILURE_USAGE, "%s does not go with %s%s%s", uses[i].flag,
                is_format ? "--format " : "", entry->name, relevance_hint(uses[i].trait, entry));
  }
  return true;
}

const struct entry *subject_choose(const struct options *options, const struct settings *settings,
                                   struct spec *spec, struct failure *failure) {
  const struct entry *entry = take_subject(options, settings, spec, failure);
  if (entry && spec_makes_table(spec) && !(entry->traits & (TRAIT_CSV | TRAIT_JSON))) {
    fail(failure, FAILURE_USAGE, "tables are made from CSV and JSON, and not from --format %s",
         entry->name);
    return NULL;
  }
  return entry && vet_relevance(options, entry, failure) ? entry : NULL;
}
