# Jobs: their options, their stages, and the workers and memory that they run on.

package(default_visibility = ["//:daemon_users"])

cc_library(
    name = "jobs",
    srcs = glob(["**/*.c"]),
    hdrs = glob(["**/*.h"]),
    deps = [
        "//daemon/sources",
        "//kernels:engine",
        "//kernels/machine",
    ],
)
