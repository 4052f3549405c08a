// The daemon's state, for people, as JSON and as Prometheus text. It names no user's job or file.
#pragma once

#include "daemon/server/server.h"

enum status_style { STATUS_PLAIN, STATUS_JSON, STATUS_PROMETHEUS, STATUS_STYLES };

// For the caller to free. NULL if memory runs out.
char *status_render(struct server *server, enum status_style style);
