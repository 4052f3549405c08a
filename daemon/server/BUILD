# The loop thread: sockets, frames and signals. No other part of the daemon knows protobuf.

package(default_visibility = ["//:daemon_users"])

cc_library(
    name = "server",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//daemon/base",
        "//daemon/jobs",
        "//deploy/bazel:libuv",
        "//proto",
        "//proto:host",
        "//proto:quantity",
    ],
)
