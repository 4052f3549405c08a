# Programs, and the engines that run them.

load("//deploy/bazel:widths.bzl", "WIDTH_COPTS")

package(default_visibility = ["//:kernel_users"])

cc_library(
    name = "program",
    srcs = [
        "blank_tail.c",
        "failure.c",
        "scalar.c",
    ],
    hdrs = [
        "blank_tail.h",
        "chunk.h",
        "failure.h",
        "program.h",
        "scalar.h",
    ],
)

cc_library(
    name = "backend",
    srcs = ["widths.c"],
    hdrs = [
        "backend.h",
        "engine.h",
    ],
    copts = WIDTH_COPTS,
    deps = [
        ":program",
        "//kernels/columns",
    ],
)

cc_library(
    name = "engine",
    srcs = glob([
        "cpu/*.c",
        "cpu/*.h",
    ]) + [
        "engine.c",
        "engine_tail.c",
        "engine_tail.h",
        "narrow.c",
        "narrow.h",
    ],
    deps = [
        ":backend",
        "//kernels/cuda",
    ],
)
