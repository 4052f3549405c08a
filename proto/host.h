// How much of the host this process may use. A container or a systemd unit has less than the host
// shows, and learns of that only from its control groups.
#pragma once

#include <stdint.h>

// The cores that it may run on, or its CPU quota rounded up if that is less. At least 1.
uint64_t host_cores(void);

// The host's memory in bytes, or its limit if that is less.
uint64_t host_memory(void);
