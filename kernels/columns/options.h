// What a job says about how its values are written.
#pragma once

#include "kernels/columns/powers.h"
#include "kernels/failure.h"

#ifdef __cplusplus
extern "C" {
#endif

enum decimal_mark { MARK_EITHER, MARK_POINT = '.', MARK_COMMA = ',' };
enum date_order { ORDER_EITHER, ORDER_DMY, ORDER_MDY };

// What one cell may not show. Where it is left at "either", a cell that reads in two ways does not
// fit.
struct spelling {
  uint8_t mark;   // enum decimal_mark
  uint8_t order;  // enum date_order, of a date with slashes and its year last
  bool groups;    // digits may be in groups even in a number with no fraction
};

enum { NULL_TEXTS_ROOM = 256, DATE_FORMAT_ROOM = 64 };

// For a kernel, copy it, and point `powers` at a copy of POWERS_OF_FIVE on the device.
struct value_options {
  const struct power_of_five *powers;
  struct spelling spelling;  // --decimal, --date-order and --thousands
  uint16_t nulls_size;
  uint8_t nulls[NULL_TEXTS_ROOM];      // each --null: a byte for its size, then its text
  char date_format[DATE_FORMAT_ROOM];  // empty for none
};

// The defaults for cells between this separator.
void value_options_init(struct value_options *options, int separator);

bool value_options_add_null(struct value_options *options, const char *text,
                            struct failure *failure);

bool value_options_set_date_format(struct value_options *options, const char *format,
                                   struct failure *failure);

#ifdef __cplusplus
}
#endif
