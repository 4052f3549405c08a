#include "kernels/backend.h"

bool engine_has_width(uint32_t width) {
  return (CLEAVE_WIDTH_32 && width == 4) || (CLEAVE_WIDTH_64 && width == 8);
}
