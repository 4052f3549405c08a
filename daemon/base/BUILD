# Small things that all of the daemon uses.

cc_library(
    name = "base",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//:daemon_users"],
    deps = ["//kernels:program"],
)
