// Fuzzes the value parsers. Three bytes choose options and a type, and each line is a cell, in
// memory of exactly its size. The first line may be a date format or a null text instead.
#include <string.h>

#include "tests/fuzz/draw.h"
#include "tests/unit/columns/reference.h"

// Copies out the next line, cut to the room of a sample's cell. Returns its size.
static size_t draw_line(struct draw *draw, char line[SAMPLE_ROOM]) {
  size_t size = 0;
  for (uint8_t byte; size < SAMPLE_ROOM - 1 && draw->size && (byte = draw_byte(draw)) != '\n';) {
    line[size++] = (char)byte;
  }
  line[size] = 0;
  return size;
}

static void draw_options(struct draw *draw, struct value_options *options) {
  uint8_t choice = draw_byte(draw);
  value_options_init(options, choice & 1 ? ';' : ',');
  if ((choice & 3) == 2) options->spelling.mark = MARK_COMMA;
  options->spelling.groups = choice & 4;
  options->spelling.order = (choice >> 3 & 3) % 3;
  if (choice >> 6 != 3) return;
  char line[SAMPLE_ROOM];
  struct failure failure;
  draw_line(draw, line);
  if (!value_options_set_date_format(options, line, &failure)) {
    value_options_add_null(options, line, &failure);
  }
}

static struct column_type draw_type(struct draw *draw) {
  struct column_type type = {.kind = draw_byte(draw) % (TYPE_JSON + 1)};
  uint8_t detail = draw_byte(draw);
  if (type.kind == TYPE_DECIMAL) {
    type.precision = 1 + detail % DECIMAL_MAX_PRECISION;
    type.scale = detail / 8 % (type.precision + 1);
  } else if (type.kind == TYPE_TIMESTAMP) {
    type.nanoseconds = detail & 1;
    type.utc = detail & 2;
  }
  return type;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct draw draw = {data, size};
  struct value_options options;
  struct column_type type = draw_type(&draw);
  draw_options(&draw, &options);
  bool has_reference = !options.date_format[0] && options.nulls_size == 0;

  struct sample sample = {0};
  struct raw_cell cells[SAMPLE_CELLS];
  uint8_t *copies[SAMPLE_CELLS];
  int count = 0;
  for (; count < SAMPLE_CELLS && draw.size > 0; count++) {
    size_t length = draw_line(&draw, sample.cells[count]);
    has_reference &= length == strlen(sample.cells[count]);
    copies[count] = malloc(length ? length : 1);
    memcpy(copies[count], sample.cells[count], length);
    cells[count] = raw_cell_of(copies[count], length, false);
    struct cell_value value;
    enum cell_result result =
        cell_convert_on_host(cells[count], type, options.spelling, &options, &value);
    REQUIRE(result != CELL_UNDECIDED && (result == CELL_VALUE || (!value.low && !value.high)));
  }
  sample.count = count;

  const char *fault = compare_with_itself(cells, count, &options);
  if (!fault && has_reference) fault = compare_with_reference(&sample, cells, &options);
  if (fault) fprintf(stderr, "%s\n", fault);
  REQUIRE(!fault);
  for (int i = 0; i < count; i++) free(copies[i]);
  return 0;
}
