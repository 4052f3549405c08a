// Random columns, sound and slightly damaged, against the naive reference.
#include "tests/unit/columns/harness.h"

// In a shape, # is any digit, N one from 1 to 9, and a letter below stands for one of its texts.
static const struct {
  char letter;
  const char *texts[8];
} CHOICES[] = {
    {'s', {"", "", "", "", "", "-", "-", "+"}},
    {'y', {"2024", "2023", "1900", "2000", "1677", "2262", "0001", "9999"}},
    {'m', {"1", "02", "2", "04", "09", "10", "11", "12"}},
    {'d', {"1", "04", "9", "11", "12", "21", "29", "31"}},
    {'b', {"Jan", "FEB", "apr", "May", "Jun", "Jul", "Sep", "dec"}},
    {'h', {"0", "1", "09", "11", "12", "12", "13", "23"}},
    {'p', {"", "", "", " AM", "am", " PM", "pm", " Pm"}},
    {'z', {"Z", "Z", "+01", "-0830", "+05:45", " +0000", "-23:59", "-00"}},
    {'w', {" ", " ", "\u00a0", "\u2009", "\u202f", "\u3000", "\u2000", "\u205f"}},
    {'f', {"nan", "NaN", "inf", "Inf", "INFINITY", "1e308", "2e308", "1e-999"}},
    {'t', {"true", "false", "TRUE", "False", "True", "FALSE", "tRuE", "false"}},
    {'n', {"", "", " ", "NA", "n/a", "#N/A", "None", "\\N"}},
};

static const char *const NUMBERS[] = {"s#",
                                      "sN##",
                                      "s##",
                                      "sN#.##",
                                      "sN#,##",
                                      "sN.###",
                                      "sN,###",
                                      "s#.###",
                                      "sN.###,##",
                                      "sN#,###.#",
                                      "sN.###.###",
                                      "sN,###,###",
                                      "sNw###",
                                      "sNw###w###,#",
                                      "sNw###.###",
                                      "s.#",
                                      "s#,",
                                      "s#.#e#",
                                      "s#E-##",
                                      "sf",
                                      "s900719925474099#",
                                      "sN################",
                                      "sN#.###############",
                                      "s922337203685477580#",
                                      "s#.#####################",
                                      "t"};

static const char *const DATES[] = {"y-m-d", "y-0N-1#", "y-0N-3#", "y/m/d", "d.m.y", "d b y",
                                    "d-b-y", "b d, y",  "d/m/y",   "m/d/y", "m/m/y"};

static const char *const TIMES[] = {"",
                                    "",
                                    "",
                                    " h:3#p",
                                    "Th:0#:5#",
                                    " h:0#:1#.###p",
                                    "Th:00:00.#######",
                                    " h:59:59.######000",
                                    "Th:1#z",
                                    " h:00:00pz",
                                    "Th:00:00.#########z"};

static char *expand(struct random *random, const char *shape, char *to) {
  for (; *shape; shape++) {
    int i = 0;
    while (i < COUNT(CHOICES) && CHOICES[i].letter != *shape) i++;
    if (i < COUNT(CHOICES)) {
      to = stpcpy(to, PICK(random, CHOICES[i].texts));
    } else {
      bool digit = *shape == '#' || *shape == 'N';
      *to++ = digit ? (char)('0' + random_between(random, *shape == 'N', 9)) : *shape;
    }
  }
  *to = 0;
  return to;
}

static void damage(struct random *random, char *text) {
  static const char bytes[] = "0123456789 .,-+/:eTZ\t\xe2";
  size_t size = strlen(text), at = random_below(random, size + 1);
  uint64_t how = random_below(random, 4);
  if (how == 0) text[at] = 0;
  if (how == 1 && at < size) memmove(text + at, text + at + 1, size - at);
  if (how == 2) memmove(text + at + 1, text + at, size - at + 1);
  if (how == 2 || (how == 3 && at < size)) text[at] = bytes[random_below(random, sizeof bytes - 1)];
}

// Its cells have two shapes, so that many columns have a type.
static void draw_sample(struct random *random, struct sample *sample) {
  bool dates = random_percent(random, 50);
  const char *heads[2], *tails[2];
  for (int i = 0; i < 2; i++) {
    heads[i] = dates ? PICK(random, DATES) : PICK(random, NUMBERS);
    tails[i] = dates ? PICK(random, TIMES) : "";
  }
  sample->count = random_between(random, 1, 4);
  for (int i = 0; i < sample->count; i++) {
    char *cell = sample->cells[i];
    expand(random, tails[i % 2], expand(random, heads[i % 2], cell));
    if (random_percent(random, 10)) expand(random, "n", cell);
    if (random_percent(random, 10)) damage(random, cell);
  }
}

START_TEST(columns_read_as_the_reference_reads_them) {
  static const uint8_t marks[] = {MARK_EITHER, MARK_EITHER, MARK_POINT, MARK_COMMA};
  static const uint8_t orders[] = {ORDER_EITHER, ORDER_EITHER, ORDER_DMY, ORDER_MDY};
  struct random random = {test_seed()};
  struct value_options options = options_of("");
  int kinds[TYPE_JSON + 1] = {0}, warnings = 0;
  for (int round = 0; round < 20000; round++) {
    struct sample sample = {0};
    struct raw_cell cells[SAMPLE_CELLS];
    draw_sample(&random, &sample);
    for (int i = 0; i < sample.count; i++) cells[i] = guarded_cell(sample.cells[i], i, round % 4);
    options.spelling.mark = PICK(&random, marks);
    options.spelling.order = PICK(&random, orders);
    options.spelling.groups = random_percent(&random, 25);
    const char *fault = compare_with_reference(&sample, cells, &options);
    if (!fault) fault = compare_with_itself(cells, sample.count, &options);
    EXPECT(!fault, "%s: '%s' '%s' '%s' '%s', mark %d, order %d, groups %d", fault, sample.cells[0],
           sample.cells[1], sample.cells[2], sample.cells[3], options.spelling.mark,
           options.spelling.order, options.spelling.groups);
    struct inference found = infer_from_cells(cells, sample.count, &options);
    kinds[found.type.kind]++;
    warnings += found.warning != NULL;
  }
  const int inferred[] = {TYPE_BOOL, TYPE_INT64, TYPE_FLOAT64, TYPE_DATE, TYPE_TIMESTAMP};
  for (int i = 0; i < COUNT(inferred); i++) ck_assert_int_gt(kinds[inferred[i]], 50);
  ck_assert_int_gt(warnings, 500);
}
END_TEST

TCase *random_tests(void) {
  TCase *tests = tcase_create("random");
  tcase_add_test(tests, columns_read_as_the_reference_reads_them);
  return tests;
}
