# Compiles formats and machines to programs. Only compile.h is for other packages.

package(default_visibility = ["//:kernel_users"])

cc_library(
    name = "machine",
    srcs = glob(
        [
            "**/*.c",
            "**/*.h",
        ],
        exclude = ["compile.h"],
    ),
    hdrs = ["compile.h"],
    deps = ["//kernels:program"],
)
