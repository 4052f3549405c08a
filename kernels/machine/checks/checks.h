// The checks that formats list in their definitions. compile.h says what their programs do.
#pragma once

#include "kernels/machine/definition.h"

check_builder check_utf8, check_delimited_utf8, check_csv_rows;

// These cover UTF-8 too, which saves a pass over the input.
check_builder check_json_lines, check_json_values, check_json_elements;

// `fault` is an enum fault, with or without FAULT_BEFORE, or 0 for none.
static inline struct step check_step(uint32_t next, uint32_t fault) {
  return (struct step){.next = (uint16_t)next, .size = fault != 0, .text = {(uint8_t)fault}};
}
