// The JSON machines that need no stack. Each is a machine file, and has a twin for JSON Lines.
#include "kernels/machine/definition.h"
#include "kernels/machine/machine_file.h"
#include "kernels/machine/notation.h"

static const char brackets[] =
    "out     [\"]      string\n"
    "out     [{}[\\]]  out     $\n"
    "out     any       out\n"
    "string  [\"]      out\n"
    "string  [\\\\]    escape\n"
    "string  any       string\n"
    "escape  any       string\n";

// `bare` is inside a number or a literal, and `gap` is the white space after one.
static const char minify[] =
    "out     [\"]          string  $\n"
    "out     [ \\t\\r\\n]  out\n"
    "out     [{}[\\],:]    out     $\n"
    "out     any           bare    $\n"
    "bare    [\"]          string  $\n"
    "bare    [ \\t\\r\\n]  gap\n"
    "bare    [{}[\\],:]    out     $\n"
    "bare    any           bare    $\n"
    "gap     [\"]          string  $\n"
    "gap     [ \\t\\r\\n]  gap\n"
    "gap     [{}[\\],:]    out     $\n"
    "gap     any           bare    \" \" $\n"
    "string  [\"]          out     $\n"
    "string  [\\\\]        escape  $\n"
    "string  any           string  $\n"
    "escape  any           string  $\n";

// In single quotes a backslash waits for the next byte, since \' loses it.
static const char quotes[] =
    "out            [\"]    double         $\n"
    "out            [']     single         \"\\\"\"\n"
    "out            any     out            $\n"
    "double         [\"]    out            $\n"
    "double         [\\\\]  double-escape  $\n"
    "double         any     double         $\n"
    "double-escape  any     double         $\n"
    "single         [']     out            \"\\\"\"\n"
    "single         [\"]    single         \"\\\\\" $\n"
    "single         [\\\\]  single-escape\n"
    "single         any     single         $\n"
    "single-escape  [']     single         $\n"
    "single-escape  any     single         \"\\\\\" $\n"
    "single-escape  end     single         \"\\\\\"\n";

// An LF does what the end of the input would, is copied, and starts the machine afresh.
static void restart_at_each_line(struct draft *draft) {
  for (uint32_t state = 0; state < draft->state_count; state++) {
    struct step *step = draft_step(draft, state, 0, '\n');
    *step = *draft_step(draft, state, 0, END_OF_INPUT);
    step_copy(step);
  }
}

static bool json_build(struct draft *draft, const struct recipe *recipe, const char *rules,
                       struct failure *failure) {
  if (!machine_file_parse(draft, text_of(rules), false, failure)) return false;
  if (strncmp(recipe->builtin, "jsonl-", strlen("jsonl-")) == 0) restart_at_each_line(draft);
  return true;
}

static bool brackets_build(struct draft *draft, const struct recipe *recipe,
                           struct failure *failure) {
  return json_build(draft, recipe, brackets, failure);
}

static bool minify_build(struct draft *draft, const struct recipe *recipe,
                         struct failure *failure) {
  return json_build(draft, recipe, minify, failure);
}

static bool quotes_build(struct draft *draft, const struct recipe *recipe,
                         struct failure *failure) {
  return json_build(draft, recipe, quotes, failure);
}

const struct definition builtin_json_brackets = {
    .entry = {"json-brackets", "the { } [ ] outside JSON strings", TRAIT_TEXT},
    .build = brackets_build,
};

const struct definition builtin_jsonl_brackets = {
    .entry = {"jsonl-brackets", "json-brackets for each line of JSON Lines", TRAIT_TEXT},
    .build = brackets_build,
};

const struct definition builtin_json_minify = {
    .entry = {"json-minify", "JSON without the white space outside its strings", TRAIT_TEXT},
    .build = minify_build,
};

const struct definition builtin_jsonl_minify = {
    .entry = {"jsonl-minify", "json-minify for each line of JSON Lines", TRAIT_TEXT},
    .build = minify_build,
};

const struct definition builtin_json_quotes = {
    .entry = {"json-quotes", "JSON with its 'single-quoted' strings in double quotes", TRAIT_TEXT},
    .build = quotes_build,
};

const struct definition builtin_jsonl_quotes = {
    .entry = {"jsonl-quotes", "json-quotes for each line of JSON Lines", TRAIT_TEXT},
    .build = quotes_build,
};
