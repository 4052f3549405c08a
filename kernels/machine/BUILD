# Compiles formats and machines to programs. Only compile.h and the validator are for other packages.

package(default_visibility = ["//:kernel_users"])

PUBLIC = [
    "compile.h",
    "json/validator.h",
]

cc_library(
    name = "machine",
    srcs = glob(
        [
            "**/*.c",
            "**/*.h",
        ],
        exclude = PUBLIC,
    ),
    hdrs = PUBLIC,
    deps = ["//kernels:program"],
)
