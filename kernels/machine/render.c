// Writes a machine as a machine file that parses back to it, or as a Graphviz drawing.
#include <stdio.h>
#include <stdlib.h>

#include "kernels/machine/definition.h"
#include "kernels/machine/groups.h"
#include "kernels/machine/machine_file.h"
#include "kernels/machine/notation.h"

// One rule, with its input and output in a machine file's notation. The arrays fit the longest.
struct line {
  uint32_t state;
  const struct step *step;
  bool is_end;
  char input[256 * sizeof "\\xff"];
  char output[RULE_MAX_OUTPUT * sizeof " \"\\xff\"" + sizeof " cut"];
};

struct page {
  FILE *file;
  const struct draft *draft;
  void (*write_line)(const struct page *page, const struct line *line);
  int name_width, input_width;
};

static void line_set_bytes(struct line *line, const struct groups *groups, uint32_t group,
                           uint32_t size) {
  char *to = line->input;
  if (size == 1) {
    stpcpy(stpcpy(stpcpy(to, "\""), byte_show((uint8_t)groups->first_row[group], "\"").text), "\"");
    return;
  }
  to = stpcpy(to, "[");
  for (int low = 0; low < 256; low++) {
    if (groups->of_row[low] != group) continue;
    int high = low;
    while (high < 255 && groups->of_row[high + 1] == group) high++;
    to = stpcpy(to, byte_show((uint8_t)low, "]^-").text);
    if (high - low < 2) continue;
    to = stpcpy(stpcpy(to, "-"), byte_show((uint8_t)high, "]^-").text);
    low = high;
  }
  stpcpy(to, "]");
}

// Each piece of the output has a space before it.
static void line_set_step(struct line *line, const struct step *step) {
  line->step = step;
  char *to = stpcpy(line->output, "");
  bool in_string = false;
  for (uint32_t i = 0; i < step->size; i++) {
    bool copies = step->copies >> i & 1;
    if (copies) to = stpcpy(to, in_string ? "\" $" : " $");
    if (!copies)
      to = stpcpy(stpcpy(to, in_string ? "" : " \""), byte_show(step->text[i], "\"").text);
    in_string = !copies;
  }
  if (in_string) to = stpcpy(to, "\"");
  if (step->events & EVENT_CUT) stpcpy(to, " cut");
}

// Writes the rules for `input`, whose notation is in the line. In a nested machine there is one for
// each different step, with the tops of the stack that it is for.
static void page_write_input(const struct page *page, struct line *line, int input) {
  static const char *const tops[] = {"@empty", "@array", "@object", "@too-deep"};
  uint32_t contexts = 1U << page->draft->plane_count;
  struct step steps[1 << PROGRAM_MAX_PLANES];
  for (uint32_t i = 0; i < contexts; i++)
    steps[i] = *draft_step(page->draft, line->state, i, input);
  struct groups groups;
  groups_find(&groups, steps, contexts, sizeof *steps);

  char *condition = line->input + strlen(line->input);
  for (uint32_t group = 0; group < groups.count; group++) {
    char *to = condition;
    for (uint32_t i = 0; groups.count > 1 && i < contexts; i++) {
      if (groups.of_row[i] == group) to = stpcpy(stpcpy(to, " "), tops[i]);
    }
    line_set_step(line, draft_step(page->draft, line->state, groups.first_row[group], input));
    bool goes_unsaid = line->is_end && !line->output[0] && !(line->step->events & EVENT_FAIL);
    if (!goes_unsaid) page->write_line(page, line);
  }
}

// Bytes with the same steps share a rule, and the largest such group comes last, as `any`.
static void page_write_state(const struct page *page, uint32_t state) {
  struct step steps[256][1 << PROGRAM_MAX_PLANES] = {0};
  for (uint32_t context = 0; context < 1U << page->draft->plane_count; context++) {
    for (int byte = 0; byte < 256; byte++) {
      steps[byte][context] = *draft_step(page->draft, state, context, byte);
    }
  }
  struct groups groups;
  groups_find(&groups, steps, 256, sizeof *steps);
  uint32_t sizes[256] = {0};
  uint32_t largest = 0;
  for (int byte = 0; byte < 256; byte++) {
    if (++sizes[groups.of_row[byte]] > sizes[largest]) largest = groups.of_row[byte];
  }

  struct line line = {.state = state};
  for (uint32_t group = 0; group < groups.count; group++) {
    if (group == largest) continue;
    line_set_bytes(&line, &groups, group, sizes[group]);
    page_write_input(page, &line, groups.first_row[group]);
  }
  stpcpy(line.input, "any");
  page_write_input(page, &line, groups.first_row[largest]);
  line.is_end = true;
  stpcpy(line.input, "end");
  page_write_input(page, &line, END_OF_INPUT);
}

static uint32_t line_next(const struct line *line) {
  return line->is_end ? line->state : line->step->next;
}

