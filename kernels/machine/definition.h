// What a format or a built-in machine provides. To add one, write its file, declare it here, and
// list it in registry.c.
#pragma once

#include "kernels/machine/draft.h"

struct check_request {
  const struct recipe *recipe;
  const struct draft *split;  // what that recipe builds
  uint32_t fields;
};

// Fills an empty draft with a transducer that writes one byte for each fault.
typedef bool check_builder(struct draft *draft, const struct check_request *request,
                           struct failure *failure);

struct definition {
  struct entry entry;  // first, so that an entry leads back to its definition
  // Fills an empty draft, which need not be minimal. The caller releases it, after a failure too.
  bool (*build)(struct draft *draft, const struct recipe *recipe, struct failure *failure);
  check_builder *checks[MAX_CHECKS];  // a format has one at least
};

static inline const struct definition *definition_of(const struct entry *entry) {
  return (const struct definition *)entry;
}

extern const struct definition format_delimited, format_lines, format_csv, format_jsonl;
extern const struct definition format_json, format_json_array;

extern const struct definition builtin_json_brackets, builtin_jsonl_brackets;
extern const struct definition builtin_json_minify, builtin_jsonl_minify;
extern const struct definition builtin_json_quotes, builtin_jsonl_quotes;
extern const struct definition builtin_json_tokens, builtin_jsonl_tokens;
extern const struct definition builtin_newlines;
extern const struct definition builtin_csv_fields, builtin_csv_to_tsv;

// Fills an empty draft from the recipe's format, built-in machine or machine file. A machine file
// comes back as it is written, cuts and all.
bool recipe_build(const struct recipe *recipe, bool may_cut, struct draft *draft,
                  struct failure *failure);

static inline bool recipe_skips_empty(const struct recipe *recipe, bool by_default) {
  return recipe->empty == EMPTY_DEFAULT ? by_default : recipe->empty == EMPTY_SKIP;
}
