# An inflater for gzip members that can stop and go on at any byte.

package(default_visibility = ["//:daemon_users"])

cc_library(
    name = "deflate",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//daemon/base",
        "//deploy/bazel:libdeflate",
    ],
)