static void rules_write_line(const struct page *page, const struct line *line) {
  struct text state = page->draft->names[line->state];
  struct text next =
      line->step->events & EVENT_FAIL ? text_of("fail") : page->draft->names[line_next(line)];
  fprintf(page->file, "%-*.*s %-*s %-*.*s%s\n", page->name_width, (int)state.size, state.data,
          page->input_width, line->input, line->output[0] ? page->name_width : 0, (int)next.size,
          next.data, line->output);
}

static void rules_write(struct page *page, const struct entry *builtin) {
  page->write_line = rules_write_line;
  page->input_width = page->draft->nest ? 32 : 12;
  page->name_width = sizeof "# state";
  for (uint32_t state = 0; state < page->draft->state_count; state++) {
    int width = (int)page->draft->names[state].size + 1;
    if (width > page->name_width) page->name_width = width;
  }
  if (builtin) fprintf(page->file, "# %s: %s\n", builtin->name, builtin->purpose);
  if (page->draft->nest) {
    fputs(
        "# A rule with @ applies only with that on top of the stack of open brackets.\n"
        "# A machine file has no stack, so these rules are for reading only.\n",
        page->file);
  }
  fprintf(page->file, "%-*s %-*s %-*s output\n", page->name_width, "# state", page->input_width,
          "input", page->name_width, "next");
  for (uint32_t state = 0; state < page->draft->state_count; state++) page_write_state(page, state);
}

// Inside a label's quotes, Graphviz acts on backslashes and on HTML entities.
static void dot_write_text(FILE *file, struct text text) {
  for (size_t i = 0; i < text.size; i++) {
    if (text.data[i] == '"' || text.data[i] == '\\') fputc('\\', file);
    fputc(text.data[i], file);
    if (text.data[i] == '&') fputs("amp;", file);
  }
}

static void dot_write_line(const struct page *page, const struct line *line) {
  if (line->step->events & EVENT_FAIL) {
    fprintf(page->file, "  s%u -> fail [label=\"", line->state);
  } else {
    fprintf(page->file, "  s%u -> s%u [label=\"", line->state, line_next(line));
  }
  dot_write_text(page->file, text_of(line->input));
  if (line->output[0]) fputs(" /", page->file);
  dot_write_text(page->file, text_of(line->output));
  fputs(line->is_end ? "\", style=dashed];\n" : "\"];\n", page->file);
}

static bool draft_can_fail(const struct draft *draft) {
  for (size_t i = 0; i < draft->state_count * draft_width(draft); i++) {
    if (draft->steps[i].events & EVENT_FAIL) return true;
  }
  return false;
}

static void dot_write(struct page *page) {
  page->write_line = dot_write_line;
  fputs("digraph machine {\n  rankdir=LR;\n  start [shape=point];\n  start -> s0;\n", page->file);
  if (draft_can_fail(page->draft)) fputs("  fail [shape=octagon];\n", page->file);
  for (uint32_t state = 0; state < page->draft->state_count; state++) {
    fprintf(page->file, "  s%u [label=\"", state);
    dot_write_text(page->file, page->draft->names[state]);
    fputs("\"];\n", page->file);
    page_write_state(page, state);
  }
  fputs("}\n", page->file);
}

static char *draft_render(const struct draft *draft, const struct entry *builtin,
                          enum rendering rendering) {
  char *text = NULL;
  size_t size = 0;
  struct page page = {.file = open_memstream(&text, &size), .draft = draft};
  if (!page.file) return NULL;
  if (rendering == RENDER_DOT) {
    dot_write(&page);
  } else {
    rules_write(&page, builtin);
  }
  bool written = !ferror(page.file);
  if (fclose(page.file) == 0 && written) return text;
  free(text);
  return NULL;
}

// The notation has no way to say what the bytes ahead are.
static bool check_has_rules(const struct draft *draft, struct failure *failure) {
  return draft->plane_count == 0 || draft->nest ||
         fail(failure, FAILURE_USAGE,
              "a machine can be shown or drawn only with a --separator and --comment of one byte");
}

char *machine_render(const struct recipe *recipe, enum rendering rendering,
                     struct failure *failure) {
  if (recipe->format) {
    fail(failure, FAILURE_USAGE, "only a machine can be shown or drawn, not a format");
    return NULL;
  }
  struct draft draft = {0};
  char *text = NULL;
  // Whoever wrote a machine file expects to see its states, equal or not.
  if (recipe_build(recipe, true, &draft, failure) && check_has_rules(&draft, failure) &&
      (recipe->builtin ? draft_minimise : draft_trim)(&draft, failure)) {
    text = draft_render(&draft, recipe->builtin ? builtin_find(recipe->builtin) : NULL, rendering);
    if (!text) fail_for_memory(failure);
  }
  draft_release(&draft);
  return text;
}
