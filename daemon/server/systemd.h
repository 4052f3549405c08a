// The service manager's side of systemd's protocols: sd_listen_fds(3) and sd_notify(3).
#pragma once

#include <stdint.h>

// The listening socket that the manager passed, or -1.
int systemd_socket(void);

// How often to send WATCHDOG=1, in milliseconds, or 0 if no one watches.
uint64_t systemd_watchdog_interval(void);

// Does nothing if no manager listens.
void systemd_notify(const char *notice);
