// What the NVIDIA driver says before the CUDA runtime is started.
//
// The runtime keeps its first error for good, calls a missing driver an old one, and makes a
// context on any card that it is pointed at. So it is left alone until these have found a card that
// suits.
#pragma once

#include "kernels/failure.h"

#ifdef __cplusplus
extern "C" {
#endif

// As dlopen, and starts the driver. `runtime` is a version such as 12040. Close it with dlclose.
void *nvidia_open(const char *library, int runtime, struct failure *failure);

int nvidia_count_cards(void *driver);

// Fails with FAILURE_UNAVAILABLE unless there is such a card, and it can run the kernels.
bool nvidia_vet_card(void *driver, int device, struct failure *failure);

// Whether a context on the card would keep other processes out.
bool nvidia_card_is_exclusive(void *driver, int device);

// Returns a CUresult. The function has the interface of CUDA 12.0.
int nvidia_find(void *driver, const char *name, void **function);

#ifdef __cplusplus
}
#endif
