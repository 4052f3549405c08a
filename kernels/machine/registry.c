// The formats and the built-in machines, by name.
#include "kernels/machine/definition.h"
#include "kernels/machine/machine_file.h"
#include "kernels/machine/notation.h"

static const struct definition *const formats[] = {
    &format_delimited, &format_lines, &format_csv, &format_jsonl, &format_json, &format_json_array,
};

static const struct definition *const builtins[] = {
    &builtin_json_brackets,  &builtin_json_minify,  &builtin_json_quotes,  &builtin_json_tokens,
    &builtin_jsonl_brackets, &builtin_jsonl_minify, &builtin_jsonl_quotes, &builtin_jsonl_tokens,
    &builtin_newlines,       &builtin_csv_fields,   &builtin_csv_to_tsv,
};

const struct entry *format_at(size_t index) {
  return index < sizeof formats / sizeof formats[0] ? &formats[index]->entry : NULL;
}

const struct entry *builtin_at(size_t index) {
  return index < sizeof builtins / sizeof builtins[0] ? &builtins[index]->entry : NULL;
}

static const struct entry *entry_find(const struct entry *(*entry_at)(size_t), const char *name) {
  for (size_t index = 0;; index++) {
    const struct entry *entry = entry_at(index);
    if (!entry || strcmp(entry->name, name) == 0) return entry;
  }
}

const struct entry *format_find(const char *name) {
  return entry_find(format_at, name);
}

const struct entry *builtin_find(const char *name) {
  return entry_find(builtin_at, name);
}

bool recipe_build(const struct recipe *recipe, bool may_cut, struct draft *draft,
                  struct failure *failure) {
  const char *name = recipe->format ? recipe->format : recipe->builtin;
  if (!name) {
    struct text file = recipe->machine.data ? recipe->machine : text_of("");
    return machine_file_parse(draft, file, may_cut, failure);
  }
  const struct entry *entry = recipe->format ? format_find(name) : builtin_find(name);
  if (!entry) {
    return fail(failure, FAILURE_USAGE, "there is no %s named %s",
                recipe->format ? "format" : "built-in machine", text_show(text_of(name)).text);
  }
  return definition_of(entry)->build(draft, recipe, failure);
}
