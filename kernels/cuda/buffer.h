// GPU memory that another process can map. The runtime has no calls for it, so these use the
// driver's.
#pragma once

#include "kernels/engine.h"

namespace cleave {

// Whole pages of the GPU's, all zero. These work on the current device.
void *buffer_allocate(int device, size_t size);
void buffer_free(void *memory);
exported buffer_export(int device, void *memory);

}  // namespace cleave
