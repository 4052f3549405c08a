// `newlines`: every line end as LF.
#include "kernels/machine/definition.h"
#include "kernels/machine/machine_file.h"
#include "kernels/machine/notation.h"

static const char rules[] =
    "text  [\\r]  cr    \"\\n\"\n"
    "text  any    text  $\n"
    "cr    [\\r]  cr    \"\\n\"\n"
    "cr    [\\n]  text\n"
    "cr    any    text  $\n";

static bool newlines_build(struct draft *draft, const struct recipe *recipe,
                           struct failure *failure) {
  (void)recipe;
  return machine_file_parse(draft, text_of(rules), false, failure);
}

const struct definition builtin_newlines = {
    .entry = {"newlines", "the input with CRLF and lone CR as LF", TRAIT_TEXT},
    .build = newlines_build,
};
